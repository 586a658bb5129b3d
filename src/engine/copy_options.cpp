#include "engine/copy_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"

namespace trawl {

const syntax::Option* CopyOptions::find(const std::string& name) {
  known_.push_back(name);
  const auto is_named = [&](const syntax::Option& option) { return option.name.text == name; };
  const auto found = std::find_if(options_.rbegin(), options_.rend(), is_named);
  return found == options_.rend() ? nullptr : &*found;
}

void CopyOptions::require_all_known(std::string_view format) const {
  for (const syntax::Option& option : options_) {
    const syntax::Name& name = option.name;
    if (std::ranges::find(known_, name.text) == known_.end()) {
      throw error(sqlstate::syntax_error, "{} has no option \"{}\"", format, name.text)
          .with_hint(suggest_name(name.text, known_))
          .at(name.offset);
    }
  }
}

}  // namespace trawl
