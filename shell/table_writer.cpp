// Aligned tables: in a box for people, and in GitHub's Markdown.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "shell/display_text.h"
#include "shell/output_format.h"

namespace trawl::shell {
namespace {

// Columns are as wide as the rows seen so far, and rows are held back this long. So memory is
// bounded, and a column widens midway only in a very long table.
constexpr size_t rows_per_page = 10'000;
constexpr size_t narrowest_cut_column = 8;

// Collects rows as text that is safe to show, and lays them out a page at a time.
class AlignedWriter : public RowWriter {
 public:
  void write(std::span<const Cell> row, std::string& out) override {
    if (++row_count_ > limits_.rows) {
      return;
    }
    for (size_t i = 0; i < row.size(); ++i) {
      page_.push_back(render(row[i].value_or("NULL")));
      widths_[i] = std::max(widths_[i], page_.back().width);
    }
    if (row_count_ % rows_per_page == 0) {
      write_page(out);
    }
  }

  void finish(std::string& out) override { write_page(out); }

 protected:
  AlignedWriter(const Columns& columns, std::string_view bar, TableLimits limits)
      : columns_(columns), bar_(bar), limits_(limits), widths_(columns.size(), 1) {}

  virtual DisplayText render(std::string_view text) const = 0;
  virtual void write_header(std::span<const DisplayText> names, std::string& out) const = 0;

  void write_line(std::span<const DisplayText> cells, std::string& out) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      const DisplayText cell = cells[i].cut_to(widths_[i]);
      const size_t padding = widths_[i] - cell.width;
      const size_t before = columns_[i].is_number ? padding : 0;
      out.append(bar_).append(1 + before, ' ').append(cell.text).append(1 + padding - before, ' ');
    }
    out.append(bar_).append("\n");
  }

  const Columns& columns() const { return columns_; }
  const std::vector<size_t>& widths() const { return widths_; }
  size_t row_count() const { return row_count_; }
  size_t rows_shown() const { return std::min(row_count_, limits_.rows); }

 private:
  void write_page(std::string& out) {
    std::vector<DisplayText> names;
    for (size_t i = 0; i < columns_.size(); ++i) {
      names.push_back(render(columns_[i].name));
      widths_[i] = std::max(widths_[i], names[i].width);
    }
    narrow_to_fit();
    if (!std::exchange(has_header_, true)) {
      write_header(names, out);
    }
    for (size_t first = 0; first < page_.size(); first += columns_.size()) {
      write_line(std::span(page_).subspan(first, columns_.size()), out);
    }
    page_.clear();
  }

  // Takes from the widest text columns. A number is never cut, since it would read as another.
  void narrow_to_fit() {
    for (size_t i = 0; i < widths_.size(); ++i) {
      widths_[i] = columns_[i].is_number ? widths_[i] : std::min(widths_[i], limits_.width);
    }
    const size_t frame = 3 * widths_.size() + 1;
    for (size_t total = std::reduce(widths_.begin(), widths_.end(), frame); total > limits_.width;
         --total) {
      size_t* widest = nullptr;
      for (size_t i = 0; i < widths_.size(); ++i) {
        if (!columns_[i].is_number && widths_[i] > (widest ? *widest : narrowest_cut_column)) {
          widest = &widths_[i];
        }
      }
      if (!widest) {
        return;
      }
      --*widest;
    }
  }

  Columns columns_;
  std::string_view bar_;
  TableLimits limits_;
  std::vector<size_t> widths_;
  std::vector<DisplayText> page_;  // row after row
  size_t row_count_ = 0;
  bool has_header_ = false;
};

class BoxWriter final : public AlignedWriter {
 public:
  BoxWriter(const Columns& columns, TableLimits limits) : AlignedWriter(columns, "│", limits) {}

  void finish(std::string& out) override {
    AlignedWriter::finish(out);
    write_rule("└", "┴", "┘", out);
    out += fmt::format("{} row{}", row_count(), row_count() == 1 ? "" : "s");
    if (rows_shown() < row_count()) {
      out += fmt::format(" ({} shown; see .maxrows)", rows_shown());
    }
    out += '\n';
  }

 private:
  DisplayText render(std::string_view text) const override { return DisplayText::of(text); }

  void write_header(std::span<const DisplayText> names, std::string& out) const override {
    write_rule("┌", "┬", "┐", out);
    write_line(names, out);
    write_rule("├", "┼", "┤", out);
  }

  void write_rule(std::string_view left, std::string_view between, std::string_view right,
                  std::string& out) const {
    for (size_t i = 0; i < widths().size(); ++i) {
      out += fmt::format("{}{:─<{}}", i == 0 ? left : between, "", widths()[i] + 2);
    }
    out.append(right).append("\n");
  }
};

class MarkdownWriter final : public AlignedWriter {
 public:
  explicit MarkdownWriter(const Columns& columns) : AlignedWriter(columns, "|", {}) {}

 private:
  // Keeps a value inside its cell, and from being read as HTML.
  DisplayText render(std::string_view text) const override {
    std::string escaped;
    for (const char c : text) {
      if (c == '\n') {
        escaped += "<br>";
      } else if (c == '|' || c == '\\' || c == '<') {
        escaped += {'\\', c};
      } else {
        escaped += c;
      }
    }
    return DisplayText::of(escaped);
  }

  void write_header(std::span<const DisplayText> names, std::string& out) const override {
    write_line(names, out);
    for (size_t i = 0; i < widths().size(); ++i) {
      out.append("|").append(widths()[i] + 1, '-').append(columns()[i].is_number ? ":" : "-");
    }
    out += "|\n";
  }
};

}  // namespace

std::unique_ptr<RowWriter> make_table_writer(const Columns& columns, TableLimits limits) {
  return std::make_unique<BoxWriter>(columns, limits);
}

std::unique_ptr<RowWriter> make_markdown_writer(const Columns& columns) {
  return std::make_unique<MarkdownWriter>(columns);
}

}  // namespace trawl::shell
