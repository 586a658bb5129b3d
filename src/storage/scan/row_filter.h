#pragma once

#include <cstdint>
#include <string_view>

namespace trawl {

// When a scan decodes the columns that it needs only for the rows that pass its filters.
enum class RowFilter : uint8_t {
  Auto,  // as On, except while nearly all rows pass
  On,    // after the filters, for the survivors
  Off,   // before the filters, for every row
};

// As the setting spells it.
constexpr std::string_view name_of(RowFilter mode) {
  constexpr std::string_view names[] = {"auto", "on", "off"};
  return names[static_cast<uint8_t>(mode)];
}

}  // namespace trawl
