#include "function/aggregate/aggregate_library.h"

namespace trawl {

void AggregateLibrary::add(const Manual& manual, Resolver resolve,
                           AccumulatorFactory make_accumulator) {
  const std::vector<std::string> names = split_names(manual.names);
  functions_.push_back({.name = names.front(),
                        .usage = std::string(manual.usage),
                        .description = std::string(manual.description),
                        .resolve = std::move(resolve),
                        .make_accumulator = std::move(make_accumulator),
                        .aliases = std::vector(names.begin() + 1, names.end())});
}

void GroupwiseAccumulator::update_one(GroupId group, Vectors arguments, size_t size) {
  Array<GroupId> groups;
  groups.assign(size, group);
  update(groups, arguments);
}

}  // namespace trawl
