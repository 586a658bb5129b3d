// Feeds arbitrary text to the parsers of query strings.

#include "base/utf8.h"
#include "checks.h"
#include "function/search/query_form.h"

namespace trawl::fuzz {
namespace {

// A query travels through SQL in its spelled form.
void require_round_trip(const QueryForm& form) {
  const std::string spelled = to_string(form);
  std::string again;
  require(accepts([&] { again = to_string(parse_query_form(spelled)); }) && again == spelled,
          "a query does not survive being spelled");
}

}  // namespace
}  // namespace trawl::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl;
  const std::string_view text = fuzz::as_text(data, size);
  if (!is_valid_utf8(text)) {  // no TEXT value is
    return -1;
  }
  fuzz::require_round_trip(parse_web_query(text));
  fuzz::accepts([&] { fuzz::require_round_trip(parse_lucene_query(text)); });
  fuzz::accepts([&] { fuzz::require_round_trip(parse_query_form(text)); });
  return 0;
}
