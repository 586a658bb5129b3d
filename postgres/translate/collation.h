// Trawl compares text by its UTF-8 bytes. These say when a collation does too.

#pragma once

#include "postgres/translate/translator.h"

// They decline a type that Trawl compares otherwise under the collation, or not at all.
void require_equality(Translator* translator, Oid type, Oid collation);
void require_order(Translator* translator, Oid type, Oid collation);

// Declines unless the collation knows the letter case of ASCII alone.
void require_ascii_case(Translator* translator, Oid collation);
// Declines unless the server counts characters as Trawl does.
void require_characters(Translator* translator);

// The direction and the place of NULLs, to follow a key of ORDER BY.
const char* sort_direction(Translator* translator, Node* key, Oid sort_operator, bool nulls_first);
