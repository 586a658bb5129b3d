#include "function/float_list.h"

#include <charconv>

#include "function/text_scanner.h"

namespace trawl {
namespace {

bool remove_brackets(std::string_view& text) {
  for (const std::string_view pair : {"[]", "{}", "()"}) {
    if (text.starts_with(pair[0]) && text.ends_with(pair[1])) {
      text = trim_spaces(text.substr(1, text.size() - 2));
      return true;
    }
  }
  return false;
}

template <class T>
bool read_number(TextScanner& scanner, T& number) {
  constexpr std::string_view wrapper = "np.float";
  const bool is_wrapped = scanner.rest().starts_with(wrapper);
  if (is_wrapped) {
    scanner.take(wrapper.size());
    if (scanner.take_digits().empty() || !scanner.accept('(')) {
      return false;
    }
  }
  const std::string_view rest = scanner.rest();
  const auto [end, status] = std::from_chars(rest.begin(), rest.end(), number);
  scanner.take(end - rest.begin());
  return status == std::errc() && (!is_wrapped || scanner.accept(')'));
}

}  // namespace

template <class T>
bool read_float_list(std::string_view text, Brackets brackets, std::vector<T>& numbers) {
  numbers.clear();
  if (!remove_brackets(text) && brackets == Brackets::Required) {
    return false;
  }
  const bool has_commas = text.find(',') != std::string_view::npos;
  TextScanner scanner(text);
  while (read_number(scanner, numbers.emplace_back())) {
    const bool has_space = is_space(scanner.peek());
    scanner.skip_spaces();
    if (scanner.at_end()) {
      return true;
    }
    if (has_commas ? !scanner.accept(',') : !has_space) {
      return false;
    }
    scanner.skip_spaces();
  }
  return false;
}

template bool read_float_list(std::string_view, Brackets, std::vector<float>&);
template bool read_float_list(std::string_view, Brackets, std::vector<double>&);

}  // namespace trawl
