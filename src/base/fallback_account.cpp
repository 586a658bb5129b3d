#include "base/fallback_account.h"

#include <utility>

namespace trawl {
namespace {

// Above a batch of the widest fixed-size values, and below a full block of an Arena.
constexpr size_t least_charged_size = size_t{128} << 10U;

thread_local const AccountPtr* current = nullptr;

}  // namespace

FallbackAccount::FallbackAccount(const AccountPtr& account)
    : outer_(std::exchange(current, &account)) {}

FallbackAccount::~FallbackAccount() {
  current = outer_;
}

AccountPtr FallbackAccount::for_buffer(size_t size) {
  return size >= least_charged_size && current != nullptr ? *current : nullptr;
}

}  // namespace trawl
