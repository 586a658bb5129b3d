// Cuts an optimized plan into stages, from its leaves up. A node joins its input's stage if the
// rows that it must see together are in one task already; otherwise they are first sent there.

#pragma once

#include <functional>

#include "distribute/piece.h"

namespace trawl::cluster {

// The best that tasks can do with a table: Whole, Divided or Frame.
using ReadingOf = std::function<Reading(const TableSourcePtr&)>;

// The plan has no index access and no Take: those are chosen in each task. A stage comes after
// those that it reads.
std::vector<Stage> cut_plan(const Plan& plan, const ReadingOf& reading_of,
                            const ClusterOptions& options);

// In the files of their names. An input is spread, and none is tied.
Piece cut_aggregate(const Plan& plan, Piece input, StageList& stages);
Piece cut_join(const Plan& plan, Piece left, Piece right, StageList& stages);
Piece cut_nearest_join(const Plan& plan, Piece queries, Piece candidates, StageList& stages);

}  // namespace trawl::cluster
