// The arguments of the steps that make one Relation from another.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace trawl {

// The name of a column of the input, spelled exactly, or else one SQL expression. In select(),
// group_by() and agg() that may end in `AS name`, and in order_by() in `DESC` or `NULLS FIRST`.
struct Expression {
  // NOLINTBEGIN(google-explicit-constructor)
  Expression(const char* sql) : text(sql) {}
  Expression(std::string sql) : text(std::move(sql)) {}
  // NOLINTEND(google-explicit-constructor)

  // A name that is never parsed, even if no column has it.
  static Expression column(std::string name) {
    Expression named(std::move(name));
    named.is_name = true;
    return named;
  }
  Expression as(std::string name) && {
    alias = std::move(name);
    return std::move(*this);
  }
  Expression descending() && {
    is_descending = true;
    return std::move(*this);
  }

  std::string text;
  bool is_name = false;
  std::optional<std::string> alias;
  bool is_descending = false;
};

enum class JoinType { Inner, Left, Right, Full, Semi, Anti };
enum class UnionRows { All, Distinct };

enum class TakeBy {
  Position,  // among the relation's rows, from 0
  Address,   // `_row_offset`
  RowId,     // `_row_id`
};

enum class BatchSize {
  Exact,  // but for the last batch
  AtMost,
};

// When the columns that only the last rows of a query need are read.
enum class Materialize { Automatic, Early, Late };

// How a table is read. Where an option is absent, the setting of its name decides.
struct ReadOptions {
  std::optional<bool> use_index = {};
  // Only the rows of these data files, named as `_file` names them.
  std::optional<std::vector<std::string>> files = {};
  // Hidden columns to add to the result, such as `_file` and `_row_offset`.
  std::vector<std::string> metadata_columns = {};
  // Of an Iceberg table. It adds the column `_deleted`, and is an error together with a search.
  bool include_deleted = false;
  Materialize materialization = Materialize::Automatic;
  // BYTEA columns to give as STRUCT(file, position, size), for Relation::read_binary().
  std::vector<std::string> descriptors = {};
};

struct BinaryDescriptor {
  // Absent for a table in memory.
  std::optional<std::string> file;
  int64_t position = 0;
  int64_t size = 0;
};

struct BinaryPart {
  uint64_t offset = 0;
  std::optional<uint64_t> length = {};
};

// The columns of a text search: "body", {"title", "body"} or {{"title", 2}, {"body", 1}}.
struct TextColumns {
  // NOLINTBEGIN(google-explicit-constructor)
  struct Weighted {
    Weighted(const char* column, double factor = 1) : name(column), weight(factor) {}
    Weighted(std::string column, double factor = 1) : name(std::move(column)), weight(factor) {}

    std::string name;
    double weight;
  };

  TextColumns(const char* name) : columns{Weighted(name)} {}
  TextColumns(std::string name) : columns{Weighted(std::move(name))} {}
  TextColumns(std::initializer_list<Weighted> all) : columns(all) {}
  TextColumns(std::vector<Weighted> all) : columns(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Weighted> columns;
};

// How the text of a search is read. The last two are the SQL functions of their names.
enum class TextMatch { AnyWord, AllWords, Phrase, WebSearch, Parse };
enum class VectorMetric { L2, Cosine, Dot };

struct DistanceRange {
  std::optional<double> at_least = {};
  std::optional<double> below = {};
};

// An option that the kind of search has no use for is an error.
struct SearchOptions {
  // The number of hits, for each query vector. If absent, a limit() after the search and its
  // filters gives it.
  std::optional<uint64_t> k = {};
  // Whether the filters next to the search, on either side, apply before its top k or after.
  bool prefilter = true;
  TextMatch match = TextMatch::AnyWord;
  // If absent, that of the column's index. With no index it is L2, or cosine for lists of vectors.
  std::optional<VectorMetric> metric = {};
  std::optional<uint64_t> nprobes = {};
  std::optional<uint64_t> refine_factor = {};
  std::optional<bool> fast_search = {};
  DistanceRange distance_range = {};
  // The number of hits that each arm of a hybrid search ranks.
  std::optional<uint64_t> depth = {};
  // Only the rows that these index segments cover, named as the view trawl_segments names them.
  std::optional<std::vector<std::string>> segments = {};
  ReadOptions read = {};
};

}  // namespace trawl
