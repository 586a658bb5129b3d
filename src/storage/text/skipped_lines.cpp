#include "storage/text/skipped_lines.h"

namespace trawl::text {
namespace {

constexpr size_t max_listed = 20;

}  // namespace

void SkippedLines::add(size_t file, const Chunk& chunk, std::span<const Flaw> flaws) {
  const std::scoped_lock lock(mutex_);
  count_ += flaws.size();
  for (const Flaw& flaw : flaws.first(std::min(flaws.size(), max_listed))) {
    const uint64_t line = chunk.line_at(flaw.offset);
    first_[{file, line}] = error_at_line(chunk.path, line, flaw.state, flaw.cause).message();
    if (first_.size() > max_listed) {
      first_.erase(std::prev(first_.end()));
    }
  }
}

uint64_t SkippedLines::count() const {
  const std::scoped_lock lock(mutex_);
  return count_;
}

std::string SkippedLines::describe() const {
  const std::scoped_lock lock(mutex_);
  std::string text = fmt::format("skipped {} line{}:", count_, count_ == 1 ? "" : "s");
  for (const auto& [place, message] : first_) {
    text += "\n  " + message;
  }
  if (count_ > first_.size()) {
    text += fmt::format("\n  and {} more", count_ - first_.size());
  }
  return text;
}

}  // namespace trawl::text
