// Plans that use indexes: their shapes, and that their rows are those of the plan with none.

#include <gtest/gtest.h>

#include "index/planned_tables.h"
#include "index/scalar/scalar_kinds.h"
#include "index/text/bm25_kind.h"

namespace trawl::indexing {
namespace {

using Texts = std::vector<std::string>;

std::string numbers(int count) {
  std::string rows = "(0)";
  for (int i = 1; i < count; ++i) {
    rows += ", (" + std::to_string(i) + ")";
  }
  return "(VALUES " + rows + ") AS n(i)";
}

class Planning : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    tables().create("docs", R"(
        SELECT i AS id, nullif(i % 50, 7) AS k, i % 3 AS plain,
          CASE WHEN i % 11 > 0 THEN repeat('storm ', i % 4) || repeat('rain ', i % 7 / 4)
            || repeat('calm ', i % 5) END AS body,
          CASE WHEN i % 13 > 0 THEN repeat('rain ', i % 2) || 'news' END AS title,
          'storm ' || i AS note, i AS lost
        FROM )" + numbers(1200));
    tables().index("docs", {{0, btree_kind(), 1200},
                            {1, btree_kind(), 1100},
                            {3, bm25_kind(), 900},
                            {4, bm25_kind(), 1200},
                            {6, btree_kind(), 0}});
    tables().create("lists", "SELECT i * 6 + 1 AS doc, i % 2 AS side FROM " + numbers(200));
  }

  static PlannedTables& tables() {
    static PlannedTables tables;
    return tables;
  }

  // The plan has all of `wanted` and none of `unwanted`. The query's order is total.
  static void expect(const std::string& query, const Texts& wanted,
                     const Texts& unwanted = {"bm25_statistics", "index not used"}) {
    const Plan plan = tables().indexed(query);
    const std::string text = tables().explained(plan);
    SCOPED_TRACE(query + "\n" + text);
    for (const std::string& part : wanted) {
      EXPECT_NE(text.find(part), std::string::npos) << part;
    }
    for (const std::string& part : unwanted) {
      EXPECT_EQ(text.find(part), std::string::npos) << part;
    }
    const ResultRows expected = tables().run(tables().unindexed(query));
    EXPECT_FALSE(expected.empty());
    EXPECT_TRUE(tables().run(plan) == expected);
    for (const char* rule : {"index_scores", "index_scan", "filter_pushdown", "column_pruning",
                             "fold_projections", "simplify_expressions"}) {
      EXPECT_TRUE(tables().run(tables().indexed(query, {{rule}})) == expected)
          << "with no " << rule;
    }
  }

  static bool skips(const std::string& query) {
    const Plan plan = tables().indexed(query, {}, UncoveredRows::Skip);
    return tables().explained(plan).find("skips uncovered rows") != std::string::npos;
  }
};

TEST_F(Planning, ASearchReadsNoText) {
  expect("SELECT id FROM docs WHERE body @@@ 'storm'", {"columns: id  [", "lookup:", "body_index"});
  expect("SELECT count(*) FROM docs WHERE body @@@ 'storm rain'", {"Scan docs  ["});
  expect("SELECT id, score() FROM docs WHERE body @@@ 'storm rain'", {"columns: id, _score  ["});
  expect("SELECT id, score() FROM docs WHERE (title, body) @@@ 'rain calm'", {"title_index"});
  for (const std::string search :
       {"body &&& 'storm rain'", "body ### 'rain calm'", "(title ^ 2, body) @@@ 'rain'",
        "body @@@ parse('+storm -rain')", "body @@@ match('strom', fuzziness => 2)"}) {
    const std::string query = "SELECT id, score() FROM docs WHERE " + search;
    expect(query, {"columns: id, _score  [", "covers 75%"});
    expect(query + " ORDER BY 2 DESC LIMIT 7", {"top: 7,"});
  }
  expect("SELECT id, body @@@ 'rain' FROM docs", {"columns: id, _match  ["});
}

