// Prints docs/functions.md, from the functions' own usages and descriptions.

#include <cstdio>
#include <string>

#include "function/aggregate_function.h"

namespace {

constexpr std::string_view introduction = R"(# Functions and operators

This page is generated from the code: `cmake --build <build folder> --target update_function_reference`.

Functions follow PostgreSQL, and give NULL for a NULL argument unless an entry says otherwise. Aggregates skip NULLs.
Comparisons, `CASE`, `COALESCE`, `NULLIF` and `IN` are described in [sql.md](sql.md).

## Numeric types

| Operands | Result |
| --- | --- |
| Two integers | The narrowest type that holds both. UBIGINT and a signed integer meet in DECIMAL(20,0). |
| Decimals, `+` and `-` | The larger scale, and one more whole digit |
| Decimals, `*` | The sum of the precisions and the sum of the scales |
| Decimals, `/` | DOUBLE |
| A float and a decimal, or an integer that it cannot hold | DOUBLE |

A DECIMAL has at most 38 digits. A sum, a product or a comparison that needs more is an error; nothing is rounded to fit.
Powers, logarithms and trigonometry work in DOUBLE.

## Casts and text forms

`CAST(x AS type)` and `x::type` raise an error for a value that does not convert, and `TRY_CAST` gives NULL, also for a whole list of which one element does not. Every type
converts to and from TEXT.

| Type | Written as | Also read |
| --- | --- | --- |
| BOOLEAN | `true` | `t`, `yes`, `on`, `1` and their opposites |
| Floats | `1.5`, `1e+20`, `NaN`, `-Infinity` | `inf` |
| Binary | `\x00ff` | `a\\b\001` |
| DATE | `2024-01-31`, `0044-03-15 BC`, `infinity` | `20240131`, `2024/1/31`, `Jan 31, 2024`, `31 January 2024` |
| TIMESTAMPTZ | `2024-01-31 12:30:05.25+01` | `2024-01-31T11:30Z`, `2024-01-31 12:30 Europe/Paris` |
| INTERVAL | `1 year 2 mons 3 days 04:05:06` | `90 minutes ago`, `1-2`, `P1Y2M3DT4H` |
| List | `[1, NULL]`, `[a, 'b,c']` | `{1,NULL}` |
| Struct | `{'a': 1, 'b': x}` | `(1,x)` |
| Map | `{a=1, b=2}` | |

A decimal rounds halves away from zero when it is cast, and a float cast to an integer rounds them to even. Structs convert by
field name if both have the same names, and otherwise by position. The hours, minutes and seconds of an interval reach 292 years.

Regular expressions have [RE2's syntax](https://github.com/google/re2/wiki/Syntax), with no back-references or look-around,
and PostgreSQL's `\m`, `\M` and `\y` for a word boundary. `regexp_matches` is a test, as in DuckDB, and returns no rows.
)";

std::string heading(std::string_view topic) {
  return "\n## " + std::string(topic) +
         "\n\n| Usage | Result | Other names |\n| --- | --- | --- |\n";
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <class Function>
std::string table_row(const Function& function) {
  std::string aliases;
  for (const std::string& alias : function.aliases) {
    aliases += (aliases.empty() ? "`" : ", `") + alias + "`";
  }
  std::string row = "|";
  for (const std::string& cell :
       {"`" + replace_all(function.usage, "; ", "`<br>`") + "`", function.description, aliases}) {
    row += " " + replace_all(cell, "|", "\\|") + " |";
  }
  return row + "\n";
}

}  // namespace

int main() {
  std::string page(introduction);
  std::string_view topic;
  for (const trawl::ScalarFunction& function : trawl::scalar_functions()) {
    page += function.topic == topic ? "" : heading(function.topic);
    page += table_row(function);
    topic = function.topic;
  }
  page += heading("Aggregates");
  for (const trawl::AggregateFunction& function : trawl::aggregate_functions()) {
    page += table_row(function);
  }
  return std::fputs(page.c_str(), stdout) < 0 ? 1 : 0;
}
