// Text and names as Trawl's SQL spells them. The server's own functions depend on its settings and
// its keywords.

#pragma once

#include "postgres/server.h"

const char* quoted_text(const char* text);
const char* quoted_name(const char* name);
