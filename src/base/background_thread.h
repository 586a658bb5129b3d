#pragma once

#include <functional>

namespace trawl {

// Runs `work` on a detached thread that blocks all signals, which belong to the program that embeds
// Trawl. False if the system allows no more threads.
bool start_background_thread(std::function<void()> work) noexcept;

}  // namespace trawl
