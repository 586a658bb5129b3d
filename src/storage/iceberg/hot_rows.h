// Finds the decoded column chunks of a snapshot by row address, so that fetching a few hits from
// them opens no file and reads no manifest. The file cache owns the chunks, and may evict them.

#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/file_stamp.h"
#include "storage/parquet/file_set.h"

namespace trawl::iceberg {

// Fields are those of the snapshot's source, and addresses ascend. Thread-safe.
class HotRows {
 public:
  // Empty unless every value is in a known chunk of a file that has not changed since.
  std::optional<Batch> fetch(std::span<const size_t> fields, std::span<const int64_t> addresses,
                             const QueryContext& context) const;

  // Takes note of the chunks that are kept of these rows. `set` has their files, with `fields` as
  // its columns.
  void learn(const pq::FileSet& set, std::span<const size_t> fields,
             std::span<const int64_t> addresses);

 private:
  struct File {
    std::string path;
    local::FileStamp stamp;
    // The start of the last statement that found it unchanged, which need not look again.
    mutable std::atomic<int64_t> checked_for = -1;

    bool is_unchanged(const QueryContext& context) const;
  };
  struct Chunk {
    int64_t first_row = 0;
    std::shared_ptr<const File> file;
    std::weak_ptr<const Vector> values;
  };
  // Some consecutive addresses of a fetch, and the chunk that has them.
  struct Run {
    size_t end = 0;
    int64_t first_row = 0;
    std::shared_ptr<const File> file;
    std::shared_ptr<const Vector> values;
  };

  bool find_runs(size_t field, std::span<const int64_t> addresses, std::vector<Run>& runs) const;
  static Vector gather(std::span<const Run> runs, std::span<const int64_t> addresses,
                       const QueryContext& context);
  std::shared_ptr<const File> find_file(const pq::TableFile& file);
  void learn_file(const pq::FileSet& set, const pq::TableFile& file, std::span<const size_t> fields,
                  std::span<const int64_t> addresses);

  mutable std::mutex mutex_;
  // By the address of their first row.
  std::map<int64_t, std::shared_ptr<const File>> files_;
  // By the field, and the address after their last row.
  std::map<std::pair<size_t, int64_t>, Chunk> chunks_;
};

// Whether one of the ascending addresses is among the `count` from `first` on.
bool any_within(std::span<const int64_t> addresses, int64_t first, int64_t count);

}  // namespace trawl::iceberg
