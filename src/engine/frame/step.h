// The steps of the DataFrame API. A relation is a tree of them, which is bound anew for each use by
// the binder's own parts, and so gives the plans that SQL gives. Steps are immutable.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/frame/binding.h"
#include "engine/frame/rows.h"
#include "engine/frame/step_text.h"
#include "engine/lazy_query.h"

namespace trawl::frame {

class Step;
using StepPtr = std::shared_ptr<const Step>;

struct Condition {
  Condition(const Expression& expression, const binding::Names& names,
            const Parameters& parameters);

  void apply(Binding& binding, StepRows& rows) const;

  StepText text;
  syntax::ExprPtr tree;
};
using ConditionPtr = std::shared_ptr<const Condition>;

class Step {
 public:
  // Throws if the tree gets too deep to recurse over.
  explicit Step(std::vector<StepPtr> inputs);
  Step(const Step&) = default;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  const std::vector<StepPtr>& inputs() const { return inputs_; }
  // With its inputs.
  StepRows bind(Binding& binding) const;
  // `inputs` are the rows of inputs(), or stand-ins for them.
  virtual StepRows apply(Binding& binding, std::vector<StepRows> inputs) const = 0;

  // Whether stand-ins are not enough to check it.
  virtual bool needs_tables() const { return false; }
  // Null unless it is a filter.
  virtual ConditionPtr condition() const { return nullptr; }
  // How it reads a table, if it takes such options.
  virtual const ReadOptions* read_options() const { return nullptr; }
  // If it does: a step that has the binary columns in place of its descriptors.
  virtual StepPtr undescribed() const { return inputs()[0]; }
  bool has_deleted_rows() const;

  // Once it has been checked: one step that does what this and its input do, or else null.
  virtual StepPtr merged_with_input() const { return nullptr; }
  // A search takes in the filters and the limit that follow it. Other steps give null.
  virtual StepPtr followed_by(const ConditionPtr& /*filter*/) const { return nullptr; }
  virtual StepPtr followed_by(const plan::Limit& /*limit*/) const { return nullptr; }

 protected:
  void replace_inputs(std::vector<StepPtr> inputs) { inputs_ = std::move(inputs); }

 private:
  std::vector<StepPtr> inputs_;
  size_t depth_ = 1;
  bool inputs_have_deleted_rows_ = false;
};

// source_steps.cpp
StepPtr table_step(std::string_view name, const ReadOptions& options);
StepPtr query_step(std::shared_ptr<const LazyQuery> query);

// row_steps.cpp. `names` are those of the input.
StepPtr filter_step(StepPtr input, ConditionPtr condition);
StepPtr select_step(StepPtr input, const binding::Names& names, std::span<const Expression> items,
                    const Parameters& parameters);
// The first `key_count` items are the keys.
StepPtr aggregate_step(StepPtr input, const binding::Names& names,
                       std::span<const Expression> items, size_t key_count,
                       const Parameters& parameters);
StepPtr order_step(StepPtr input, const binding::Names& names, std::span<const Expression> keys,
                   const Parameters& parameters);
StepPtr limit_step(StepPtr input, const plan::Limit& limit);
StepPtr alias_step(StepPtr input, std::string name);
void apply_limit(StepRows& rows, const plan::Limit& limit);

// combining_steps.cpp
StepPtr join_step(StepPtr left, StepPtr right, JoinType type, const Expression& condition,
                  const Parameters& parameters);
StepPtr join_step(StepPtr left, StepPtr right, JoinType type,
                  const std::vector<std::string>& using_columns);
StepPtr union_step(StepPtr first, StepPtr second, UnionRows rows);

// take_step.cpp
StepPtr take_step(StepPtr input, const std::vector<int64_t>& rows, TakeBy by);

// search_step.cpp
struct TextArm {
  std::vector<TextColumns::Weighted> columns;
  Value text;
};
struct VectorArm {
  std::string column;
  Value query;
};
// With both arms it is a hybrid search.
struct Search {
  std::optional<TextArm> text;
  std::optional<VectorArm> vector;
  SearchOptions options;
};
StepPtr search_step(StepPtr input, Search search);

}  // namespace trawl::frame
