// Draws a Preview. No cell or name can control a terminal or add markup to a page.

#include "trawl/preview.h"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <string_view>

namespace trawl {
namespace {

constexpr size_t widest_text_cell = 32;
constexpr size_t widest_html_cell = 200;
// The padding of a cell, and the line to its right.
constexpr size_t cell_frame = 3;

struct Shown {
  std::string text;
  size_t width = 0;
};

// Empty for a character that may be shown as it is.
std::string escape_for(UChar32 code) {
  if (code == '\n' || code == '\r' || code == '\t') {
    return code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
  }
  if (code < 0x20 || code == 0x7f) {
    return fmt::format("\\x{:02x}", code);
  }
  const bool breaks_or_reorders_line =
      code == 0x2028 || code == 0x2029 || u_hasBinaryProperty(code, UCHAR_BIDI_CONTROL) != 0;
  return u_charType(code) == U_CONTROL_CHAR || breaks_or_reorders_line
             ? fmt::format("\\u{:04x}", code)
             : "";
}

size_t cell_count(UChar32 code) {
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) {
    return 0;
  }
  const int32_t width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

Shown take_character(std::string_view& raw) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(raw.data());
  const auto available = static_cast<int32_t>(std::min<size_t>(raw.size(), U8_MAX_LENGTH));
  int32_t length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, available, code);
  const std::string escape = code < 0 ? fmt::format("\\x{:02x}", bytes[0]) : escape_for(code);
  const std::string_view character = raw.substr(0, code < 0 ? 1 : length);
  raw.remove_prefix(character.size());
  return escape.empty() ? Shown{std::string(character), cell_count(code)}
                        : Shown{escape, escape.size()};
}

// Ends in an ellipsis if it had to be shortened.
Shown show(std::string_view raw, size_t widest) {
  Shown shown;
  Shown shortened{"…", 1};
  // Marks that take no cell could go on for ever.
  for (size_t left = 4 * widest; !raw.empty(); --left) {
    const Shown next = take_character(raw);
    shown.text += next.text;
    shown.width += next.width;
    if (shown.width > widest || left == 0) {
      return shortened;
    }
    if (shown.width < widest) {
      shortened = {shown.text + "…", shown.width + 1};
    }
  }
  return shown;
}

std::string in_html(std::string_view raw) {
  std::string html;
  for (const char character : show(raw, widest_html_cell).text) {
    const bool is_markup = std::string_view("&<>\"'").find(character) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", int{character}) : std::string(1, character);
  }
  return html;
}

std::string count_rows(const Preview& preview) {
  return fmt::format("{}{} row{}", preview.has_more_rows ? "first " : "", preview.rows.size(),
                     preview.rows.size() == 1 ? "" : "s");
}

// The name, the type, and then the cells, all of one width.
struct TextColumn {
  std::vector<std::string> lines;
  size_t width = 0;
};

TextColumn lay_out(const Preview& preview, size_t index) {
  const ResultColumn& column = preview.columns[index];
  std::vector<Shown> cells{show(column.name, widest_text_cell),
                           show(column.type, widest_text_cell)};
  for (const auto& row : preview.rows) {
    const std::optional<std::string>& cell = row.at(index);
    cells.push_back(show(cell ? std::string_view(*cell) : "NULL", widest_text_cell));
  }
  TextColumn text{.width = std::ranges::max(cells, {}, &Shown::width).width};
  for (const Shown& cell : cells) {
    const std::string padding(text.width - cell.width, ' ');
    const bool is_to_the_right = column.is_number && text.lines.size() >= 2;
    text.lines.push_back(is_to_the_right ? padding + cell.text : cell.text + padding);
  }
  return text;
}

std::string draw_rule(const std::vector<TextColumn>& columns, std::string_view left,
                      std::string_view between, std::string_view right) {
  std::string rule;
  for (const TextColumn& column : columns) {
    rule += rule.empty() ? left : between;
    rule += fmt::format("{:─<{}}", "", column.width + 2);
  }
  return fmt::format("{}{}\n", rule, right);
}

}  // namespace

std::string Preview::to_text(size_t width) const {
  std::vector<TextColumn> shown;
  for (size_t used = 1; shown.size() < columns.size();) {
    TextColumn next = lay_out(*this, shown.size());
    used += next.width + cell_frame;
    if (used > width && !shown.empty()) {
      break;
    }
    shown.push_back(std::move(next));
  }
  if (shown.empty()) {
    return count_rows(*this);
  }
  std::string text = draw_rule(shown, "┌", "┬", "┐");
  for (size_t line = 0; line < shown[0].lines.size(); ++line) {
    text += line == 2 ? draw_rule(shown, "├", "┼", "┤") : "";
    for (const TextColumn& column : shown) {
      text += fmt::format("│ {} ", column.lines[line]);
    }
    text += "│\n";
  }
  text += draw_rule(shown, "└", "┴", "┘") + count_rows(*this);
  if (shown.size() < columns.size()) {
    text += fmt::format(", {} of {} columns", shown.size(), columns.size());
  }
  return text;
}

std::string Preview::to_html() const {
  // The classes keep Jupyter from reading text between dollar signs as mathematics.
  std::string html = "<table class=\"tex2jax_ignore mathjax_ignore\">\n<thead><tr>";
  for (const ResultColumn& column : columns) {
    html +=
        fmt::format("<th>{}<br><small>{}</small></th>", in_html(column.name), in_html(column.type));
  }
  html += "</tr></thead>\n<tbody>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<std::string>& cell = row.at(i);
      html += fmt::format("<td style=\"text-align: {}\">{}</td>",
                          columns[i].is_number ? "right" : "left",
                          cell ? in_html(*cell) : "<i>NULL</i>");
    }
    html += "</tr>\n";
  }
  return html + fmt::format("</tbody>\n</table>\n<p>{}</p>", count_rows(*this));
}

}  // namespace trawl
