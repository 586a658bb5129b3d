// The process's standard streams: output, the terminal's width and a progress bar.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "trawl/result.h"

namespace trawl::shell {

// Writes to standard output at once. Throws if that fails, as on a full disk.
void print(std::string_view text);
// Writes a line to standard error.
void report(std::string_view line);

// Nothing if the file descriptor is not a terminal.
std::optional<size_t> terminal_width(int descriptor);

// Drawn on standard error if that is a terminal, once a statement has taken a while.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void update(const Progress& progress);
  void erase();

 private:
  bool is_drawn_ = false;
};

}  // namespace trawl::shell
