// A query that has been checked but not run, and the steps that make further ones from it.
//
//   connection.table("docs").search("body", "storm").filter("year > $1", {2020}).limit(10)

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trawl/arrow_abi.h"
#include "trawl/cluster.h"
#include "trawl/export.h"
#include "trawl/parameter.h"
#include "trawl/preview.h"
#include "trawl/result.h"
#include "trawl/steps.h"

namespace trawl {

enum class ExplainMode {
  Plan,
  Analyze,  // runs the query, and adds rows and time per operator
};

class GroupedRelation;

// Immutable, cheap to copy and safe to share between threads. Each execution reads the tables as
// they are then, under the current settings of the connection that made the relation.
class TRAWL_API Relation {
 public:
  class Impl;
  explicit Relation(std::shared_ptr<const Impl> impl);

  const std::vector<ResultColumn>& columns() const;
  // As Result::export_schema() under ResultFormat::Typed.
  void export_schema(ArrowSchema* out) const;

  Result execute(const ExecuteOptions& options = {}) const;
  // As execute(), in batches of so many rows. A batch is also cut short where its strings or lists
  // would overflow Arrow's 32-bit offsets.
  Result to_batches(size_t rows, BatchSize size = BatchSize::Exact,
                    const ExecuteOptions& options = {}) const;
  // Computes the first rows.
  Preview preview(size_t rows = 10, const ExecuteOptions& options = {}) const;
  std::string explain(ExplainMode mode = ExplainMode::Plan,
                      const ExecuteOptions& options = {}) const;

  // The query's plan as bytes, for Connection::deserialize() in any process. They hold its
  // parameters and say how to find its tables, but hold none of their rows.
  std::string serialize() const;

  // The query as stages for a cluster, over the tables as they are now.
  Job distribute(const ClusterOptions& options) const;

  // Each step checks its names and types now, and reads no rows. Its expressions share its
  // `parameters`. Two relations that are combined must be of one connection.

  Relation select(const std::vector<Expression>& items, const Parameters& parameters = {}) const;
  Relation filter(const Expression& condition, const Parameters& parameters = {}) const;
  // With no keys, all rows are one group.
  GroupedRelation group_by(std::vector<Expression> keys) const;
  Relation order_by(const std::vector<Expression>& keys, const Parameters& parameters = {}) const;
  Relation limit(std::optional<uint64_t> count, uint64_t offset = 0) const;
  // Gives the name by which later expressions qualify the columns.
  Relation alias(std::string name) const;

  // A `condition` that is the name of a column of both sides is as join_using().
  Relation join(const Relation& right, const Expression& condition, JoinType type = JoinType::Inner,
                const Parameters& parameters = {}) const;
  // As SQL's USING. With no columns, every pair of rows matches.
  Relation join_using(const Relation& right, const std::vector<std::string>& columns,
                      JoinType type = JoinType::Inner) const;
  // Matches columns by position.
  Relation union_with(const Relation& other, UnionRows rows = UnionRows::All) const;

  // The rows in the order asked, and as often. A number that no row has gives none.
  Relation take(const std::vector<int64_t>& rows, TakeBy by = TakeBy::Position) const;

  // The rows that match, best first, with their `_score`.
  Relation search(const TextColumns& columns, std::string_view text,
                  const SearchOptions& options = {}) const;
  // The rows nearest first, with their `_distance`; for a column of lists of vectors, with their
  // maxsim as `_score`. A list of queries is a batch, which adds `query_index`.
  Relation nearest(std::string_view column, const Parameter& query,
                   const SearchOptions& options = {}) const;
  // The reciprocal-rank fusion of the two, best first, with its `_score`.
  Relation hybrid(const TextColumns& text_columns, std::string_view text,
                  std::string_view vector_column, const Parameter& vector,
                  const SearchOptions& options = {}) const;

  // The value that ReadOptions::descriptors gave a descriptor for, in this relation or one that it
  // is made from. Fails if the table no longer has it there.
  std::string read_binary(std::string_view column, const BinaryDescriptor& descriptor,
                          const BinaryPart& part = {}, const ExecuteOptions& options = {}) const;

 private:
  friend class GroupedRelation;

  std::shared_ptr<const Impl> impl_;
};

class TRAWL_API GroupedRelation {
 public:
  // A row for each group: its keys, then the aggregates. The keys share the `parameters`.
  Relation agg(const std::vector<Expression>& aggregates, const Parameters& parameters = {}) const;

 private:
  friend class Relation;
  GroupedRelation(Relation input, std::vector<Expression> keys);

  Relation input_;
  std::vector<Expression> keys_;
};

}  // namespace trawl
