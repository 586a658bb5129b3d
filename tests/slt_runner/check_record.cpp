#include "slt_runner/check_record.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace trawl::slt {
namespace {

using Row = std::vector<std::string>;
using Failure = std::optional<std::string>;

struct Outcome {
  size_t column_count;
  std::optional<uint64_t> rows_affected;
  std::vector<Row> rows;
};

std::string read_cell(const ArrowArray& column, int64_t row) {
  row += column.offset;
  const auto* validity = static_cast<const uint8_t*>(column.buffers[0]);
  if (validity != nullptr && (validity[row / 8] >> (row % 8) & 1) == 0) {
    return "NULL";
  }
  const auto* offsets = static_cast<const int32_t*>(column.buffers[1]);
  const auto* bytes = static_cast<const char*>(column.buffers[2]);
  std::string cell;
  for (int32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
    cell += bytes[i] == '\n' ? "\\n" : bytes[i] == '\t' ? "\\t" : std::string(1, bytes[i]);
  }
  return cell.empty() ? "(empty)" : cell;
}

Outcome run(Connection& connection, const std::string& sql) {
  Result result = connection.execute(sql, {}, {.format = ResultFormat::Text});
  Outcome outcome{result.columns().size(), result.rows_affected(), {}};
  for (ArrowArray batch; result.next(&batch); batch.release(&batch)) {
    for (int64_t row = 0; row < batch.length; ++row) {
      Row& cells = outcome.rows.emplace_back();
      for (int64_t column = 0; column < batch.n_children; ++column) {
        cells.push_back(read_cell(*batch.children[column], row));
      }
    }
  }
  return outcome;
}

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) {
    joined += (i == 0 ? "" : separator) + parts[i];
  }
  return joined;
}

Row split_at_tabs(const std::string& line) {
  Row cells(1);
  for (const char c : line) {
    if (c == '\t') {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

bool nearly_equal(const std::string& left, const std::string& right) {
  char* left_end = nullptr;
  char* right_end = nullptr;
  const double x = std::strtod(left.c_str(), &left_end);
  const double y = std::strtod(right.c_str(), &right_end);
  return *left_end == '\0' && *right_end == '\0' && std::isfinite(x) && std::isfinite(y) &&
         std::abs(x - y) <= 1e-9 * std::max(std::abs(x), std::abs(y));
}

bool row_matches(const Row& row, const std::string& line, const std::string& types) {
  const bool has_tabs = line.find('\t') != std::string::npos;
  const Row expected = has_tabs ? split_at_tabs(line) : split_words(line);
  size_t next = 0;
  for (size_t column = 0; column < row.size(); ++column) {
    const bool is_real = column < types.size() && types[column] == 'R';
    for (const std::string& part : has_tabs ? Row{row[column]} : split_words(row[column])) {
      if (next == expected.size() ||
          (part != expected[next] && !(is_real && nearly_equal(part, expected[next])))) {
        return false;
      }
      ++next;
    }
  }
  return next == expected.size();
}

bool matches_in_order(const std::vector<Row>& rows, const ExpectRows& expected) {
  return std::ranges::equal(rows, expected.lines, [&](const Row& row, const std::string& line) {
    return row_matches(row, line, expected.types);
  });
}

bool matches_in_any_order(std::vector<Row> rows, std::vector<std::string> lines,
                          const std::string& types) {
  // With both sides sorted, a row's line is nearly always the first that is left.
  std::ranges::sort(rows);
  std::ranges::sort(lines);
  for (const Row& row : rows) {
    const auto line = std::ranges::find_if(
        lines, [&](const std::string& candidate) { return row_matches(row, candidate, types); });
    if (line == lines.end()) {
      return false;
    }
    lines.erase(line);
  }
  return lines.empty();
}

std::vector<Row> one_value_per_row(const std::vector<Row>& rows) {
  std::vector<Row> values;
  for (const Row& row : rows) {
    for (const std::string& cell : row) {
      values.push_back({cell});
    }
  }
  return values;
}

std::string to_text(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    text += join(row, "\t") + "\n";
  }
  return text;
}

bool contains(const std::string& text, const std::vector<std::string>& lines) {
  size_t position = 0;
  for (const std::string& line : lines) {
    if (line.starts_with('!')) {
      if (text.find(line.substr(1)) != std::string::npos) {
        return false;
      }
    } else if ((position = text.find(line, position)) == std::string::npos) {
      return false;
    } else {
      position += line.size();
    }
  }
  return true;
}

bool matches(const std::vector<Row>& rows, const ExpectRows& expected) {
  switch (expected.comparison) {
    case Comparison::InOrder:
      return matches_in_order(rows, expected);
    case Comparison::RowSort:
      return matches_in_any_order(rows, expected.lines, expected.types);
    case Comparison::ValueSort:
      return matches_in_any_order(one_value_per_row(rows), expected.lines, "");
    case Comparison::Contains:
      return contains(to_text(rows), expected.lines);
  }
  std::abort();
}

Failure compare(const Outcome& /*outcome*/, const ExpectSuccess& /*expected*/) {
  return std::nullopt;
}

Failure compare(const Outcome& outcome, const ExpectCount& expected) {
  const uint64_t count = outcome.rows_affected.value_or(outcome.rows.size());
  if (count == expected.rows) {
    return std::nullopt;
  }
  return "expected " + std::to_string(expected.rows) + " rows, got " + std::to_string(count);
}

Failure compare(const Outcome& /*outcome*/, const ExpectError& expected) {
  return "expected error " + expected.sqlstate + ", but the statement succeeded";
}

Failure compare(const Outcome& outcome, const ExpectRows& expected) {
  if (!expected.types.empty() && expected.types.size() != outcome.column_count) {
    return "expected " + std::to_string(expected.types.size()) + " columns, got " +
           std::to_string(outcome.column_count);
  }
  if (matches(outcome.rows, expected)) {
    return std::nullopt;
  }
  constexpr size_t shown_bytes = 4000;
  return "expected:\n" + join(expected.lines, "\n").substr(0, shown_bytes) + "\ngot:\n" +
         to_text(outcome.rows).substr(0, shown_bytes);
}

Failure compare_error(const Error& error, const Expectation& expectation) {
  const std::string report = error.what();
  const auto* expected = std::get_if<ExpectError>(&expectation);
  if (expected == nullptr) {
    return "unexpected error " + error.sqlstate() + ": " + report;
  }
  if (error.sqlstate() == expected->sqlstate && report.find(expected->text) != std::string::npos) {
    return std::nullopt;
  }
  return "expected error " + expected->sqlstate + " " + expected->text + "\ngot error " +
         error.sqlstate() + " " + report;
}

}  // namespace

std::optional<std::string> check_record(Connection& connection, const Record& record) {
  try {
    const Outcome outcome = run(connection, record.sql);
    return std::visit([&](const auto& expected) { return compare(outcome, expected); },
                      record.expectation);
  } catch (const Error& error) {
    return compare_error(error, record.expectation);
  }
}

}  // namespace trawl::slt
