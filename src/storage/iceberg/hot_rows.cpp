#include "storage/iceberg/hot_rows.h"

#include <algorithm>
#include <cstring>

#include "column/vector_builder.h"
#include "storage/file_system.h"
#include "storage/local_files.h"
#include "storage/parquet/hot_chunks.h"

namespace trawl::iceberg {
namespace {

// Empty unless the file is local, and still the one that has this identity.
std::optional<local::FileStamp> stamp_of(const FileIdentity& identity) {
  if (is_remote(identity.path)) {
    return std::nullopt;
  }
  const std::optional<local::FileStamp> stamp = local::stamp_of(identity.path);
  try {
    const bool is_lasting = stamp && local::is_settled(stamp->changed_nanoseconds);
    return is_lasting && local::open_file(identity.path)->identity() == identity ? stamp
                                                                                 : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool any_within(std::span<const int64_t> addresses, int64_t first, int64_t count) {
  const auto found = std::ranges::lower_bound(addresses, first);
  return found != addresses.end() && *found - first < count;
}

bool HotRows::File::is_unchanged(const QueryContext& context) const {
  if (checked_for != context.start_time) {
    if (local::stamp_of(path) != stamp) {
      return false;
    }
    checked_for = context.start_time;
  }
  return true;
}

std::optional<Batch> HotRows::fetch(std::span<const size_t> fields,
                                    std::span<const int64_t> addresses,
                                    const QueryContext& context) const {
  if (fields.empty() || addresses.empty()) {
    return std::nullopt;
  }
  Batch rows{{}, addresses.size()};
  std::vector<Run> runs;
  const auto is_current = [&](const Run& run) { return run.file->is_unchanged(context); };
  for (const size_t field : fields) {
    if (!find_runs(field, addresses, runs) || !std::ranges::all_of(runs, is_current)) {
      return std::nullopt;
    }
    rows.columns.push_back(gather(runs, addresses, context));
  }
  return rows;
}

bool HotRows::find_runs(size_t field, std::span<const int64_t> addresses,
                        std::vector<Run>& runs) const {
  runs.clear();
  const std::scoped_lock lock(mutex_);
  runs.reserve(std::min(addresses.size(), chunks_.size()));
  for (size_t next = 0; next < addresses.size(); next = runs.back().end) {
    const auto found = chunks_.upper_bound({field, addresses[next]});
    if (found == chunks_.end() || found->first.first != field ||
        found->second.first_row > addresses[next]) {
      return false;
    }
    const Chunk& chunk = found->second;
    const size_t end = std::ranges::lower_bound(addresses, found->first.second) - addresses.begin();
    if (!runs.emplace_back(Run{end, chunk.first_row, chunk.file, chunk.values.lock()}).values) {
      return false;
    }
  }
  return true;
}

Vector HotRows::gather(std::span<const Run> runs, std::span<const int64_t> addresses,
                       const QueryContext& context) {
  const Type& type = runs.front().values->type();
  const auto has_nulls = [](const Run& run) { return run.values->may_have_nulls(); };
  size_t next = 0;
  if (type.physical() == PhysicalType::String || std::ranges::any_of(runs, has_nulls)) {
    VectorBuilder values(type, context.memory);
    values.reserve(addresses.size());
    for (const Run& run : runs) {
      for (; next < run.end; ++next) {
        values.append(*run.values, addresses[next] - run.first_row, 1);
      }
    }
    return values.finish();
  }
  const size_t width = value_size(type.physical());
  Buffer values(addresses.size() * width, context.memory);
  for (const Run& run : runs) {
    const auto* stored = run.values->values<std::byte>();
    for (; next < run.end; ++next) {
      std::memcpy(values.data() + (next * width),
                  stored + ((addresses[next] - run.first_row) * width), width);
    }
  }
  return Vector::wrap(type, addresses.size(), std::move(values));
}

void HotRows::learn(const pq::FileSet& set, std::span<const size_t> fields,
                    std::span<const int64_t> addresses) {
  for (const pq::TableFile& file : set.files) {
    learn_file(set, file, fields, addresses);
  }
}

// Null unless its changes can be noticed.
std::shared_ptr<const HotRows::File> HotRows::find_file(const pq::TableFile& file) {
  const std::optional<local::FileStamp> stamp = stamp_of(file.footer->identity());
  if (!stamp) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const File>& known = files_[file.first_row];
  if (!known || known->stamp != *stamp) {
    auto made = std::make_shared<File>();
    made->path = file.footer->identity().path;
    made->stamp = *stamp;
    known = std::move(made);
  }
  return known;
}

void HotRows::learn_file(const pq::FileSet& set, const pq::TableFile& file,
                         std::span<const size_t> fields, std::span<const int64_t> addresses) {
  std::shared_ptr<const File> stamped;
  const std::span<const pq::RowGroup> groups = file.footer->row_groups();
  std::vector<std::shared_ptr<const Vector>> kept;
  for (size_t group = 0; group < groups.size(); ++group) {
    const int64_t first_row = file.first_row + groups[group].first_row;
    if (!any_within(addresses, first_row, groups[group].row_count)) {
      continue;
    }
    kept.clear();
    while (kept.size() < fields.size()) {
      // A fetch with a column that is not kept will never be served here.
      if (!kept.emplace_back(pq::peek_hot_chunk(set, file, group, kept.size()))) {
        break;
      }
    }
    if (kept.empty() || !kept.back()) {
      continue;
    }
    stamped = stamped ? stamped : find_file(file);
    if (!stamped) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    for (size_t column = 0; column < fields.size(); ++column) {
      chunks_[{fields[column], first_row + groups[group].row_count}] = {first_row, stamped,
                                                                        kept[column]};
    }
  }
}

}  // namespace trawl::iceberg
