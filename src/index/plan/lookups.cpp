#include "index/plan/lookups.h"

#include <algorithm>

#include "expr/column_set.h"
#include "expr/rewrite.h"
#include "index/plan/text_calls.h"
#include "index/scalar/scalar_lookup.h"
#include "index/text/bm25_kind.h"

namespace trawl::indexing {
namespace {

class Negation final : public Lookup {
 public:
  explicit Negation(std::shared_ptr<Lookup> input) : input_(std::move(input)) {}

  RowBitmap rows(Truth truth) override { return input_->rows(opposite(truth)); }
  double estimated_rows(Truth truth) override { return input_->estimated_rows(opposite(truth)); }
  std::vector<const ColumnIndex*> indexes() const override { return input_->indexes(); }

 private:
  static Truth opposite(Truth truth) { return truth == Truth::True ? Truth::False : Truth::True; }

  std::shared_ptr<Lookup> input_;
};

// It has the `decisive` value where any input does, and the other where all do. That value is
// false for an AND and true for an OR.
class Junction final : public Lookup {
 public:
  Junction(Truth decisive, std::vector<std::shared_ptr<Lookup>> inputs, double table_rows)
      : decisive_(decisive), inputs_(std::move(inputs)), table_rows_(table_rows) {}

  RowBitmap rows(Truth truth) override {
    RowBitmap rows = inputs_.front()->rows(truth);
    for (const std::shared_ptr<Lookup>& input : std::span(inputs_).subspan(1)) {
      if (truth == decisive_) {
        rows |= input->rows(truth);
      } else if (!rows.empty()) {
        rows &= input->rows(truth);
      }
    }
    return rows;
  }

  double estimated_rows(Truth truth) override {
    double product = 1;
    for (const std::shared_ptr<Lookup>& input : inputs_) {
      const double share = std::min(input->estimated_rows(truth) / table_rows_, 1.0);
      product *= truth == decisive_ ? 1 - share : share;
    }
    return table_rows_ * (truth == decisive_ ? 1 - product : product);
  }

  std::vector<const ColumnIndex*> indexes() const override {
    std::vector<const ColumnIndex*> all;
    for (const std::shared_ptr<Lookup>& input : inputs_) {
      std::ranges::copy(input->indexes(), std::back_inserter(all));
    }
    return all;
  }

 private:
  Truth decisive_;
  std::vector<std::shared_ptr<Lookup>> inputs_;
  double table_rows_;
};

double table_rows(const TableIndexes& table, const QueryContext& context) {
  return std::max(static_cast<double>(table.row_end(context)), 1.0);
}

const ColumnIndex* index_of_text(const Expr& text, const TableIndexes& table) {
  const auto* column = text.as<expr::ColumnRef>();
  return column != nullptr ? find_text_index(table, static_cast<size_t>(column->id)) : nullptr;
}

}  // namespace

Expr field_reference(const TableSource& source, size_t field) {
  return make_column(static_cast<ColumnId>(field), source.schema().fields[field].type);
}

Expr as_condition(const Expr& filter, const plan::Scan& scan) {
  return rewrite_bottom_up(filter, [&](const Expr& part) {
    if (const auto* reference = part.as<expr::ColumnRef>()) {
      for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
        for (const auto& [column, field] : *columns) {
          if (column.id == reference->id) {
            return make_column(static_cast<ColumnId>(field), part.type());
          }
        }
      }
    }
    return part;
  });
}

const ColumnIndex* find_text_index(const TableIndexes& table, size_t field) {
  for (const auto& index : table.indexes()) {
    if (index->definition().field == field && index->definition().kind == &bm25_kind()) {
      return index.get();
    }
  }
  return nullptr;
}

std::shared_ptr<Lookup> Lookups::open(const Expr& condition) {
  if (is_text_predicate(condition)) {
    return search(condition);
  }
  if (std::shared_ptr<Lookup> scalar = open_scalar(condition)) {
    return scalar;
  }
  if (!condition.is<expr::And>() && !condition.is<expr::Or>() && !condition.is<expr::Not>()) {
    return nullptr;
  }
  std::vector<std::shared_ptr<Lookup>> inputs;
  for (const Expr& argument : condition.arguments()) {
    if (inputs.emplace_back(open(argument)) == nullptr) {
      return nullptr;
    }
  }
  if (condition.is<expr::Not>()) {
    return std::make_shared<Negation>(std::move(inputs.front()));
  }
  return std::make_shared<Junction>(condition.is<expr::Or>() ? Truth::True : Truth::False,
                                    std::move(inputs), table_rows(table_, context_));
}

std::shared_ptr<Lookup> Lookups::open_scalar(const Expr& condition) const {
  const ColumnSet columns = referenced_columns(condition);
  if (columns.size() != 1) {
    return nullptr;
  }
  const ColumnId column = *columns.begin();
  for (const auto& index : table_.indexes()) {
    if (index->definition().field == static_cast<size_t>(column)) {
      if (auto lookup = open_scalar_lookup(condition, column, *index, context_)) {
        return lookup;
      }
    }
  }
  return nullptr;
}

std::shared_ptr<TextSearch> Lookups::search(const Expr& predicate) {
  if (!is_text_predicate(predicate) || !has_fixed_query(predicate)) {
    return nullptr;
  }
  for (const auto& [known, search] : opened_) {
    if (known == predicate) {
      return search;
    }
  }
  std::vector<const ColumnIndex*> indexes;
  for (const Expr& text : texts_of(predicate)) {
    if (indexes.emplace_back(index_of_text(text, table_)) == nullptr) {
      return nullptr;
    }
  }
  const auto listed = std::ranges::find(searches_, predicate, &Search::predicate);
  const auto uncovered = listed != searches_.end() ? listed->uncovered : UncoveredRows::Search;
  opened_.emplace_back(predicate,
                       open_text_search(predicate, std::move(indexes), uncovered, context_));
  return opened_.back().second;
}

double Lookups::selectivity(Lookup& lookup) const {
  return std::min(lookup.estimated_rows(Truth::True) / table_rows(table_, context_), 1.0);
}

}  // namespace trawl::indexing
