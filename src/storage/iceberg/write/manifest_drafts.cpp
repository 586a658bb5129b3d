#include "storage/iceberg/write/manifest_drafts.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/numeric.h"
#include "function/cast.h"
#include "storage/iceberg/properties.h"

namespace trawl::iceberg {
namespace {

constexpr int64_t merge_factor = 8;
// Removing one file rewrites its whole manifest, so none grows past this many entries. One that has
// half of them is full.
constexpr size_t max_entries = 8192;
constexpr int64_t default_target_bytes = int64_t{8} << 20U;

using Kind = std::pair<ManifestContent, int32_t>;

ManifestContent manifest_content_for(const DataFile& file) {
  return file.content == FileContent::Data ? ManifestContent::Data : ManifestContent::Deletes;
}

bool merges_manifests(const TableMetadata& metadata) {
  return value_of(metadata.properties, "commit.manifest-merge.enabled") != "false";
}

int64_t rows_without_ids(std::span<const ManifestEntry> entries) {
  int64_t rows = 0;
  for (const ManifestEntry& entry : entries) {
    rows += entry.is_live() && !entry.file.first_row_id ? entry.file.record_count : 0;
  }
  return rows;
}

// A source column may have been promoted since the file was written.
void promote_partition(DataFile& file, const TableMetadata& metadata, const QueryContext& context) {
  const std::vector<FieldType> types = metadata.partition_types(metadata.spec(file.spec_id));
  for (size_t i = 0; i < types.size(); ++i) {
    Value& value = file.partition.at(i);
    const Type type = to_sql_type(types[i]);
    if (!value.is_null() && type.is_numeric() && value.type() != type) {
      value = cast_value(value, type, context);
    }
  }
}

}  // namespace

int64_t ManifestDrafts::Draft::live_files() const {
  return kept ? kept->files->live() : std::ranges::count_if(entries, &ManifestEntry::is_live);
}

ManifestDrafts::ManifestDrafts(const Table& table, const Snapshot* parent, const Snapshot& snapshot,
                               const QueryContext& context)
    : table_(table), snapshot_(snapshot), context_(context) {
  if (parent == nullptr) {
    return;
  }
  const auto list = read_manifest_list(table, *parent, context);
  for (const ManifestFile& manifest : list->manifests) {
    drafts_.push_back({manifest.content, manifest.spec_id, manifest});
  }
  // Version 1 may not have counted, or had a list at all.
  const auto lacks_counts = [](const Draft& draft) {
    return !draft.kept->files || !draft.kept->rows;
  };
  load(lacks_counts);
  for (Draft& draft : drafts_) {
    if (lacks_counts(draft)) {
      reopen(draft);
    }
  }
  std::erase_if(drafts_, [](const Draft& draft) { return draft.live_files() == 0; });
}

void ManifestDrafts::load(const std::function<bool(const Draft&)>& is_wanted) {
  std::vector<Draft*> missing;
  std::vector<const ManifestFile*> files;
  for (Draft& draft : drafts_) {
    if (draft.kept && !draft.stored && is_wanted(draft)) {
      missing.push_back(&draft);
      files.push_back(&*draft.kept);
    }
  }
  std::vector<ManifestPtr> read = read_manifests(table_, files, context_);
  for (size_t i = 0; i < missing.size(); ++i) {
    missing[i]->stored = std::move(read[i]);
  }
}

void ManifestDrafts::reopen(Draft& draft) {
  if (!draft.kept) {
    return;
  }
  draft.entries = draft.stored->entries;
  for (ManifestEntry& entry : draft.entries) {
    entry.status = EntryStatus::Existing;
  }
  draft.kept.reset();
}

void ManifestDrafts::add(std::span<const DataFile> files) {
  std::map<Kind, std::vector<ManifestEntry>> by_kind;
  for (const DataFile& file : files) {
    ManifestEntry entry{.snapshot_id = snapshot_.id, .file = file};
    promote_partition(entry.file, *table_.metadata, context_);
    by_kind[{manifest_content_for(file), file.spec_id}].push_back(std::move(entry));
    added_.add(file);
  }
  for (auto& [kind, entries] : by_kind) {
    drafts_.push_back(
        {.content = kind.first, .spec_id = kind.second, .entries = std::move(entries)});
  }
}

void ManifestDrafts::visit(ManifestContent content,
                           const std::function<void(const ManifestEntry&)>& see) {
  remove_if(content, [&](const ManifestEntry& entry) {
    see(entry);
    return false;
  });
}

void ManifestDrafts::remove_if(ManifestContent content,
                               const std::function<bool(const ManifestEntry&)>& goes) {
  load([&](const Draft& draft) { return draft.content == content; });
  for (Draft& draft : drafts_) {
    if (draft.content != content || !draft.stored) {
      continue;
    }
    context_.cancellation->check();
    const std::vector<ManifestEntry>& stored = draft.stored->entries;
    for (size_t i = 0; i < stored.size(); ++i) {
      if ((draft.kept || draft.entries[i].is_live()) && goes(stored[i])) {
        reopen(draft);
        draft.entries[i].status = EntryStatus::Deleted;
        draft.entries[i].snapshot_id = snapshot_.id;
        removed_.add(stored[i].file);
      }
    }
  }
}

void ManifestDrafts::merge_newest(ManifestContent content, int32_t spec_id) {
  const int64_t target_bytes =
      count_of(table_.metadata->properties, "commit.manifest.target-size-bytes")
          .value_or(default_target_bytes);
  // The newest first.
  std::vector<Draft*> run;
  size_t merged_count = 0;
  int64_t total = 0;
  int64_t largest = 1;
  for (auto draft = drafts_.rbegin(); draft != drafts_.rend(); ++draft) {
    if (draft->content != content || draft->spec_id != spec_id) {
      continue;
    }
    const int64_t files = draft->live_files();
    if (std::cmp_greater_equal(files, max_entries / 2) ||
        (draft->kept && draft->kept->length >= target_bytes / 2)) {
      break;
    }
    run.push_back(&*draft);
    total += files;
    largest = std::max(largest, files);
    merged_count = total >= merge_factor * largest ? run.size() : merged_count;
  }
  if (merged_count == 0) {
    return;
  }
  run.resize(merged_count);
  std::ranges::reverse(run);
  load([&](const Draft& draft) { return std::ranges::binary_search(run, &draft); });
  std::vector<ManifestEntry> entries;
  for (Draft* draft : run) {
    reopen(*draft);
    std::ranges::move(draft->entries, std::back_inserter(entries));
    draft->entries.clear();
  }
  run.front()->entries = std::move(entries);
}

ManifestFile ManifestDrafts::write_manifest(const Draft& draft,
                                            std::span<const ManifestEntry> entries,
                                            NewFiles& files) const {
  context_.cancellation->check();
  const PartitionSpec& spec = table_.metadata->spec(draft.spec_id);
  const std::string bytes = encode_manifest(entries, draft.content, spec, *table_.metadata);
  ManifestFile manifest = summarize_manifest(entries, draft.content, spec, snapshot_);
  manifest.path = files.write_metadata("", "-m0.avro", bytes);
  manifest.length = static_cast<int64_t>(bytes.size());
  return manifest;
}

ManifestDrafts::Written ManifestDrafts::write(NewFiles& files) && {
  const TableMetadata& metadata = *table_.metadata;
  std::set<Kind> changed;
  for (const Draft& draft : drafts_) {
    if (!draft.kept && merges_manifests(metadata)) {
      changed.emplace(draft.content, draft.spec_id);
    }
  }
  for (const auto& [content, spec_id] : changed) {
    merge_newest(content, spec_id);
  }

  Written written;
  // A file with no row ids takes them from its manifest, also one from before an upgrade.
  const auto list = [&](ManifestFile manifest, int64_t unnumbered_rows) {
    if (metadata.format_version >= 3 && manifest.content == ManifestContent::Data &&
        !manifest.first_row_id) {
      manifest.first_row_id = metadata.next_row_id + written.row_ids;
      written.row_ids += unnumbered_rows;
    }
    written.manifests.push_back(std::move(manifest));
  };
  for (const Draft& draft : drafts_) {
    if (draft.kept) {
      list(*draft.kept, draft.kept->rows->live());
    }
    std::span<const ManifestEntry> rest = draft.entries;
    for (size_t parts = ceil_divide(rest.size(), max_entries); parts > 0; --parts) {
      const std::span<const ManifestEntry> part = rest.first(rest.size() / parts);
      list(write_manifest(draft, part, files), rows_without_ids(part));
      rest = rest.subspan(part.size());
    }
  }
  return written;
}

}  // namespace trawl::iceberg
