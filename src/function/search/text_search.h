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

#include <vector>

#include "function/aggregate_function.h"
#include "function/scalar_function.h"

namespace trawl {

void add_text_search_functions(std::vector<ScalarFunction>& functions);
void add_text_search_aggregates(std::vector<AggregateFunction>& functions);

}  // namespace trawl
