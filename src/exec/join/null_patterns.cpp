#include "exec/join/null_patterns.h"

#include <algorithm>
#include <bit>

#include "column/selection.h"

namespace trawl::join {
namespace {

// Moves the rows that are NULL by `validity` out of each part, into a new one with `bit` set.
void split_parts(std::vector<PatternRows>& parts, const uint8_t* validity, NullPattern bit,
                 const AccountPtr& account) {
  std::vector<PatternRows> result;
  for (PatternRows& part : parts) {
    const RowSet rows = part.rows();
    Array<Row> valid(rows.size(), account);
    Array<Row> nulls(account);
    size_t valid_count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (validity[rows[i]] != 0) {
        valid[valid_count++] = rows[i];
      } else {
        nulls.push_back(rows[i]);
      }
    }
    if (nulls.empty()) {
      result.push_back(std::move(part));
      continue;
    }
    result.emplace_back(part.pattern() | bit, std::move(nulls));
    if (valid_count > 0) {
      valid.resize(valid_count);
      result.emplace_back(part.pattern(), std::move(valid));
    }
  }
  parts = std::move(result);
}

}  // namespace

std::vector<PatternRows> split_by_null_pattern(std::span<const Vector> operands,
                                               const Vector* eligible, size_t size,
                                               const AccountPtr& account) {
  std::vector<PatternRows> parts;
  if (eligible == nullptr) {
    parts.emplace_back(size);
  } else {
    Array<Row> rows(size, account);
    rows.resize(select_true(*eligible, rows.data()));
    parts.emplace_back(0, std::move(rows));
  }
  if (parts.front().rows().size() == 0) {
    return {};
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].may_have_nulls()) {
      Array<uint8_t> validity(size, account);
      read_validity(operands[i], validity.data());
      split_parts(parts, validity.data(), NullPattern{1} << i, account);
    }
  }
  std::ranges::sort(parts, std::greater(),
                    [](const PatternRows& part) { return std::popcount(part.pattern()); });
  return parts;
}

}  // namespace trawl::join
