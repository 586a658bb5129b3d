#include "plan/plan.h"

#include <algorithm>
#include <utility>

#include "plan/field_walk.h"

namespace trawl {
namespace {

// Lists a node's output columns.
class OutputColumns {
 public:
  explicit OutputColumns(const std::vector<Plan>& inputs) : inputs_(inputs) {}

  std::vector<Column> list(const plan::Node& node) && {
    std::visit([&](const auto& kind) { add(kind); }, node);
    return std::move(columns_);
  }

 private:
  void add(const plan::Scan& node) { add_within(node.columns); }
  void add(const plan::Values& node) { add_within(node.columns); }
  void add(const plan::Filter& /*node*/) { add_input(0); }
  void add(const plan::Project& node) { add_within(node); }
  void add(const plan::DependentJoin& node) { add(node.join); }
  void add(const plan::Aggregate& node) { add_within(node); }
  void add(const plan::Sort& /*node*/) { add_input(0); }
  void add(const plan::Limit& /*node*/) { add_input(0); }
  void add(const plan::TopK& /*node*/) { add_input(0); }
  void add(const plan::UnionAll& node) { add_within(node.columns); }
  void add(const plan::Recursion& node) { add_within(node.columns); }
  void add(const plan::WorkingRows& node) { add_within(node.columns); }
  void add(const plan::With& /*node*/) { add_input(1); }
  void add(const plan::SharedScan& node) { add_within(node); }
  void add(const plan::Hints& /*node*/) { add_input(0); }

  void add(const plan::Window& node) {
    add_input(0);
    add_within(node);
  }

  void add(const plan::Unnest& node) {
    add_input(0);
    add_within(node);
  }

  void add(const plan::Take& node) {
    add_input(0);
    add_within(node.columns);
  }

  void add(const plan::NearestJoin& node) {
    add_input(0);
    add_input(1);
    add_within(node);
  }

  void add(const plan::IndexSearch& node) {
    add_input(0);
    add_within(node);
  }

  void add(const plan::Join& node) {
    switch (node.kind) {
      case JoinKind::Inner:
      case JoinKind::Left:
      case JoinKind::Right:
      case JoinKind::Full:
      case JoinKind::Single:
        add_input(0);
        add_input(1);
        break;
      case JoinKind::LeftSemi:
      case JoinKind::LeftAnti:
      case JoinKind::NullAwareAnti:
        add_input(0);
        break;
      case JoinKind::RightSemi:
      case JoinKind::RightAnti:
        add_input(1);
        break;
      case JoinKind::Mark:
      case JoinKind::NullAwareMark:
        add_input(0);
        add_within(node.mark);
        break;
    }
  }

  void add_input(size_t index) {
    check(index < inputs_.size(), "a node has all its inputs");
    const std::vector<Column>& columns = inputs_[index].columns();
    columns_.insert(columns_.end(), columns.begin(), columns.end());
  }

  template <class T>
  void add_within(const T& fields) {
    size_t count = columns_.size();
    for_each_within<Column>(fields, [&](const Column&) { ++count; });
    columns_.reserve(count);
    for_each_within<Column>(fields, [&](const Column& column) { columns_.push_back(column); });
  }

