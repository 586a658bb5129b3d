#include "exec/unnest.h"

#include <algorithm>

#include "column/selection.h"
#include "exec/transform.h"

namespace trawl {
namespace {

enum class Ordinality : uint8_t { Omitted, Output };

ListEntry entry_at(const Vector& lists, size_t row) {
  return lists.is_null(row) ? ListEntry{} : lists.base().values<ListEntry>()[lists.base_row(row)];
}

// Input: the columns to repeat, then the lists.
class Unnest final : public OperatorState {
 public:
  Unnest(size_t repeated_columns, Ordinality ordinality, size_t batch_size)
      : repeated_columns_(repeated_columns), ordinality_(ordinality), batch_size_(batch_size) {}

  void push(Batch input) override {
    const auto first_list = input.columns.begin() + static_cast<ptrdiff_t>(repeated_columns_);
    lists_.assign(first_list, input.columns.end());
    input.columns.resize(repeated_columns_);
    input_ = std::move(input);
    row_ = 0;
  }

  std::optional<Batch> pull() override {
    advance();
    if (rows_.empty()) {
      return std::nullopt;
    }
    Batch output = input_.take(rows_);
    for (const Vector& lists : lists_) {
      output.columns.push_back(take_elements(lists));
    }
    if (ordinality_ == Ordinality::Output) {
      Vector& numbers = output.columns.emplace_back(Vector::allocate(TypeId::Int64, output.size));
      std::ranges::transform(indexes_, numbers.mutable_values<int64_t>(),
                             [](uint32_t index) { return int64_t{index} + 1; });
    }
    return output;
  }

 private:
  // Finds the input row and the list index of each row of the next batch.
  void advance() {
    rows_.clear();
    indexes_.clear();
    while (row_ < input_.size && rows_.size() < batch_size_) {
      uint32_t longest = 0;
      for (const Vector& lists : lists_) {
        longest = std::max(longest, entry_at(lists, row_).length);
      }
      for (; index_ < longest && rows_.size() < batch_size_; ++index_) {
        rows_.push_back(row_);
        indexes_.push_back(index_);
      }
      if (index_ == longest) {
        ++row_;
        index_ = 0;
      }
    }
  }

  Vector take_elements(const Vector& lists) const {
    const size_t size = rows_.size();
    Array<Row> elements(size);
    Array<uint8_t> present(size);
    size_t present_count = 0;
    for (size_t i = 0; i < size; ++i) {
      const ListEntry entry = entry_at(lists, rows_[i]);
      present[i] = indexes_[i] < entry.length ? 1 : 0;
      elements[i] = present[i] != 0 ? entry.offset + indexes_[i] : 0;
      present_count += present[i];
    }
    if (present_count == 0) {
      return Vector::nulls(lists.type().element(), size);
    }
    Vector taken = lists.base().child().take(elements);
    if (present_count < size) {
      intersect_masks(taken.mutable_validity(), present.data(), size);
    }
    return taken;
  }

  size_t repeated_columns_;
  Ordinality ordinality_;
  size_t batch_size_;
  Batch input_;
  std::vector<Vector> lists_;
  Row row_ = 0;
  uint32_t index_ = 0;
  Array<Row> rows_;
  Array<uint32_t> indexes_;
};

}  // namespace

Stream lower_unnest(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Unnest& unnest = *plan.as<plan::Unnest>();
  const std::vector<Column> repeated = demanded_columns(plan.input(), demand);
  std::vector<Expr> values = references_to(repeated);
  std::vector<ColumnId> layout = ids_of(repeated);
  for (const auto& [column, list] : unnest.lists) {
    values.push_back(list);
    layout.push_back(column.id);
  }
  if (unnest.ordinality) {
    layout.push_back(unnest.ordinality->id);
  }

  Stream stream = lowering.lower_values(plan.input(), std::move(values), demand.filters);
  stream.add_operator(make_operator<Unnest>(
      repeated.size(), unnest.ordinality ? Ordinality::Output : Ordinality::Omitted,
      lowering.context().batch_size));
  stream.layout = std::move(layout);
  return stream;
}

}  // namespace trawl
