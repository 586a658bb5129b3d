#include "plan/serialize/serialize.h"

#include <gtest/gtest.h>

#include <sstream>

#include "base/error.h"
#include "base/reflect_names.h"

namespace trawl {
namespace {

// Written by format version 1 from plan_with_every_field(). It never changes.
constexpr std::string_view version_1 =
#include "plan/version_1.inc"
    ;

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

class Table final : public TableSource {
 public:
  std::string describe() const override { return "t"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return std::nullopt; }
  std::optional<size_t> address_field() const override { return 0; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }
  std::unique_ptr<BatchSource> scan(ScanRequest /*request*/,
                                    const QueryContext& /*context*/) const override {
    return nullptr;
  }

 private:
  Schema schema_{{{"a", TypeId::Int64}, {"b", TypeId::Boolean}, {"l", Type::list(TypeId::Int64)}}};
};

class Serialize : public testing::Test, public SourceFinder {
 public:
  SourceLocator locate(const TableSource& /*source*/) const override { return locator_; }
  TableSourcePtr find(const SourceLocator& locator) override {
    EXPECT_EQ(locator, locator_);
    return table_;
  }

  // Fields of one type differ from each other, so that a swap of two shows.
  Plan plan_with_every_field() {
    IdAllocator ids;
    const auto number = [&](const char* name) { return ids.make_column(TypeId::Int64, name); };
    const Column a = number("a");
    const Column b = ids.make_column(TypeId::Boolean, "b");
    const Column list = ids.make_column(Type::list(TypeId::Int64), "l");
    const Column shared = number("shared");
    const Column constant = number("constant");
    const Expr x = shared.reference();
    const Expr y = constant.reference();
    const Expr seven = make_literal(Value::bigint(7));
    const std::vector<SortKey> order = {{x, SortDirection::Descending, NullOrder::First}};

    Plan definition(plan::Scan{.source = table_,
                               .alias = "u",
                               .columns = {{a, 0}, {list, 2}},
                               .filter_columns = {{b, 1}},
                               .filters = {b.reference()},
                               .limit = 9});
    definition = Plan(plan::Take{table_, "v", a.reference(), {{number("late"), 0}}}, {definition});
    definition = Plan(plan::Unnest{{{number("e"), list.reference()}}, number("n")}, {definition});
    const plan::Join join{
        .kind = JoinKind::NullAwareMark,
        .conditions = {make_compare(CompareOp::Less, x, y)},
        .membership = {make_compare(CompareOp::NotEqual, x, y)},
        .mark = ids.make_column(TypeId::Boolean, "mark"),
        .build_side = JoinSide::Left,
        .alternatives = {make_compare(CompareOp::Equal, x, y)},
        .distribution = Distribution::Shuffle,
        .hints = {.order = HintId{0},
                  .left = {.distribution = HintId{1}, .leading = HintId{0}, .place = 1},
                  .right = {.leading = HintId{0}}}};
    Plan plan(join, {Plan(plan::SharedScan{SharedId{90}, {{shared, a.reference()}}}),
                     Plan(plan::Values{{constant}, {{seven}}})});
    plan = Plan(plan::DependentJoin{{.kind = JoinKind::Single}}, {plan, Plan()});
    plan = make_filter(plan, {make_or({make_is_not_null(x), make_in_list(x, {Value::bigint(3)})})});
    plan = Plan(plan::Window{.partition = {seven},
                             .order = order,
                             .calls = {{number("tile"), plan::Ranking::Ntile, {seven}}}},
                {plan});
    plan = Plan(plan::Aggregate{{pass_on(shared)},
                                {{.column = number("most"),
                                  .function = find_aggregate_function("max"),
                                  .arguments = {make_call("+", {x, seven})},
                                  .duplicates = plan::Duplicates::Remove,
                                  .filter = make_is_null(x),
                                  .order = order}}},
                {plan});
    plan = Plan(plan::TopK{.keys = order, .count = 5, .offset = 4}, {plan});
    plan = Plan(plan::Limit{.count = 3, .offset = 2}, {Plan(plan::Sort{order}, {plan})});
    plan = Plan(plan::UnionAll{{number("all")}, {{x}}}, {make_selection(plan, {{shared}})});
    plan = Plan(plan::With{SharedId{90}}, {definition, plan.with_estimate(2.5)});
    return Plan(plan::Hints{{{.kind = HintKind::Leading, .text = "LEADING(a b)", .table_count = 2},
                             {.kind = HintKind::Shuffle, .text = "SHUFFLE(a)", .objection = "no"}}},
                {plan});
  }

  std::string fault_of(const Plan& plan) {
    try {
      deserialize_plan(serialize_plan(plan, *this), *this);
      return "none";
    } catch (const Error& failure) {
      return failure.message().substr(failure.message().find(": ") + 2);
    }
  }

