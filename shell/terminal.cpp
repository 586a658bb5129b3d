#include "shell/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "trawl/error.h"

namespace trawl::shell {
namespace {

constexpr double seconds_before_progress = 0.5;
constexpr size_t bar_cells = 30;
constexpr size_t assumed_width = 80;
constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("58030", fmt::format("could not write the output: {}", std::strerror(errno)));
  }
}

void report(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fputc('\n', stderr);
}

std::optional<size_t> terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return size.ws_col > 0 ? size.ws_col : assumed_width;
}

void ProgressBar::update(const Progress& progress) {
  if (progress.elapsed_seconds < seconds_before_progress || !isatty(STDERR_FILENO)) {
    return;
  }
  std::string bar = "running";
  if (progress.fraction_done) {
    const double fraction = std::clamp(*progress.fraction_done, 0.0, 1.0);
    const auto filled = static_cast<size_t>(fraction * bar_cells);
    bar = fmt::format("{:3}% {:█<{}}{:░<{}}", static_cast<int>(fraction * 100), "", filled, "",
                      bar_cells - filled);
  }
  std::fprintf(stderr, "%s%s %.1f s", erase_line, bar.c_str(), progress.elapsed_seconds);
  is_drawn_ = true;
}

void ProgressBar::erase() {
  if (is_drawn_) {
    std::fputs(erase_line, stderr);
    is_drawn_ = false;
  }
}

}  // namespace trawl::shell
