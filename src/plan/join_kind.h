// What each kind of join does with the rows of each side. Rules and the executor ask here rather
// than list kinds of their own.

#pragma once

#include <optional>
#include <string_view>

#include "plan/nodes.h"

namespace trawl {

JoinSide opposite(JoinSide side);

// Whether the side's columns are in the output.
bool outputs_side(JoinKind kind, JoinSide side);

// Whether there is an output row for each matching pair. If not, the join outputs rows of one side,
// each at most once.
bool outputs_pairs(JoinKind kind);

// Whether a row of this side that matches nothing is output. If not, such rows may be dropped
// early.
bool preserves_unmatched(JoinKind kind, JoinSide side);

// Whether the side's columns are NULL beside an unmatched row of the other side.
bool pads_side(JoinKind kind, JoinSide side);

bool has_mark(JoinKind kind);

// Whether the kind uses Join::membership.
bool is_null_aware(JoinKind kind);

// The kind that gives the same rows when the inputs change places, if there is one.
std::optional<JoinKind> swap_sides(JoinKind kind);

// "Inner", "LeftSemi", "NullAwareAnti": the enumerator's name.
std::string_view to_string(JoinKind kind);
// "left" or "right".
std::string_view to_string(JoinSide side);

}  // namespace trawl
