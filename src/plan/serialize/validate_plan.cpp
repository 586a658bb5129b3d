// The inputs, columns and types of a plan's nodes.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "plan/field_walk.h"
#include "plan/join_kind.h"
#include "plan/nearest_source.h"
#include "plan/serialize/validate.h"
#include "plan/serialize/wire.h"

namespace trawl::serial {
namespace {

template <class T, class... Kinds>
constexpr bool is_one_of = (std::is_same_v<T, Kinds> || ...);

template <class Kind>
size_t input_count(const Kind& node) {
  if constexpr (is_one_of<Kind, plan::Scan, plan::Values, plan::SharedScan, plan::WorkingRows>) {
    return 0;
  } else if constexpr (is_one_of<Kind, plan::Join, plan::DependentJoin, plan::With,
                                 plan::NearestJoin, plan::Recursion>) {
    return 2;
  } else if constexpr (is_one_of<Kind, plan::IndexSearch>) {
    return node.allowed ? 2 : 1;
  } else if constexpr (is_one_of<Kind, plan::UnionAll>) {
    return node.sources.size();
  } else {
    return 1;
  }
}

void require_tests(std::span<const Expr> tests) {
  for (const Expr& test : tests) {
    require(test.type().id() == TypeId::Boolean, "a condition is not BOOLEAN");
  }
}

void require_rows(std::span<const std::vector<Expr>> rows, std::span<const Column> columns) {
  for (const std::vector<Expr>& row : rows) {
    require(std::ranges::equal(row, columns, {}, &Expr::type, &Column::type),
            "a row does not have its columns' types");
  }
}

void require_assignments(std::span<const Assignment> assignments) {
  for (const auto& [column, value] : assignments) {
    require(column.type == value.type(), "a column does not have its value's type");
  }
}

// What each kind of node needs of its own fields.
void validate_node(const plan::Scan& node) {
  require_tests(node.filters);
}
void validate_node(const plan::Values& node) {
  require_rows(node.rows, node.columns);
}
void validate_node(const plan::Project& node) {
  require_assignments(node.columns);
}
void validate_node(const plan::Limit& /*node*/) {}
void validate_node(const plan::With& /*node*/) {}
void validate_node(const plan::Hints& /*node*/) {}
void validate_node(const plan::Sort& node) {
  require(!node.keys.empty(), "a sort has no keys");
}
void validate_node(const plan::TopK& node) {
  require(!node.keys.empty(), "a sort has no keys");
}

void validate_node(const plan::Filter& node) {
  require(!node.conjuncts.empty(), "a filter has no condition");
  require_tests(node.conjuncts);
}

void validate_node(const plan::Join& node) {
  require_tests(node.conditions);
  require_tests(node.membership);
  require_tests(node.alternatives);
  require(node.mark ? has_mark(node.kind) && node.mark->type.id() == TypeId::Boolean
                    : !has_mark(node.kind),
          "a join's mark does not suit its kind");
  require(node.membership.empty() || is_null_aware(node.kind),
          "a join that is not null-aware tests membership");
}

void validate_node(const plan::DependentJoin& node) {
  validate_node(node.join);
  require(!preserves_unmatched(node.join.kind, JoinSide::Right) &&
              outputs_side(node.join.kind, JoinSide::Left),
          "a dependent join keeps rows of its right side");
}

void validate_node(const plan::Aggregate& node) {
  require_assignments(node.groups);
  for (const plan::AggregateCall& call : node.calls) {
    validate_aggregate_call(call);
    if (call.filter) {
      require_tests({&*call.filter, 1});
    }
    require(!call.arguments.empty() || call.duplicates == plan::Duplicates::Keep,
            "DISTINCT has no argument");
  }
}

void validate_frame(const plan::Frame& frame, const plan::Window& window) {
  for (const auto& [edge, arguments] : {frame.start, frame.end}) {
    bool fits = arguments.empty();
    if (edge == plan::FrameEdge::Preceding || edge == plan::FrameEdge::Following) {
      fits = frame.unit == plan::FrameUnit::Range
                 ? window.order.size() == 1 && arguments.size() == 2 &&
                       arguments[0].type() == arguments[1].type()
                 : arguments.size() == 1 && arguments[0].type() == TypeId::Int64;
    }
    require(fits, "a frame's bound has the wrong arguments");
  }
}

void validate_node(const plan::Window& node) {
  for (const auto& [call, frame] : node.aggregates) {
    validate_node(plan::Aggregate{.calls = {call}});
    validate_frame(frame, node);
    require(call.duplicates == plan::Duplicates::Keep && call.order.empty(),
            "a window's aggregate has DISTINCT or an order");
  }
  for (const auto& [column, function, arguments, frame, nulls] : node.picks) {
    const std::array types{column.type, Type(TypeId::Int64), column.type};
    validate_frame(frame, node);
    require(!arguments.empty() && arguments.size() <= types.size() &&
                std::ranges::equal(arguments, std::span(types).first(arguments.size()), {},
                                   &Expr::type),
            "a window function has the wrong types");
  }
  for (const auto& [column, function, arguments] : node.calls) {
    const bool is_share =
        function == plan::Ranking::PercentRank || function == plan::Ranking::CumeDist;
    const bool has_arguments = function == plan::Ranking::Ntile
                                   ? arguments.size() == 1 && arguments[0].type() == TypeId::Int64
                                   : arguments.empty();
    require(has_arguments && column.type.id() == (is_share ? TypeId::Float64 : TypeId::Int64),
            "a window function has the wrong types");
  }
}

void validate_node(const plan::Unnest& node) {
  require(!node.lists.empty(), "UNNEST has no list");
  for (const auto& [column, list] : node.lists) {
    require(list.type().physical() == PhysicalType::List && list.type().element() == column.type,
            "an unnested column does not have the type of its list's elements");
  }
  require(!node.ordinality || node.ordinality->type.id() == TypeId::Int64,
          "an ordinality is not BIGINT");
}

void validate_node(const plan::UnionAll& node) {
  require(!node.sources.empty(), "a union has no inputs");
  require_rows(node.sources, node.columns);
}

void validate_node(const plan::Recursion& node) {
  require(node.sources.size() == 2 && !node.columns.empty(), "a recursion has the wrong shape");
  require_rows(node.sources, node.columns);
}

void validate_node(const plan::WorkingRows& /*node*/) {}

void validate_node(const plan::SharedScan& node) {
  require_assignments(node.columns);
  for (const Assignment& assignment : node.columns) {
    require(assignment.value.is<expr::ColumnRef>(), "a shared scan computes a value");
  }
}

void validate_node(const plan::Take& node) {
  require(node.address.type().id() == TypeId::Int64 && node.source->address_field().has_value(),
          "rows are taken without an address");
}

void validate_node(const plan::NearestJoin& node) {
  require_assignments({&node.distance, 1});
  require_tests(node.conditions);
  require(node.distance.column.type.id() == TypeId::Float64, "a distance is not DOUBLE");
}

void validate_node(const plan::IndexSearch& node) {
  const auto* source = dynamic_cast<const NearestSource*>(node.source.get());
  require(source != nullptr && source->takes_query(node.query.type()),
          "a search has no index for its query");
  require(node.address.column.type.id() == TypeId::Int64 &&
              (!node.allowed || node.allowed->type().id() == TypeId::Int64) &&
              node.distance.type.id() == TypeId::Float64,
          "a search's columns have the wrong types");
}

// Checks that each id is defined once, and used only where it is in scope.
class Validator {
 public:
  void validate_root(const Plan& plan) {
    const auto* hints = plan.as<plan::Hints>();
    hint_count_ = hints != nullptr ? hints->hints.size() : 0;
    validate(hints != nullptr ? plan.input() : plan);
  }

