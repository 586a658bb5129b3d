#include "engine/unique_keys.h"

#include <algorithm>
#include <map>

#include "base/names.h"
#include "column/compare.h"
#include "column/hashing.h"
#include "exec/aggregate/group_table.h"
#include "expr/evaluator.h"

namespace trawl {
namespace {

class KeyCheck {
 public:
  KeyCheck(const TableColumns& table, std::vector<size_t> fields, const QueryContext& context)
      : table_(table), fields_(std::move(fields)), context_(context), hashes_(context.memory) {
    std::vector<Type> types;
    for (const size_t field : fields_) {
      types.push_back(table.schema.fields[field].type);
      request_.columns.push_back({static_cast<ColumnId>(field), field});
      request_.filters.push_back(make_is_not_null(reference_to(field)));
    }
    request_.output_count = fields_.size();
    seen_ = make_group_table(types, 0, context.memory);
  }

  void run(const MemoryTable& existing, const MemoryTable& added) {
    for_each_batch(added, [&](const Batch& keys) {
      require_new(keys);
      hash_rows(keys.columns, keys.size, hashes_.extend(keys.size));
      widen_range(keys.columns[0]);
    });
    if (hashes_.empty()) {
      return;
    }
    std::ranges::sort(hashes_);
    const Expr first = reference_to(fields_[0]);
    request_.filters.push_back(
        make_compare(CompareOp::GreaterEqual, first, make_literal(least_.value(0))));
    request_.filters.push_back(
        make_compare(CompareOp::LessEqual, first, make_literal(greatest_.value(0))));
    for_each_batch(existing, [&](const Batch& keys) {
      Array<uint64_t> hashes(keys.size);
      hash_rows(keys.columns, keys.size, hashes.data());
      for (Row row = 0; row < keys.size; ++row) {
        if (std::ranges::binary_search(hashes_, hashes[row])) {
          require_new(keys.slice(row, 1));
        }
      }
    });
  }

 private:
  Expr reference_to(size_t field) const {
    return make_column(static_cast<ColumnId>(field), table_.schema.fields[field].type);
  }

  void for_each_batch(const MemoryTable& rows,
                      const std::function<void(const Batch&)>& visit) const {
    const std::unique_ptr<BatchSource> source = rows.scan(request_, context_);
    for (const auto cursor = source->open_cursor(); cursor->next_morsel();) {
      while (const std::optional<Batch> batch = cursor->next_batch()) {
        context_.cancellation->check();
        visit(*batch);
      }
    }
  }

  void widen_range(const Vector& values) {
    for (size_t row = 0; row < values.size(); ++row) {
      if (least_.size() == 0 || compare_rows(values, row, least_, 0) < 0) {
        least_ = values.slice(row, 1);
      }
      if (greatest_.size() == 0 || compare_rows(values, row, greatest_, 0) > 0) {
        greatest_ = values.slice(row, 1);
      }
    }
  }

  void require_new(const Batch& keys) {
    const size_t known = seen_->size();
    Array<GroupId> groups(keys.size);
    seen_->find_or_add(keys, groups.data());
    std::vector<bool> is_met(seen_->size() - known);
    for (size_t row = 0; row < keys.size; ++row) {
      if (groups[row] < known || is_met[groups[row] - known]) {
        fail(keys, row);
      }
      is_met[groups[row] - known] = true;
    }
  }

  [[noreturn]] void fail(const Batch& keys, size_t row) const {
    std::string names;
    std::string values;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Expr text = make_cast(make_literal(keys.columns[i].value(row)), TypeId::Text);
      names += (i == 0 ? "" : ", ") + table_.schema.fields[fields_[i]].name;
      values += (i == 0 ? "" : ", ") + evaluate_constant(text, context_).as_string();
    }
    throw error(sqlstate::unique_violation, "table \"{}\" would have the key ({}) = ({}) twice",
                table_.table, names, values);
  }

  const TableColumns& table_;
  std::vector<size_t> fields_;
  const QueryContext& context_;
  ScanRequest request_;
  std::unique_ptr<GroupTable> seen_;
  // Of the added keys.
  Array<uint64_t> hashes_;
  // The bounds of their first column, as one row each.
  Vector least_;
  Vector greatest_;
};

}  // namespace

std::vector<size_t> find_key_columns(const syntax::KeyConstraint& key,
                                     std::span<const syntax::ColumnDefinition> columns) {
  std::vector<size_t> places;
  for (const syntax::Name& name : key.columns) {
    const size_t place = std::ranges::find_if(columns,
                                              [&](const syntax::ColumnDefinition& column) {
                                                return same_name(column.name.text, name.text);
                                              }) -
                         columns.begin();
    if (place == columns.size()) {
      throw error(sqlstate::undefined_column, "column \"{}\" named in a key does not exist",
                  name.text)
          .at(name.offset);
    }
    if (std::ranges::count(places, place) > 0) {
      throw error(sqlstate::duplicate_column, "column \"{}\" is twice in a key", name.text)
          .at(name.offset);
    }
    places.push_back(place);
  }
  return places;
}

void require_unique_keys(const TableColumns& table, const MemoryTable& existing,
                         const MemoryChunks& added, const QueryContext& context) {
  std::map<size_t, std::vector<size_t>> keys;
  for (size_t field = 0; field < table.rules.size(); ++field) {
    for (const size_t key : table.rules[field].keys) {
      keys[key].push_back(field);
    }
  }
  for (auto& [number, fields] : keys) {
    KeyCheck(table, std::move(fields), context).run(existing, MemoryTable("", table.schema, added));
  }
}

}  // namespace trawl
