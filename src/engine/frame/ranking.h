// The three ways in which a search ranks rows. Each adds its column and leaves the order due.

#pragma once

#include "engine/frame/step.h"

namespace trawl::frame {

inline constexpr const char* score_name = "_score";
inline constexpr const char* distance_name = "_distance";

// WHERE columns @@@ text ORDER BY score() DESC
void rank_by_text(Binding& binding, StepRows& rows, const TextArm& arm, TextMatch match);

// ORDER BY column <-> query, or by maxsim(column, query) DESC for a column of lists of vectors.
void rank_by_vector(Binding& binding, StepRows& rows, const Expr& column, const Expr& query,
                    std::optional<VectorMetric> metric, const DistanceRange& range);

// ORDER BY rrf(columns @@@ text, column <-> query) DESC, with the limit if there is one.
void rank_by_fusion(Binding& binding, StepRows& rows, const Search& search,
                    std::optional<VectorMetric> metric, const std::optional<plan::Limit>& limit);

// 1 for a vector, 2 for a list of them, and so on.
size_t list_depth(const Type& type);

}  // namespace trawl::frame