TEST_F(Planning, LookupsCombineInThreeValuedLogic) {
  for (const std::string condition :
       {"NOT body @@@ 'storm'", "body @@@ 'storm' OR k = 3", "NOT (body @@@ 'storm' OR k < 30)",
        "NOT (title @@@ 'rain' AND k <> 2)", "body @@@ 'rain' AND k > 1",
        "(body @@@ 'rain' AND NOT title @@@ 'rain') OR k IS NULL"}) {
    expect("SELECT id FROM docs WHERE " + condition, {"lookup:"}, {"filter:"});
  }
  expect("SELECT id FROM docs WHERE (body @@@ 'rain') IS NULL", {"_match IS NULL"});
  expect("SELECT id, score() FROM docs WHERE body @@@ 'rain' OR plain = 1", {"_match OR"});
}

TEST_F(Planning, ScalarLookupsAreChosenByCost) {
  expect("SELECT * FROM docs WHERE id = 77", {"lookup: id = 77", "covers 100%", "estimate: 1,"});
  expect("SELECT * FROM docs WHERE id > 500 AND id < 510", {"lookup: id > 500 AND id < 510"});
  expect("SELECT * FROM docs WHERE id > 500", {"a scan costs less"}, {"lookup:"});
  expect("SELECT * FROM docs WHERE k = 3 AND 10 / (id - 4) < 1", {"lookup: k = 3", "filter:"});
  expect("SELECT note FROM docs JOIN lists ON id = doc WHERE doc % 600 = 7 ORDER BY id", {"Join"});
}

TEST_F(Planning, ATopKReachesTheSearch) {
  const std::string search = "SELECT id, note, score() FROM docs WHERE body @@@ 'storm rain' ";
  expect(search + "ORDER BY score() DESC LIMIT 10", {"top: 10,"}, {"Take", "bm25_statistics"});
  expect(search + "ORDER BY 3 DESC LIMIT 10 OFFSET 25", {"top: 35,"});
  expect(search + "ORDER BY 3 DESC, id DESC LIMIT 3", {"top: 3 and ties"});
  expect(search + "AND k < 9 AND plain = 1 ORDER BY 3 DESC LIMIT 5", {"top: 5,", "k_index"});
  expect(search + "AND note LIKE '%99' ORDER BY 3 DESC LIMIT 5", {"top: 5,"});
  expect(search + "AND score() < 0.5 ORDER BY 3 DESC LIMIT 5", {"top: 5,"});
  expect(search + "ORDER BY 3 LIMIT 5", {"lookup:"}, {"top:"});
  expect(search + "OR k = 1 ORDER BY 3 DESC LIMIT 1100", {"lookup:"}, {"top:"});
  expect(search + "AND id IN (SELECT doc FROM lists) ORDER BY 3 DESC LIMIT 5", {"lookup:"},
         {"top:"});
}

TEST_F(Planning, MatchesAndScoresComeUpThroughOtherNodes) {
  for (const std::string query : {
           "SELECT doc, score() FROM lists LEFT JOIN docs ON id = doc AND body @@@ 'rain'",
           "SELECT doc, score() FROM lists FULL JOIN docs ON id = doc WHERE body @@@ 'rain' OR "
           "side = 1",
           "SELECT id, score() FROM docs JOIN lists ON id = doc WHERE body @@@ 'rain calm' OR side "
           "= 1",
           "SELECT a.id, score(a), score(b) FROM docs a JOIN docs b ON a.id = b.id + 1 "
           "WHERE a.body @@@ 'rain' AND b.body @@@ 'storm'",
           "SELECT k, max(score()) FROM docs WHERE body @@@ 'rain' GROUP BY k",
           "SELECT t, score() FROM (SELECT body AS t FROM docs GROUP BY 1) WHERE t @@@ 'rain'",
           "SELECT id, score() FROM (SELECT * FROM docs ORDER BY id LIMIT 99) WHERE body @@@ "
           "'rain'",
           "WITH d AS MATERIALIZED (SELECT id, body AS t FROM docs) SELECT a.id, score() "
           "FROM d a JOIN d b ON a.id = b.id + 1 WHERE a.t @@@ 'rain' AND b.t @@@ 'calm'",
           "SELECT id, score() FROM (WITH d AS MATERIALIZED (SELECT id, body FROM docs) "
           "SELECT a.* FROM d a JOIN d b ON a.id = b.id + 1) WHERE body @@@ 'rain'",
           "SELECT doc, (SELECT max(score()) FROM docs WHERE id < doc AND body @@@ 'rain') FROM "
           "lists",
           "SELECT doc, 1 FROM lists WHERE doc NOT IN (SELECT id FROM docs WHERE body @@@ 'rain')",
           "SELECT k, count(*) FILTER (WHERE title @@@ 'rain') FROM docs GROUP BY k",
           "SELECT id, 1 FROM (SELECT id, body FROM docs UNION ALL SELECT id, title FROM docs) "
           "WHERE body @@@ 'rain'",
           "SELECT k, count(*) FROM docs WHERE body @@@ 'rain' AND id IN (SELECT doc FROM lists) "
           "AND id NOT IN (SELECT doc FROM lists WHERE side = 1) GROUP BY k",
       }) {
    expect(query + " ORDER BY 1, 2", {"_index (bm25)"});
  }
}

