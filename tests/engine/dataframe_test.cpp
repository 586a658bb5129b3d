// The DataFrame API as a C++ program uses it.

#include <gtest/gtest.h>

#include <thread>

#include "column/arrow_handle.h"
#include "trawl/database.h"

namespace trawl {
namespace {

using parameter::FloatVector;

// Commas part the cells, and spaces the rows.
std::string rows_of(const Relation& relation) {
  std::string text;
  for (const auto& row : relation.preview(100).rows) {
    for (const std::optional<std::string>& cell : row) {
      text += cell.value_or("NULL") + (&cell == &row.back() ? " " : ",");
    }
  }
  return text.substr(0, text.size() - 1);
}

std::string ids_of(const Relation& relation) {
  return rows_of(relation.select({"id"}));
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.sqlstate();
  }
  return "no error";
}

Relation make_docs(Connection& connection) {
  connection.execute(R"(
      CREATE TABLE docs (id INT, "the year" INT, body TEXT, v REAL[2], image BYTEA);
      INSERT INTO docs VALUES (1, 2019, 'storm storm', [0, 0], 'abc'),
                              (2, 2021, 'a storm at sea', [3, 4], 'defgh'),
                              (3, 2021, 'calm', [1, 0], NULL),
                              (4, 2022, 'storm ahead', [6, 8], ''))");
  return connection.table("docs");
}

class DataFrame : public testing::Test {
 public:
  Connection connection = Database().connect();
  Relation docs = make_docs(connection);
};

TEST_F(DataFrame, GivesThePlanOfSql) {
  const Relation built = docs.filter("id > $1", {1})
                             .group_by({"the year"})
                             .agg({Expression("count(*)").as("n")})
                             .order_by({Expression::column("n").descending()})
                             .limit(1);
  const Relation written = connection.query(
      R"(SELECT "the year", count(*) n FROM docs WHERE id > 1 GROUP BY 1 ORDER BY n DESC LIMIT 1)");
  EXPECT_EQ(built.explain(), written.explain());
  EXPECT_EQ(rows_of(built), "2021,2");
  EXPECT_EQ(rows_of(connection.deserialize(built.serialize())), "2021,2");
}

TEST_F(DataFrame, CombinesRelations) {
  const Relation wanted = connection.query("SELECT $1 AS id", {3});
  EXPECT_EQ(ids_of(docs.join_using(wanted, {"id"}, JoinType::Anti).order_by({"id"})), "1 2 4");
  EXPECT_EQ(rows_of(docs.join(wanted.alias("w"), "docs.id > w.id").select({"body"})),
            "storm ahead");
  EXPECT_EQ(rows_of(wanted.union_with(wanted)), "3 3");
  EXPECT_EQ(rows_of(wanted.union_with(wanted, UnionRows::Distinct)), "3");
  EXPECT_EQ(ids_of(docs.take({3, 0, 3})), "4 1 4");
}

TEST_F(DataFrame, Searches) {
  const FloatVector origin{0, 0};
  EXPECT_EQ(ids_of(docs.search("body", "storm")), "1 4 2");
  EXPECT_EQ(ids_of(docs.search({{"body", 2}}, "sea storm", {.match = TextMatch::AllWords})), "2");
  EXPECT_EQ(rows_of(docs.nearest("v", origin, {.k = 3}).select({"id", "_distance"})),
            "1,0 3,1 2,5");
  EXPECT_EQ(ids_of(docs.nearest("v", origin, {.k = 2}).filter("id > 1")), "3 2");
  EXPECT_EQ(ids_of(docs.nearest("v", origin, {.k = 2, .prefilter = false}).filter("id > 1")), "3");
  EXPECT_EQ(ids_of(docs.nearest("v", origin, {.distance_range = {1, 10}})), "3 2");
  EXPECT_EQ(ids_of(docs.search("body", "storm", {.k = 2}).nearest("v", FloatVector{9, 9})), "4 1");
  EXPECT_EQ(ids_of(docs.hybrid("body", "sea", "v", origin, {.k = 2})), "2 1");

  const parameter::List batch{{FloatVector{6, 7}, origin}};
  EXPECT_EQ(rows_of(docs.nearest("v", batch, {.k = 1}).select({"query_index", "id"})), "0,4 1,1");
}

TEST_F(DataFrame, ReadsBinaryValuesOnDemand) {
  const Relation second = connection.table("docs", {.descriptors = {"image"}}).filter("id = 2");
  EXPECT_EQ(rows_of(second.select({"image.file", "image.position", "image.size"})), "NULL,1,5");
  const BinaryDescriptor descriptor{std::nullopt, 1, 5};
  EXPECT_EQ(second.read_binary("image", descriptor), "defgh");
  EXPECT_EQ(second.read_binary("image", descriptor, {.offset = 1, .length = 2}), "ef");
}

TEST_F(DataFrame, CutsBatchesToSize) {
  Result result = connection.query("FROM range(10000)").to_batches(4500);
  std::vector<int64_t> sizes;
  for (ArrowHandle<ArrowArray> batch; result.next(batch.get()); batch = {}) {
    sizes.push_back(batch->length);
  }
  EXPECT_EQ(sizes, (std::vector<int64_t>{4500, 4500, 1000}));
}

TEST_F(DataFrame, EscapesAPreview) {
  const Preview preview{{{"<a>", "TEXT", false, {}}}, {{"\xff\x1b"}}};
  EXPECT_NE(preview.to_text().find(R"(│ \xff\x1b │)"), std::string::npos);
  EXPECT_EQ(preview.to_html().find("<a>"), std::string::npos);
}

TEST_F(DataFrame, FailsWithSqlStates) {
  EXPECT_EQ(failure_of([&] { connection.table("nothing"); }), "42P01");
  EXPECT_EQ(failure_of([&] { docs.filter("true; SELECT 1"); }), "42601");
  EXPECT_EQ(failure_of([&] { docs.select({Expression::column("id + 1")}); }), "42703");
  EXPECT_EQ(failure_of([&] { docs.limit(UINT64_MAX); }), "22003");
  EXPECT_EQ(failure_of([&] { docs.take({-1}); }), "22023");
  EXPECT_EQ(failure_of([&] { docs.search("body", "\xff"); }), "22021");
  EXPECT_EQ(failure_of([&] { docs.search("body", "a", {.nprobes = 1}); }), "22023");
  connection.close();
  EXPECT_EQ(failure_of([&] { docs.limit(1); }), "08003");
}

TEST_F(DataFrame, IsSharedByThreads) {
  const Relation hits = docs.search("body", "storm");
  std::vector<std::jthread> threads;
  for (const int id : {1, 2, 4}) {
    threads.emplace_back([&hits, id] {
      for (int round = 0; round < 50; ++round) {
        EXPECT_EQ(ids_of(hits.filter("id = ?", {id}).limit(1)), std::to_string(id));
      }
    });
  }
}

}  // namespace
}  // namespace trawl
