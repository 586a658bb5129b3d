// Feeds arbitrary text to the SQL parser, and to what reads scripts before it.

#include "checks.h"
#include "sql/parser.h"
#include "sql/script.h"
#include "sql/secrets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl;
  const std::string_view script = fuzz::as_text(data, size);
  syntax::is_complete_script(script);
  fuzz::require(syntax::mask_secrets(script).size() == size, "masking moves an error's offset");
  const std::vector<std::string_view> statements = syntax::split_script(script);
  if (fuzz::accepts([&] { parse_statement(script); })) {
    fuzz::require(statements.size() == 1, "a script is split inside a statement");
    fuzz::require(fuzz::accepts([&] { parse_statement(statements[0]); }),
                  "splitting damages a statement");
  }
  return 0;
}
