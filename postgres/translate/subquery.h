// Subqueries in expressions.

#pragma once

#include "postgres/translate/translator.h"

Fragment translate_subquery(Translator* translator, const SubLink* link);