 private:
  TableSourcePtr table_ = std::make_shared<Table>();
  SourceLocator locator_{
      LocatorKind::Function, {"f"}, {Value::text("p")}, {{"n", Value::bigint(1)}}};
};

TEST_F(Serialize, KeepsEveryField) {
  const Plan plan = plan_with_every_field();
  const Plan copy = deserialize_plan(serialize_plan(plan, *this), *this);
  EXPECT_TRUE(copy == plan);
  EXPECT_EQ(copy.input().input(1).estimated_rows(), 2.5);
}

TEST_F(Serialize, ReadsVersion1) {
  EXPECT_TRUE(deserialize_plan(from_hex(version_1), *this) == plan_with_every_field());
}

void expect_names(std::span<const std::string_view> known, const std::string& stored) {
  std::istringstream names(stored);
  for (std::string name; names >> name;) {
    EXPECT_EQ(std::count(known.begin(), known.end(), name), 1) << name;
  }
}

TEST_F(Serialize, KnowsEveryNameOfVersion1) {
  expect_names(alternative_names<plan::Node>,
               "Scan Values Filter Project Join DependentJoin Aggregate Window Unnest Sort Limit "
               "TopK UnionAll With SharedScan Take Hints");
  expect_names(alternative_names<expr::Node>,
               "ColumnRef Literal Call Cast Compare And Or Not IsNull Case Coalesce InList");
  expect_names(enumerator_names<TypeId>,
               "Null Unknown Boolean Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 Float16 "
               "Float32 Float64 Decimal Text Binary Uuid Date Time Timestamp TimestampTz Interval "
               "List FixedList Struct Map");
  expect_names(enumerator_names<JoinKind>,
               "Inner Left Right Full Single LeftSemi LeftAnti RightSemi RightAnti Mark "
               "NullAwareMark NullAwareAnti");
  expect_names(enumerator_names<CompareOp>,
               "Equal NotEqual Less LessEqual Greater GreaterEqual NotDistinct Distinct");
  expect_names(enumerator_names<plan::Ranking>,
               "RowNumber Rank DenseRank PercentRank CumeDist Ntile");
  expect_names(enumerator_names<HintKind>, "Invalid Leading Ordered Broadcast Shuffle");
  expect_names(enumerator_names<Distribution>, "Any Broadcast Shuffle");
  expect_names(enumerator_names<LocatorKind>, "Table Path Function");
  expect_names(enumerator_names<TimeUnit>, "Microsecond Nanosecond");
  expect_names(enumerator_names<CastFailure>, "Raise GiveNull");
  expect_names(enumerator_names<JoinSide>, "Left Right");
  expect_names(enumerator_names<SortDirection>, "Ascending Descending");
  expect_names(enumerator_names<NullOrder>, "First Last");
  expect_names(enumerator_names<plan::Duplicates>, "Keep Remove");
}

TEST_F(Serialize, RefusesPlansThatAreNotWellFormed) {
  const Column a{ColumnId{0}, TypeId::Int64, "a"};
  const Plan rows(plan::Values{{a}});
  const auto where = [&](Expr test) { return fault_of(make_filter(rows, {std::move(test)})); };

  EXPECT_EQ(where(make_is_null(a.reference())), "none");
  EXPECT_EQ(where(a.reference()), "a condition is not BOOLEAN");
  EXPECT_EQ(where(make_column(a.id, TypeId::Boolean)), "a column is used as of another type");
  EXPECT_EQ(where(make_column(ColumnId{1}, TypeId::Boolean)),
            "a column is used where it does not exist");
  EXPECT_EQ(where(make_not(a.reference())),
            "an expression has the wrong type or the wrong arguments");
  EXPECT_EQ(where({expr::Call{find_scalar_function("abs")}, TypeId::Boolean, {a.reference()}}),
            "a call of abs has the wrong types");
  EXPECT_EQ(where(make_is_null(make_literal(Value::integer(TypeId::Int8, 128)))),
            "a number is out of range");
  EXPECT_EQ(fault_of(Plan(plan::Limit{}, {rows, Plan()})), "a node has the wrong number of inputs");
  EXPECT_EQ(fault_of(Plan(plan::Join{}, {rows, rows})), "two columns have one id");
  EXPECT_EQ(fault_of(Plan(plan::Join{JoinKind::Mark}, {rows, Plan()})),
            "a join's mark does not suit its kind");
  EXPECT_EQ(fault_of(Plan(plan::Join{.hints = {HintId{0}}}, {rows, Plan()})),
            "a join's hint is not listed");
  EXPECT_EQ(fault_of(Plan(plan::SharedScan{})), "a shared scan has no definition");
}

}  // namespace
}  // namespace trawl
