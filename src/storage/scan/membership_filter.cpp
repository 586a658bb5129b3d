#include "storage/scan/membership_filter.h"

#include <algorithm>

#include "plan/key_list_filter.h"
#include "storage/scan/filter_steps.h"

namespace trawl {
namespace {

// With more keys than this, a file's Bloom filter lets one through by chance too often.
constexpr size_t most_tested_keys = 64;

bool may_contain_any(size_t column, std::span<const Value> values,
                     const MembershipFilter::MayContain& may_contain) {
  return std::ranges::any_of(
      values, [&](const Value& value) { return !value.is_null() && may_contain(column, value); });
}

}  // namespace

MembershipFilter::MembershipFilter(const ScanRequest& request) : request_(request) {
  for (const Expr& filter : request.filters) {
    if (!may_be_true(filter, [](size_t, const Value&) { return false; })) {
      filters_.push_back(&filter);
    }
  }
  for (const ScanRequest::ColumnFilter& test : request.runtime_filters) {
    const auto* list = dynamic_cast<const KeyListFilter*>(test.filter.get());
    if (list != nullptr && !list->listed_keys().empty() &&
        list->listed_keys().size() <= most_tested_keys) {
      key_lists_.push_back({position_of(request, test.column), list->listed_keys()});
    }
  }
}

bool MembershipFilter::may_pass(const MayContain& may_contain) const {
  const auto filter_may_pass = [&](const Expr* filter) {
    return may_be_true(*filter, may_contain);
  };
  const auto list_may_pass = [&](const KeyList& list) {
    return may_contain_any(list.column, list.keys, may_contain);
  };
  return std::ranges::all_of(filters_, filter_may_pass) &&
         std::ranges::all_of(key_lists_, list_may_pass);
}

bool MembershipFilter::may_be_true(const Expr& condition, const MayContain& may_contain) const {
  const auto recurse = [&](const Expr& argument) { return may_be_true(argument, may_contain); };
  const auto may_be_among = [&](const Expr& operand, std::span<const Value> values) {
    const auto* column = operand.as<expr::ColumnRef>();
    return column == nullptr ||
           may_contain_any(position_of(request_, column->id), values, may_contain);
  };
  if (condition.is<expr::And>()) {
    return std::ranges::all_of(condition.arguments(), recurse);
  }
  if (condition.is<expr::Or>()) {
    return std::ranges::any_of(condition.arguments(), recurse);
  }
  if (const auto* list = condition.as<expr::InList>()) {
    return may_be_among(condition.argument(0), list->values);
  }
  const auto* compare = condition.as<expr::Compare>();
  if (compare == nullptr ||
      (compare->op != CompareOp::Equal && compare->op != CompareOp::NotDistinct)) {
    return true;
  }
  const size_t tested = condition.argument(0).literal() == nullptr ? 0 : 1;
  const Value* literal = condition.argument(1 - tested).literal();
  return literal == nullptr || literal->is_null() ||
         may_be_among(condition.argument(tested), {literal, 1});
}

}  // namespace trawl
