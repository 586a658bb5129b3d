#pragma once

#include "distribute/stage.h"

namespace trawl::cluster {

struct Sender {
  size_t stage = 0;
  size_t task = 0;
};

// A plan whose rows are the messages that carry those of `plan`, which is executable.
Plan as_messages(Plan plan, Routing routing, Sender sender, std::string temp_directory);

}  // namespace trawl::cluster
