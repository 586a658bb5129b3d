#include "base/reclaimer.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace trawl {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const Reclaimer*> reclaimers;
};

// Never destroyed, since a database may outlive static objects.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

Reclaimer::Reclaimer(const MemoryAccount& account, std::function<bool(size_t)> give_up)
    : account_(account), give_up_(std::move(give_up)) {
  const std::scoped_lock lock(registry().mutex);
  registry().reclaimers.push_back(this);
}

Reclaimer::~Reclaimer() {
  const std::scoped_lock lock(registry().mutex);
  std::erase(registry().reclaimers, this);
}

bool Reclaimer::reclaim(const MemoryAccount& account, size_t bytes) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().reclaimers, [&](const Reclaimer* reclaimer) {
    return &reclaimer->account_ == &account && reclaimer->give_up_(bytes);
  });
}

}  // namespace trawl