 private:
  void validate(const Plan& plan) {
    require(!plan.is<plan::Hints>(), "hints are listed below the root");
    std::visit([](const auto& node) { validate_node(node); }, plan.node());
    validate_inputs(plan);
    define_columns(plan);
    validate_references(plan);
    for_each_within<HintId>(plan.node(), [&](HintId id) {
      require(static_cast<size_t>(id) < hint_count_, "a join's hint is not listed");
    });
  }

  void validate_inputs(const Plan& plan) {
    if (const auto* with = plan.as<plan::With>()) {
      validate(plan.input(0));
      require(shared_ids_.insert(with->id).second, "two shared plans have one id");
      definitions_.emplace(with->id, &plan.input(0));
      validate(plan.input(1));
      definitions_.erase(with->id);
    } else if (const auto* recursion = plan.as<plan::Recursion>()) {
      validate(plan.input(0));
      require(shared_ids_.insert(recursion->id).second, "two shared plans have one id");
      recursions_.emplace(recursion->id, &plan);
      validate(plan.input(1));
      recursions_.erase(recursion->id);
    } else if (const auto* rows = plan.as<plan::WorkingRows>()) {
      require(recursions_.contains(rows->id) &&
                  std::ranges::equal(rows->columns, recursions_.at(rows->id)->columns(), {},
                                     &Column::type, &Column::type),
              "working rows are not those of a recursion");
    } else if (plan.is<plan::DependentJoin>()) {
      validate(plan.input(0));
      outer_.push_back(&plan.input(0));
      validate(plan.input(1));
      outer_.pop_back();
    } else {
      for (const Plan& input : plan.inputs()) {
        validate(input);
      }
    }
  }

