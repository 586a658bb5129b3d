// The join operator: every kind, with either build side, by hashing, sorting or nested loops.
//
// Finding matches is kept apart from what a kind does with them:
//
//   JoinLayout     turns the plan's conditions into comparisons of plain columns
//   JoinTable      holds the build rows, and the searches that together cover all matches: one for
//                  each branch of an OR, times one for each pattern of NULLs under NOT IN
//   Search         gives each probe row a range of candidates, from a KeyIndex (equalities) and
//                  SortedGroups (inequalities); with neither, the range is all rows
//   Matcher        walks those ranges and tests what is left of the conditions
//   pair_probe     outputs the matching pairs, for inner, outer and single joins
//   verdict_probe  only asks whether a row has a match, for semi, anti and mark joins

#pragma once

#include "exec/lowering.h"

namespace trawl {

Stream lower_join(const Plan& plan, const Demand& demand, Lowering& lowering);

}  // namespace trawl
