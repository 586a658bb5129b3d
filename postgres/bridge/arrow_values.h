// Trawl's results, in the Arrow layouts that it exports, as PostgreSQL's values.

#pragma once

#include "postgres/server.h"

#include "trawl/arrow_abi.h"

typedef struct ValueReader ValueReader;

// Where `type` is not the layout's own, values go through its input function. A struct, a map or a
// list that is not read as an array does so as JSON.
ValueReader* make_value_reader(const struct ArrowSchema* schema, Oid type, int32 typmod);
NullableDatum read_value(ValueReader* reader, const struct ArrowArray* array, int64 row);

// NULL for NULL.
char* read_as_text(const struct ArrowSchema* schema, const struct ArrowArray* array, int64 row);
