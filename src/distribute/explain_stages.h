#pragma once

#include <span>
#include <string>

#include "distribute/stage.h"

namespace trawl::cluster {

// For each stage: its tasks, where its rows go, its notes and its plan.
std::string explain_stages(std::span<const Stage> stages);

}  // namespace trawl::cluster
