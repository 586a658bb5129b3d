// The steps that have several inputs: join and union. Neither keeps its inputs' order.

#include <algorithm>

#include "base/names.h"
#include "bind/from.h"
#include "bind/query.h"
#include "engine/frame/step.h"

namespace trawl::frame {
namespace {

syntax::Join::Kind to_kind(JoinType type) {
  switch (type) {
    case JoinType::Inner:
      return syntax::Join::Kind::Inner;
    case JoinType::Left:
      return syntax::Join::Kind::Left;
    case JoinType::Right:
      return syntax::Join::Kind::Right;
    case JoinType::Full:
      return syntax::Join::Kind::Full;
    case JoinType::Semi:
      return syntax::Join::Kind::Semi;
    case JoinType::Anti:
      return syntax::Join::Kind::Anti;
  }
  unreachable();
}

// A qualifier that both sides have would be ambiguous, so neither keeps it.
void drop_shared_qualifiers(binding::Names& left, binding::Names& right) {
  std::erase_if(left.tables, [&](const binding::NamedTable& own) {
    return std::erase_if(right.tables, [&](const binding::NamedTable& other) {
             return same_name(own.name, other.name);
           }) > 0;
  });
}

class JoinStep final : public Step {
 public:
  JoinStep(StepPtr left, StepPtr right, StepText text, syntax::Join join)
      : Step({std::move(left), std::move(right)}), text_(std::move(text)), join_(std::move(join)) {}

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    StepRows& left = inputs[0];
    StepRows& right = inputs[1];
    if (!join_.on) {
      drop_shared_qualifiers(left.names, right.names);
    }
    binding::Block block{.tables = {{"", left.plan}, {"", right.plan}},
                         .conditions = std::move(left.conditions)};
    block.conditions.insert(block.conditions.end(), right.conditions.begin(),
                            right.conditions.end());
    binding::BoundFrom joined = text_.bind(binding, [&] {
      return binding::join_bound({binding.state(), block, nullptr, nullptr}, join_,
                                 {left.plan, std::move(left.names)},
                                 {right.plan, std::move(right.names)});
    });
    return {{std::move(joined.plan), std::move(joined.names), std::move(block.conditions)}};
  }

 private:
  StepText text_;
  // It has no items.
  syntax::Join join_;
};

class UnionStep final : public Step {
 public:
  UnionStep(std::vector<StepPtr> inputs, UnionRows rows) : Step(std::move(inputs)), rows_(rows) {}

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    std::vector<binding::BoundQuery> queries;
    for (StepRows& rows : inputs) {
      rows.order.clear();
      binding::BoundQuery& query =
          queries.emplace_back(binding::BoundQuery{finish_rows(binding.state(), std::move(rows))});
      std::ranges::transform(query.plan.columns(), std::back_inserter(query.values),
                             &Column::reference);
      if (query.values.size() != queries[0].values.size()) {
        throw error(sqlstate::syntax_error,
                    "the relations of a union must have as many columns, but have {} and {}",
                    queries[0].values.size(), query.values.size());
      }
    }
    const Plan all = binding::concatenate(binding.state(), std::move(queries));
    return name_rows(rows_ == UnionRows::All ? all
                                             : binding::remove_duplicates(binding.state(), all));
  }

  // As in SQL, a chain is one union.
  StepPtr merged_with_input() const override {
    const auto* chain = dynamic_cast<const UnionStep*>(inputs()[0].get());
    if (chain == nullptr || chain->rows_ != rows_) {
      return nullptr;
    }
    std::vector<StepPtr> all = chain->inputs();
    all.push_back(inputs()[1]);
    return std::make_shared<UnionStep>(std::move(all), rows_);
  }

 private:
  UnionRows rows_;
};

}  // namespace

StepPtr join_step(StepPtr left, StepPtr right, JoinType type, const Expression& condition,
                  const Parameters& parameters) {
  Condition on(condition, {}, parameters);
  return std::make_shared<JoinStep>(std::move(left), std::move(right), std::move(on.text),
                                    syntax::Join{.kind = to_kind(type), .on = std::move(on.tree)});
}

StepPtr join_step(StepPtr left, StepPtr right, JoinType type,
                  const std::vector<std::string>& using_columns) {
  syntax::Join join{to_kind(type)};
  for (const std::string& name : using_columns) {
    join.using_columns.push_back({name});
  }
  return std::make_shared<JoinStep>(std::move(left), std::move(right), StepText(), std::move(join));
}

StepPtr union_step(StepPtr first, StepPtr second, UnionRows rows) {
  return std::make_shared<UnionStep>(std::vector{std::move(first), std::move(second)}, rows);
}

}  // namespace trawl::frame
