// The nodes of a logical plan. Each is a plain struct: equality, rewriting and serialization
// follow from its fields (see base/reflect.h). Inputs are held by Plan.
//
// Stored plans know a node or an enumerator by its name and a field by its position. So keep those,
// and add a field at the end, with a default that means what plans meant without it.
//
// Nodes name their inputs' columns by id, never by position. Row order is kept by Filter,
// Project, Limit, Unnest, Take and the body of With, and by nothing else.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/expr.h"
#include "function/aggregate_function.h"
#include "plan/table_source.h"

namespace trawl {

struct Column {
  ColumnId id{};
  Type type;
  // For EXPLAIN and results. It need not be unique.
  std::string name;

  Expr reference() const { return make_column(id, type); }
  bool operator==(const Column&) const = default;
};

// Defines `column` as `value`. Where `value` refers to `column` itself, it passes that on.
struct Assignment {
  Column column;
  Expr value;
  bool operator==(const Assignment&) const = default;
};

enum class SortDirection : uint8_t { Ascending, Descending };
enum class NullOrder : uint8_t { First, Last };

struct SortKey {
  Expr value;
  SortDirection direction = SortDirection::Ascending;
  NullOrder nulls = NullOrder::Last;
  bool operator==(const SortKey&) const = default;
};

// Two rows match if all of a join's conditions are true of them.
enum class JoinKind : uint8_t {
  // The left columns, then the right ones. A cross join is an inner join with no conditions.
  Inner,
  Left,
  Right,
  Full,
  // As Left, but a left row with two matches is an error: a scalar subquery.
  Single,
  // The rows of one side that have a match, or have none.
  LeftSemi,
  LeftAnti,
  RightSemi,
  RightAnti,
  // Each left row, and as `mark` whether it has a match: EXISTS.
  Mark,
  // Each left row, and as `mark` the three-valued OR, over its matches, of the AND of
  // `membership`; false where there is no match: IN and ANY.
  NullAwareMark,
  // The left rows for which that mark would be false: NOT IN and ALL.
  NullAwareAnti,
};

enum class JoinSide : uint8_t { Left, Right };

// How the rows of a join's sides meet where they lie on several machines. On one, all run alike.
enum class Distribution : uint8_t {
  Any,
  Broadcast,  // every machine gets all of the build side
  Shuffle,    // both sides are partitioned by the join's keys
};

enum class SharedId : uint32_t {};

// An index into the plan's Hints.
enum class HintId : uint32_t {};

enum class HintKind : uint8_t { Invalid, Leading, Ordered, Broadcast, Shuffle };

struct Hint {
  HintKind kind = HintKind::Invalid;
  // For EXPLAIN.
  std::string text;
  uint32_t table_count = 0;
  // Why it is not used. Empty while nothing speaks against it.
  std::string objection;
  bool operator==(const Hint&) const = default;
};

// The hints that name an input of a join. They follow that input when joins are reordered.
struct InputHints {
  // A BROADCAST or a SHUFFLE.
  std::optional<HintId> distribution;
  // A LEADING, and the input's place in it.
  std::optional<HintId> leading;
  uint32_t place = 0;
  bool operator==(const InputHints&) const = default;
};

struct JoinHints {
  // The hint that keeps the join where it is.
  std::optional<HintId> order;
  InputHints left;
  InputHints right;
  bool operator==(const JoinHints&) const = default;
};

// When the columns that only a query's last rows need are read.
enum class Materialization : uint8_t {
  Automatic,
  Early,  // by the scan
  Late,   // by a Take, wherever one is possible
};

// How one scan is read. Where an option is absent, the setting of its name decides.
struct ScanOptions {
  std::optional<bool> use_index;
  std::optional<bool> fast_search;
  std::optional<uint64_t> nprobes;
  std::optional<uint64_t> refine_factor;
  Materialization materialization = Materialization::Automatic;
  bool operator==(const ScanOptions&) const = default;
};

namespace plan {

struct ScanColumn {
  Column column;
  // The index in the source's schema.
  size_t field = 0;
  bool operator==(const ScanColumn&) const = default;
};

// No inputs.
struct Scan {
  TableSourcePtr source;
  // What the query calls the table.
  std::string alias;
  std::vector<ScanColumn> columns;
  // Read for `filters`, and not output.
  std::vector<ScanColumn> filter_columns;
  std::vector<Expr> filters;
  // No more rows are needed. A Limit above still enforces it.
  std::optional<uint64_t> limit;
  ScanOptions options;
  bool operator==(const Scan&) const = default;
};

// No inputs. With no rows it is the empty relation; SELECT without FROM reads one empty row.
struct Values {
  std::vector<Column> columns;
  std::vector<std::vector<Expr>> rows;
  bool operator==(const Values&) const = default;
};

// A conjunct that can fail is guarded by those before it.
struct Filter {
  std::vector<Expr> conjuncts;
  bool operator==(const Filter&) const = default;
};

// Outputs exactly these columns.
struct Project {
  std::vector<Assignment> columns;
  bool operator==(const Project&) const = default;
};

// Inputs: left, right.
struct Join {
  JoinKind kind = JoinKind::Inner;
  std::vector<Expr> conditions;
  // For the null-aware kinds. Most are comparisons of a left value with a right one.
  std::vector<Expr> membership;
  std::optional<Column> mark;
  // The side that is held in memory. Every kind runs with either.
  JoinSide build_side = JoinSide::Right;
  // If not empty, each is a conjunction of comparisons between the sides and tests of one side,
  // and at least one is true of every match. So an index for each finds all candidates.
  std::vector<Expr> alternatives;
  Distribution distribution = Distribution::Any;
  JoinHints hints;
  bool operator==(const Join&) const = default;
};

// A join whose right input may refer to the left one's columns, and so is evaluated for each left
// row: a subquery, or LATERAL. Its kind keeps no unmatched right rows. Decorrelation removes it.
struct DependentJoin {
  Join join;
  bool operator==(const DependentJoin&) const = default;
};

enum class Duplicates : uint8_t { Keep, Remove };

struct AggregateCall {
  Column column;
  const AggregateFunction* function = nullptr;
  std::vector<Expr> arguments;
  Duplicates duplicates = Duplicates::Keep;
  // Guards the arguments too.
  std::optional<Expr> filter;
  std::vector<SortKey> order;
  bool operator==(const AggregateCall&) const = default;
};

// Outputs the groups, then the calls. With no groups it gives one row, also for no input.
// With no calls it is DISTINCT.
struct Aggregate {
  std::vector<Assignment> groups;
  std::vector<AggregateCall> calls;
  bool operator==(const Aggregate&) const = default;
};

enum class Ranking : uint8_t { RowNumber, Rank, DenseRank, PercentRank, CumeDist, Ntile };

struct WindowCall {
  // DOUBLE for PercentRank and CumeDist, else BIGINT.
  Column column;
  Ranking function = Ranking::RowNumber;
  // Ntile has one, a BIGINT.
  std::vector<Expr> arguments;
  bool operator==(const WindowCall&) const = default;
};

enum class FrameUnit : uint8_t { Rows, Range, Groups };
enum class FrameEdge : uint8_t {
  UnboundedPreceding,
  Preceding,
  CurrentRow,
  Following,
  UnboundedFollowing,
};
enum class FrameExclusion : uint8_t { None, CurrentRow, Group, Ties };

struct FrameBound {
  FrameEdge edge = FrameEdge::CurrentRow;
  // Only for Preceding and Following. Under Range, the window's one key and the value of it that
  // lies at that distance, in one type. Otherwise the distance, a BIGINT literal.
  std::vector<Expr> arguments;
  bool operator==(const FrameBound&) const = default;
};

struct Frame {
  FrameUnit unit = FrameUnit::Range;
  FrameBound start{FrameEdge::UnboundedPreceding};
  FrameBound end;
  FrameExclusion exclusion = FrameExclusion::None;
  bool operator==(const Frame&) const = default;
};

struct WindowAggregate {
  // It keeps duplicates, and has no order but the window's.
  AggregateCall call;
  Frame frame;
  bool operator==(const WindowAggregate&) const = default;
};

enum class Pick : uint8_t { Lag, Lead, First, Last, Nth };
enum class NullTreatment : uint8_t { Respect, Ignore };

// A value of another row.
struct WindowPick {
  Column column;
  Pick function = Pick::Lag;
  // The value. For Nth, Lag and Lead then a BIGINT, and for the last two perhaps a default.
  std::vector<Expr> arguments;
  // Lag and Lead ignore it.
  Frame frame;
  NullTreatment nulls = NullTreatment::Respect;
  bool operator==(const WindowPick&) const = default;
};

// Outputs its input's columns, then the calls, the aggregates and the picks.
struct Window {
  std::vector<Expr> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
  std::vector<WindowAggregate> aggregates;
  std::vector<WindowPick> picks;
  bool operator==(const Window&) const = default;
};

// Repeats each input row for each element of its longest list; shorter lists give NULLs.
// Outputs its input's columns, an element of each list, then the position from 1, as BIGINT.
struct Unnest {
  std::vector<Assignment> lists;
  std::optional<Column> ordinality;
  bool operator==(const Unnest&) const = default;
};

// Stable: ties keep the order of the input's morsels, on any number of threads.
struct Sort {
  std::vector<SortKey> keys;
  bool operator==(const Sort&) const = default;
};

struct Limit {
  std::optional<uint64_t> count;
  uint64_t offset = 0;
  bool operator==(const Limit&) const = default;
};

// The same rows as Limit over Sort.
struct TopK {
  std::vector<SortKey> keys;
  uint64_t count = 0;
  uint64_t offset = 0;
  bool operator==(const TopK&) const = default;
};

// Any number of inputs. Column c of the output is sources[i][c], an expression over input i.
struct UnionAll {
  std::vector<Column> columns;
  std::vector<std::vector<Expr>> sources;
  bool operator==(const UnionAll&) const = default;
};

// Inputs: definition, body. Computes the definition once, for the SharedScans in the body, and
// outputs the body.
struct With {
  SharedId id{};
  bool operator==(const With&) const = default;
};

// No inputs. Each value is a reference to a column of the definition, which gets a new id here.
struct SharedScan {
  SharedId id{};
  std::vector<Assignment> columns;
  bool operator==(const SharedScan&) const = default;
};

// Outputs its input's columns, then `columns` of the row of `source` at `address`, which a scan of
// the same source gave. They are NULL where the address is.
struct Take {
  TableSourcePtr source;
  std::string alias;
  Expr address;
  std::vector<ScanColumn> columns;
  bool operator==(const Take&) const = default;
};

// Only at the root. Outputs its input, and lists the hints of all the statement's SELECTs.
struct Hints {
  std::vector<Hint> hints;
  bool operator==(const Hints&) const = default;
};

// Inputs: queries, candidates. An inner join that keeps, for each query row, the first `count`
// pairs by `distance` and those that tie with the last of them. Outputs both sides, then the
// distance.
struct NearestJoin {
  // A DOUBLE.
  Assignment distance;
  SortDirection direction = SortDirection::Ascending;
  NullOrder nulls = NullOrder::Last;
  uint64_t count = 0;
  std::vector<Expr> conditions;
  bool operator==(const NearestJoin&) const = default;
};

// Inputs: queries, and where there is `allowed`, the rows that may be found. Repeats each query row
// for each row that `source`, a NearestSource, finds for `query`. Outputs the query's columns, then
// that row's address and its distance.
struct IndexSearch {
  TableSourcePtr source;
  std::string alias;
  // Over the first input.
  Expr query;
  // An address, over the second input.
  std::optional<Expr> allowed;
  ScanColumn address;
  Column distance;
  bool operator==(const IndexSearch&) const = default;
};

// Inputs: the first rows, and the step that makes a round's rows from those of the round before,
// until there are none. Outputs all of them. `sources` are as for UnionAll. Rows that are removed
// as duplicates do not reach the step.
struct Recursion {
  SharedId id{};
  std::vector<Column> columns;
  std::vector<std::vector<Expr>> sources;
  Duplicates duplicates = Duplicates::Keep;
  bool operator==(const Recursion&) const = default;
};

// No inputs. In the step of a Recursion, the rows of the round before, column by column.
struct WorkingRows {
  SharedId id{};
  std::vector<Column> columns;
  bool operator==(const WorkingRows&) const = default;
};

using Node = std::variant<Scan, Values, Filter, Project, Join, DependentJoin, Aggregate, Window,
                          Unnest, Sort, Limit, TopK, UnionAll, With, SharedScan, Take, Hints,
                          NearestJoin, IndexSearch, Recursion, WorkingRows>;

}  // namespace plan
}  // namespace trawl