TEST_F(Planning, ExplainSaysWhyASearchHasNoIndex) {
  expect("SELECT id FROM docs WHERE note @@@ 'storm'", {"note has no bm25 index"}, {});
  expect("SELECT id FROM docs WHERE lower(body) @@@ 'storm'", {"the text is an expression"}, {});
  expect("SELECT id FROM docs WHERE body @@@ title", {"the query is not a constant"}, {});
}

TEST_F(Planning, OtherStatisticsThanTheTablesAreKept) {
  expect(
      "SELECT id, bm25(body, (SELECT bm25_statistics(body, 'rain') FROM docs WHERE plain = 1), "
      "'rain') FROM docs ORDER BY id",
      {"bm25_statistics"}, {"_score"});
}

TEST_F(Planning, FastSearchSkipsOnlyForAPositiveSearch) {
  const std::string hits = "(SELECT id FROM docs WHERE body @@@ 'rain')";
  EXPECT_TRUE(skips(hits));
  EXPECT_TRUE(
      skips("SELECT k, count(*) FROM docs WHERE body @@@ 'rain' AND id NOT IN "
            "(SELECT doc FROM lists) GROUP BY k"));
  EXPECT_TRUE(skips("SELECT * FROM lists WHERE doc IN " + hits));
  EXPECT_FALSE(skips("SELECT * FROM lists WHERE doc NOT IN " + hits));
  EXPECT_FALSE(skips("SELECT doc IN " + hits + " FROM lists"));
  EXPECT_FALSE(
      skips("SELECT * FROM lists WHERE NOT EXISTS (SELECT 1 FROM " + hits + " WHERE id = doc)"));
  EXPECT_FALSE(skips("SELECT * FROM lists LEFT JOIN " + hits + " ON id = doc WHERE id IS NULL"));
  EXPECT_FALSE(skips("SELECT doc FROM lists EXCEPT " + hits));
  EXPECT_FALSE(skips("SELECT doc FROM lists EXCEPT ALL " + hits));
  EXPECT_FALSE(skips("SELECT id FROM docs WHERE NOT body @@@ 'rain'"));
  EXPECT_FALSE(skips("SELECT id FROM docs WHERE k = 1"));
}

TEST_F(Planning, FastSearchRanksAmongTheCoveredRows) {
  tables().create("covered", "SELECT id, body FROM docs WHERE id < 900");
  const std::string search = " WHERE body @@@ 'storm rain'";
  const Plan fast =
      tables().indexed("SELECT id, score() FROM docs" + search, {}, UncoveredRows::Skip);
  EXPECT_TRUE(tables().run(fast) ==
              tables().run(tables().unindexed("SELECT id, score() FROM covered" + search)));
}

TEST_F(Planning, WarnsOfLostSegmentsAndLowCoverage) {
  const auto warnings_of = [](const std::string& condition) {
    return tables().warnings(tables().indexed("SELECT id FROM docs WHERE " + condition));
  };
  EXPECT_EQ(warnings_of("id = 1"), Texts());
  EXPECT_EQ(warnings_of("lost = 1"),
            (Texts{"a segment is lost",
                   "index \"lost_index\" covers only 0% of the table's rows. REINDEX TABLE docs "
                   "indexes the rest."}));
}

}  // namespace
}  // namespace trawl::indexing