  void define_columns(const Plan& plan) {
    std::set<const Column*> passed_on;
    if (plan.is<plan::Project>() || plan.is<plan::Aggregate>()) {
      for_each_within<Assignment>(plan.node(), [&](const Assignment& assignment) {
        if (assignment.value == assignment.column.reference()) {
          passed_on.insert(&assignment.column);
        }
      });
    }
    for_each_within<Column>(plan.node(), [&](const Column& column) {
      require(passed_on.contains(&column) || types_.emplace(column.id, column.type).second,
              "two columns have one id");
    });
    require(plan.column_set().size() == plan.columns().size(), "a node outputs a column twice");
  }

  void validate_references(const Plan& plan) const {
    const auto* union_all = plan.as<plan::UnionAll>();
    if (const auto* recursion = plan.as<plan::Recursion>();
        recursion != nullptr || union_all != nullptr) {
      const auto& sources = recursion != nullptr ? recursion->sources : union_all->sources;
      for (size_t i = 0; i < plan.inputs().size(); ++i) {
        for (const Expr& source : sources[i]) {
          validate_references(source, plan.input(i).column_set(), outer_);
        }
      }
      return;
    }
    ColumnSet visible;
    std::span<const Plan* const> outer = outer_;
    if (const auto* shared = plan.as<plan::SharedScan>()) {
      require(definitions_.contains(shared->id), "a shared scan has no definition");
      visible = definitions_.at(shared->id)->column_set();
      outer = {};
    } else if (const auto* scan = plan.as<plan::Scan>()) {
      visible = plan.column_set();
      for (const plan::ScanColumn& column : scan->filter_columns) {
        visible.insert(column.column.id);
      }
      outer = {};
    }
    for (const Plan& input : plan.inputs()) {
      visible.insert(input.column_set());
    }
    for_each_expression(plan,
                        [&](const Expr& value) { validate_references(value, visible, outer); });
  }

  void validate_references(const Expr& value, const ColumnSet& visible,
                           std::span<const Plan* const> outer) const {
    if (const auto* column = value.as<expr::ColumnRef>()) {
      const auto has_it = [&](const Plan* left) { return left->column_set().contains(column->id); };
      require(visible.contains(column->id) || std::ranges::any_of(outer, has_it),
              "a column is used where it does not exist");
      require(types_.at(column->id) == value.type(), "a column is used as of another type");
    }
    for (const Expr& argument : value.arguments()) {
      validate_references(argument, visible, outer);
    }
  }

  std::unordered_map<ColumnId, Type> types_;
  // The left inputs of the dependent joins around the node.
  std::vector<const Plan*> outer_;
  std::map<SharedId, const Plan*> definitions_;
  std::map<SharedId, const Plan*> recursions_;
  std::set<SharedId> shared_ids_;
  size_t hint_count_ = 0;
};

}  // namespace

void validate_input_count(const plan::Node& node, size_t count) {
  require(std::visit([](const auto& kind) { return input_count(kind); }, node) == count,
          "a node has the wrong number of inputs");
}

void validate_plan(const Plan& plan) {
  Validator().validate_root(plan);
}

}  // namespace trawl::serial
