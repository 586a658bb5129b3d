// Calls of the extension's own functions and operators.

#pragma once

#include "postgres/translate/translator.h"

Fragment translate_search_call(Translator* translator, Node* call);