  const std::vector<Plan>& inputs_;
  std::vector<Column> columns_;
};

}  // namespace

struct Plan::Data {
  plan::Node node;
  std::vector<Plan> inputs;
  std::vector<Column> columns;
  ColumnSet column_set;
  std::optional<double> estimated_rows;
};

Plan::Plan() {
  static const Plan one_row(plan::Values{.rows = std::vector<std::vector<Expr>>(1)});
  data_ = one_row.data_;
}

Plan::Plan(plan::Node node, std::vector<Plan> inputs, std::optional<double> estimated_rows) {
  std::vector<Column> columns = OutputColumns(inputs).list(node);
  std::vector<ColumnId> ids;
  ids.reserve(columns.size());
  for (const Column& column : columns) {
    ids.push_back(column.id);
  }
  data_ = std::make_shared<const Data>(std::move(node), std::move(inputs), std::move(columns),
                                       ColumnSet(std::move(ids)), estimated_rows);
}

Plan::Plan(const Plan& other) = default;
Plan::Plan(Plan&& other) noexcept = default;
Plan& Plan::operator=(const Plan& other) = default;
Plan& Plan::operator=(Plan&& other) noexcept = default;
Plan::~Plan() = default;

const plan::Node& Plan::node() const {
  return data_->node;
}
const std::vector<Plan>& Plan::inputs() const {
  return data_->inputs;
}
const std::vector<Column>& Plan::columns() const {
  return data_->columns;
}
const ColumnSet& Plan::column_set() const {
  return data_->column_set;
}
std::optional<double> Plan::estimated_rows() const {
  return data_->estimated_rows;
}

Plan Plan::with_estimate(double rows) const {
  auto data = std::make_shared<Data>(*data_);
  data->estimated_rows = rows;
  Plan result = *this;
  result.data_ = std::move(data);
  return result;
}

Plan Plan::with_inputs(std::vector<Plan> inputs) const {
  return Plan(node(), std::move(inputs));
}

Plan Plan::with_node(plan::Node node) const {
  return Plan(std::move(node), inputs());
}

bool Plan::operator==(const Plan& other) const {
  return data_ == other.data_ || (node() == other.node() && inputs() == other.inputs());
}

Plan map_inputs(const Plan& plan, const PlanRewriter& rewrite) {
  // Empty until one has changed.
  std::vector<Plan> inputs;
  for (size_t i = 0; i < plan.inputs().size(); ++i) {
    if (Plan input = rewrite(plan.input(i)); input.identity() != plan.input(i).identity()) {
      if (inputs.empty()) {
        inputs = plan.inputs();
      }
      inputs[i] = std::move(input);
    }
  }
  return inputs.empty() ? plan : plan.with_inputs(std::move(inputs));
}

Plan rewrite_bottom_up(const Plan& plan, const PlanRewriter& rewrite) {
  return rewrite(
      map_inputs(plan, [&](const Plan& input) { return rewrite_bottom_up(input, rewrite); }));
}

Plan map_expressions(const Plan& plan, const ExprRewriter& rewrite) {
  // By their positions among the node's expressions.
  std::vector<std::pair<size_t, Expr>> changes;
  size_t position = 0;
  for_each_within<Expr>(plan.node(), [&](const Expr& expression) {
    if (Expr rewritten = rewrite(expression); !rewritten.is_same(expression)) {
      changes.emplace_back(position, std::move(rewritten));
    }
    ++position;
  });
  if (changes.empty()) {
    return plan;
  }
  plan::Node node = plan.node();
  auto next = changes.begin();
  position = 0;
  for_each_within<Expr>(node, [&](Expr& expression) {
    if (next != changes.end() && next->first == position++) {
      expression = std::move(next++->second);
    }
  });
  return plan.with_node(std::move(node));
}

void for_each_expression(const Plan& plan, const std::function<void(const Expr&)>& visit) {
  for_each_within<Expr>(plan.node(), visit);
}

bool is_volatile(const Plan& plan) {
  bool found = false;
  for_each_expression(plan, [&](const Expr& expression) { found |= expression.is_volatile(); });
  return found || std::ranges::any_of(plan.inputs(), is_volatile);
}

Plan make_filter(Plan input, std::vector<Expr> conjuncts) {
  return conjuncts.empty() ? input : Plan(plan::Filter{std::move(conjuncts)}, {std::move(input)});
}

Plan make_selection(Plan input, std::span<const Column> columns) {
  plan::Project project;
  project.columns.reserve(columns.size());
  for (const Column& column : columns) {
    project.columns.push_back(pass_on(column));
  }
  return Plan(std::move(project), {std::move(input)});
}

Plan make_extension(Plan input, std::vector<Assignment> added) {
  plan::Project project;
  project.columns.reserve(input.columns().size() + added.size());
  for (const Column& column : input.columns()) {
    project.columns.push_back(pass_on(column));
  }
  std::ranges::move(added, std::back_inserter(project.columns));
  return Plan(std::move(project), {std::move(input)});
}

Assignment pass_on(const Column& column) {
  return {column, column.reference()};
}

}  // namespace trawl
