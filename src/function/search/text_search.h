// Text search with no index, as ordinary functions.
//
//   "@@@"(column.., query)      whether the columns have any of the query's words
//   "&&&"(column.., query)      whether they have all of them
//   bm25_statistics(column, query)
//       an aggregate: the BIGINT list [documents, words in them, documents with each query word..],
//       over the rows where the column is not NULL. A group has one query.
//   bm25(column, statistics, .., query)
//       the sum over the query's words of their best score in any column
//
// The binder builds score() from the last two.

#pragma once

#include "function/aggregate/aggregate_library.h"
#include "function/library.h"

namespace trawl {

void add_text_search(Library& library);
void add_text_statistics(AggregateLibrary& library);

}  // namespace trawl
