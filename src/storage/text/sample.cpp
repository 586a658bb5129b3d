#include "storage/text/sample.h"

#include <map>

#include "base/scheduler.h"
#include "storage/text/chunk_reader.h"
#include "storage/text/text_scan.h"

namespace trawl::text {
namespace {

class Sampler {
 public:
  Sampler(const OpenedFile& file, size_t size, const TextOptions& options,
          const QueryContext& context)
      : file_(file),
        size_(size),
        options_(options),
        context_(context),
        reader_(file, options, context) {}

  // Observes one more chunk. False if there is no need for another. Thread-safe.
  bool advance() {
    Outcome outcome;
    size_t number = 0;
    try {
      const ChunkPtr chunk = claim(number);
      if (!chunk) {
        return false;
      }
      const std::unique_ptr<Records> records = parse_chunk(chunk, file_, options_, context_);
      records->observe(outcome.table);
      outcome.rows = records->size();
    } catch (const Error&) {
      outcome.failure = std::current_exception();
      is_done_ = true;
    }
    merge_in_order(number, std::move(outcome));
    return !is_done_;
  }

  Sample finish() && {
    if (merged_.failure) {
      std::rethrow_exception(merged_.failure);
    }
    const double scale = static_cast<double>(file_.identity.size) /
                         static_cast<double>(std::max<uint64_t>(reader_.bytes_read(), 1));
    return {std::move(merged_.table), static_cast<double>(merged_.rows) * scale};
  }

 private:
  struct Outcome {
    Evidence table;
    size_t rows = 0;
    // Held back, so that the error is that of the first bad line.
    std::exception_ptr failure;
  };

  ChunkPtr claim(size_t& number) {
    const std::scoped_lock lock(reader_mutex_);
    if (is_done_) {
      return nullptr;
    }
    number = claimed_++;
    try {
      ChunkPtr chunk = reader_.next();
      text_size_ += chunk->bytes.size();
      if (chunk->is_last || text_size_ >= size_) {
        is_done_ = true;
      }
      return chunk;
    } catch (...) {
      is_done_ = true;
      throw;
    }
  }

  void merge_in_order(size_t number, Outcome outcome) {
    const std::scoped_lock lock(merge_mutex_);
    waiting_.emplace(number, std::move(outcome));
    while (auto next = waiting_.extract(merged_count_)) {
      ++merged_count_;
      merged_.table.merge(std::move(next.mapped().table));
      merged_.rows += next.mapped().rows;
      merged_.failure = merged_.failure ? merged_.failure : next.mapped().failure;
    }
  }

  const OpenedFile& file_;
  size_t size_;
  const TextOptions& options_;
  const QueryContext& context_;
  std::atomic<bool> is_done_ = false;

  std::mutex reader_mutex_;
  ChunkReader reader_;
  size_t claimed_ = 0;
  size_t text_size_ = 0;

  std::mutex merge_mutex_;
  std::map<size_t, Outcome> waiting_;
  Outcome merged_;
  size_t merged_count_ = 0;
};

}  // namespace

Sample sample_file(const OpenedFile& file, size_t size, const TextOptions& options,
                   const QueryContext& context) {
  Sampler sampler(file, size, options, context);
  if (sampler.advance()) {
    parallel_for(context, context.threads, [&](size_t) {
      while (sampler.advance()) {
      }
    });
  }
  return std::move(sampler).finish();
}

}  // namespace trawl::text
