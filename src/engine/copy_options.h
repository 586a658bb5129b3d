// The options of a COPY. Those that nobody has asked for are an error in the end.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sql/statement.h"
#include "trawl/error.h"

namespace trawl {

class CopyOptions {
 public:
  // The statement outlives them.
  explicit CopyOptions(const syntax::CopyTo& statement) : options_(statement.options) {}

  // The last of this name, or null.
  const syntax::Option* find(const std::string& name);

  // Sets `target` if the option is given.
  template <class T, class Parse = std::identity>
  void read(const std::string& name, T& target, const Parse& parse = {}) {
    if (const syntax::Option* option = find(name)) {
      try {
        target = parse(option->value);
      } catch (const Error& cause) {
        throw cause.at(option->name.offset);
      }
    }
  }

  void require_all_known(std::string_view format) const;

 private:
  const std::vector<syntax::Option>& options_;
  std::vector<std::string> known_;
};

}  // namespace trawl
