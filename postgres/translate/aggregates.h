// The allow-list of aggregates and window functions.

#pragma once

#include "postgres/translate/translator.h"

Fragment translate_aggregate(Translator* translator, const Aggref* call);
Fragment translate_window_call(Translator* translator, const WindowFunc* call);
Fragment translate_grouping(Translator* translator, const GroupingFunc* call);
