#include "postgres/bridge/quoting.h"

static const char* quoted(const char* text, char quote) {
  StringInfo out = makeStringInfo();
  appendStringInfoChar(out, quote);
  for (; *text != '\0'; ++text) {
    if (*text == quote) {
      appendStringInfoChar(out, quote);
    }
    appendStringInfoChar(out, *text);
  }
  appendStringInfoChar(out, quote);
  return out->data;
}

const char* quoted_text(const char* text) {
  return quoted(text, '\'');
}

const char* quoted_name(const char* name) {
  return quoted(name, '"');
}
