#include "sql/parser.h"

#include <gtest/gtest.h>

#include <random>

#include "sql/script.h"
#include "trawl/error.h"

namespace trawl::syntax {
namespace {

std::string repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) {
    repeated += text;
  }
  return repeated;
}

// The SQLSTATE, or "" if the statement parses.
std::string outcome(const std::string& sql) {
  try {
    parse_statement(sql);
    return "";
  } catch (const Error& error) {
    return error.sqlstate();
  }
}

size_t error_position(const std::string& sql) {
  try {
    parse_statement(sql);
  } catch (const Error& error) {
    return error.position().value();
  }
  return std::string::npos;
}

const std::vector<std::string> statements = {
    "SELECT /*+ hash(a) */ DISTINCT ON (a) t.* EXCLUDE (b), -c::decimal(10, 2)[] x FROM 'f' t",
    "WITH w (a) AS (VALUES (1), (2)) SELECT a FROM w UNION ALL (SELECT 2 LIMIT 1) ORDER BY 1 DESC",
    "SELECT ((SELECT 1) + 1), ((SELECT 1) UNION SELECT 2), (a, b) NOT IN (SELECT 1, 2)",
    "SELECT 1 FROM a NATURAL LEFT JOIN b SEMI JOIN (c CROSS JOIN d) USING (x), LATERAL (FROM a) l",
    "SELECT sum(DISTINCT a ORDER BY b) FILTER (WHERE c) OVER (w ROWS 1 PRECEDING) WINDOW w AS ()",
    "SELECT [1, 2][1:], ARRAY[], {'a': 1}.a, x @@@ phrase('a b', slop => 1), v <#> $1 < ALL ($2)",
    "SELECT extract(year FROM d), trim(BOTH 'x' FROM s), position('a' IN s), substring(s FOR 2)",
    "SELECT timestamp(3) with time zone '2020-01-01' AT TIME ZONE 'UTC' - interval '90' day (3)",
    "SELECT CASE a WHEN 1 THEN 2 END IS NOT DISTINCT FROM b OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY",
    "CREATE OR REPLACE TABLE t (a STRUCT(x REAL[3], y MAP(TEXT, INT UNSIGNED)) NOT NULL)",
    "CREATE TABLE IF NOT EXISTS t (a, b) AS SELECT 1, 2 GROUP BY ALL QUALIFY true",
    "EXPLAIN (ANALYZE) INSERT INTO s.t (a) (SELECT ?)",
    "COPY t (a) TO 'f.csv' WITH (FORMAT csv, HEADER, DELIMITER ';')",
    "DROP VIEW IF EXISTS a, b CASCADE",
    "SET TIME ZONE 'UTC'",
    "DESCRIBE read_parquet('f')",
};

TEST(Parser, AcceptsTheDialect) {
  for (const std::string& sql : statements) {
    EXPECT_EQ(outcome(sql), "") << sql;
  }
}

TEST(Parser, PointsAtTheFault) {
  EXPECT_EQ(error_position("SELECT a FROM WHERE b"), 14);
  EXPECT_EQ(error_position("SELECT 1 < 2 < 3"), 13);
  EXPECT_EQ(error_position("SELECT 'open"), 7);
  EXPECT_EQ(error_position("SELECT (1"), 9);
  EXPECT_EQ(error_position("SELECT 1; SELECT 2"), 10);
  EXPECT_EQ(error_position("SELECT $1, ?"), 11);
}

TEST(Parser, ResolvesEscapes) {
  const auto text = [](const char* sql) { return parse_expression(sql)->as<Literal>()->text; };
  EXPECT_EQ(text("'it''s \\n'"), "it's \\n");
  EXPECT_EQ(text(R"(E'\t\'\x41\101\u00e9\uD83D\uDE00')"), "\t'AAé😀");
  EXPECT_EQ(text("$a$ $$ ' $a$"), " $$ ' ");
  EXPECT_EQ(text("'a'\n 'b'"), "ab");
  EXPECT_EQ(text("- 0x1_F"), "-31");
  EXPECT_EQ(outcome(R"(SELECT E'\xff')"), "22021");
  EXPECT_EQ(outcome(R"(SELECT E'\uD83D')"), "42601");
}

TEST(Parser, KeepsHintsAndTheTextOfViews) {
  EXPECT_EQ(std::get<Select>(parse_query("SELECT /*+ a(b) */ 1")->body).hints, " a(b) ");
  EXPECT_EQ(std::get<CreateView>(parse_statement("CREATE VIEW v AS SELECT 1 ; -- x").node).sql,
            "SELECT 1");
}

TEST(Parser, CountsParameters) {
  EXPECT_EQ(parse_statement("SELECT $3, $1").parameter_count, 3);
  EXPECT_EQ(parse_statement("SELECT ?, '?', ?").parameter_count, 2);
}

TEST(Parser, RefusesDeepTrees) {
  for (const char* opening : {"(", "NOT ", "- ", "[", "f(", "(SELECT ", "1 FROM (SELECT "}) {
    EXPECT_EQ(outcome("SELECT " + repeat(opening, 20000)), "54001") << opening;
  }
  for (const char* link : {"+1", "::int", "[1]", ".b", " IS NULL", " EXCEPT SELECT 1"}) {
    EXPECT_EQ(outcome("SELECT a" + repeat(link, 20000)), "54001") << link;
  }
  EXPECT_EQ(outcome("FROM a" + repeat(" CROSS JOIN a", 20000)), "54001");
  EXPECT_EQ(outcome("SELECT a::int" + repeat("[]", 20000)), "54001");
  // Each chain is short, but each is the first operand of the next.
  EXPECT_EQ(outcome("SELECT " + repeat("(", 50) + "1" + repeat(repeat("+1", 50) + ")", 50)),
            "54001");
}

TEST(Parser, KeepsLongChainsFlat) {
  for (const char* link : {" AND a", " OR a + 1 = 2", " UNION ALL SELECT 1", ", a + 1"}) {
    EXPECT_EQ(outcome("SELECT a" + repeat(link, 20000)), "") << link;
  }
}

TEST(Parser, ReportsSplicedStatementsAsTheUsersFault) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string& head = statements[random() % statements.size()];
    const std::string& tail = statements[random() % statements.size()];
    std::string sql = head.substr(0, random() % head.size());
    sql += tail.substr(random() % tail.size());
    EXPECT_NE(outcome(sql), "XX000") << sql;
  }
}

TEST(Script, SplitsAtSemicolonsOutsideStringsAndComments) {
  const std::vector<std::string_view> expected = {"SELECT ';'", "SELECT /* ; */ $$;$$", "'open;"};
  EXPECT_EQ(split_script("SELECT ';' ;; -- a;\n SELECT /* ; */ $$;$$; 'open;"), expected);
}

TEST(Script, IsCompleteAfterASemicolon) {
  EXPECT_TRUE(is_complete_script("SELECT 1; -- done"));
  EXPECT_FALSE(is_complete_script("SELECT 1"));
  EXPECT_FALSE(is_complete_script("SELECT ';"));
  EXPECT_FALSE(is_complete_script("SELECT 1; /* open"));
}

}  // namespace
}  // namespace trawl::syntax
