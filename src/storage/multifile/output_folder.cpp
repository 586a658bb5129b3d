#include "storage/multifile/output_folder.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/error.h"
#include "base/scheduler.h"
#include "storage/file_system.h"
#include "storage/local_files.h"
#include "storage/multifile/partitions.h"

namespace trawl {
namespace {

constexpr int64_t cleanup_nanoseconds = 10'000'000'000;

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

bool lies_in_partitions(std::string_view path) {
  const size_t slash = path.find('/');
  return slash == std::string_view::npos ||
         (path.find('=') < slash && lies_in_partitions(path.substr(slash + 1)));
}

std::string_view without_compression(std::string_view name) {
  const bool is_compressed = name.ends_with(".gz") || name.ends_with(".zst");
  return is_compressed ? name.substr(0, name.rfind('.')) : name;
}

// Those of `old_files` that lie in a partition of `new_files`. Keys and values are compared, not
// folders, since writers differ in what they escape.
std::vector<std::string> in_same_partitions(const std::vector<std::string>& old_files,
                                            const std::vector<std::string>& new_files,
                                            const QueryContext& context) {
  std::vector<std::string> paths = new_files;
  paths.insert(paths.end(), old_files.begin(), old_files.end());
  auto columns = find_partitions(paths, std::vector<size_t>(paths.size()), {}, context);
  std::erase_if(columns, [](const PartitionColumn& column) { return !column.texts.front(); });
  const auto partition_of = [&](size_t file) {
    std::string folders;
    for (const PartitionColumn& column : columns) {
      if (const std::optional<Value>& text = column.texts[file]) {
        folders += text->is_null() ? partition_folder(column.name, std::nullopt)
                                   : partition_folder(column.name, text->as_string());
      }
      folders += '/';
    }
    return folders;
  };
  std::set<std::string> written;
  std::vector<std::string> replaced;
  for (size_t file = 0; file < paths.size(); ++file) {
    if (file < new_files.size()) {
      written.insert(partition_of(file));
    } else if (written.contains(partition_of(file))) {
      replaced.push_back(paths[file]);
    }
  }
  return replaced;
}

// The file system serves those that wait together with one flush.
void sync_all(const std::set<std::string>& paths, QueryContext context) {
  constexpr size_t waiting_threads = 16;
  context.threads = waiting_threads;
  const std::vector<std::string_view> listed(paths.begin(), paths.end());
  parallel_for(context, listed.size(), [&](size_t i) { local::sync(std::string(listed[i])); });
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path, std::string extension, ExistingFiles existing,
                           const QueryContext& context)
    : root_(path.ends_with('/') ? path : path + '/'),
      extension_(std::move(extension)),
      existing_(existing),
      context_(context),
      name_prefix_(fmt::format("part-{:014x}{:08x}-", context.start_time, std::random_device()())) {
  if (!is_remote(path)) {
    staging_ = root_ + local::draft_name() + '/';
  }
  if (existing != ExistingFiles::Keep) {
    old_files_ = list_folder(root_, context);
  }
  if (existing == ExistingFiles::Refuse && !old_files_.empty()) {
    throw error(sqlstate::duplicate_object, "folder \"{}\" is not empty", path)
        .with_hint("Add the option APPEND, OVERWRITE or OVERWRITE_PARTITIONS.");
  }
  if (is_local()) {
    create_folders(staging_, 1);
  }
}

OutputFolder::~OutputFolder() {
  try {
    if (!is_committed_) {
      take_back();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The failure that led here is the one to report.
  }
}

std::unique_ptr<OutputFile> OutputFolder::create(const std::string& folder) {
  std::unique_lock lock(mutex_);
  const size_t number = new_files_.size();
  new_files_.push_back(fmt::format("{}{}{:06}{}", folder, name_prefix_, number, extension_));
  const std::string path = is_local() ? staged_path(number) : root_ + new_files_.back();
  lock.unlock();
  return is_local() ? local::create_file(path, local::Syncing::ByCaller)
                    : create_file(path, context_);
}

void OutputFolder::commit() {
  choose_replaced();
  if (is_local()) {
    publish();
  }
  is_committed_ = true;
  remove_replaced();
}

std::string OutputFolder::staged_path(size_t file) const {
  return staging_ + std::to_string(file);
}

// Those whose names end at or after byte `start` of the path.
void OutputFolder::create_folders(const std::string& path, size_t start) {
  for (size_t end = path.find('/', start); end != std::string::npos;
       end = path.find('/', end + 1)) {
    if (std::string folder = path.substr(0, end); local::create_folder(folder)) {
      new_folders_.push_back(std::move(folder));
    }
  }
}

// Leaves in `old_files_` those that the new files replace.
void OutputFolder::choose_replaced() {
  std::erase_if(old_files_, std::not_fn(lies_in_partitions));
  if (existing_ == ExistingFiles::ReplaceInWrittenFolders) {
    old_files_ = in_same_partitions(old_files_, new_files_, context_);
  }
  const auto is_foreign = [&](const std::string& file) {
    return !without_compression(file).ends_with(without_compression(extension_));
  };
  for (const std::string& file : old_files_) {
    // It may hold old rows, as Hive's files with no extension do, or be something else entirely.
    if (is_foreign(file) && !folder_of(file).empty()) {
      throw error(sqlstate::duplicate_object,
                  "cannot overwrite the partition of \"{}{}\", which is not a {} file", root_, file,
                  without_compression(extension_))
          .with_hint("Remove that file, or add the option APPEND to keep it.");
    }
  }
  std::erase_if(old_files_, is_foreign);
}

void OutputFolder::publish() {
  std::set<std::string> staged;
  for (size_t file = 0; file < new_files_.size(); ++file) {
    staged.insert(staged_path(file));
  }
  sync_all(staged, context_);
  std::set<std::string> changed;
  // What may well fail, such as a name that is too long, comes before any file is seen.
  for (const std::string& file : new_files_) {
    context_.cancellation->check();
    create_folders(root_ + file, root_.size());
    changed.insert(root_ + folder_of(file));
  }
  for (size_t file = 0; file < new_files_.size(); ++file) {
    local::move_file(staged_path(file), root_ + new_files_[file]);
  }
  local::remove_folder_if_empty(staging_);
  std::ranges::transform(new_folders_, std::inserter(changed, changed.end()), local::parent_folder);
  sync_all(changed, context_);
}

// It cannot be cancelled, since half of it would leave old rows beside new ones.
void OutputFolder::remove_replaced() {
  QueryContext context = waiting_for(root_, context_);
  context.cancellation = std::make_shared<Cancellation>();
  try {
    parallel_for(context, old_files_.size(),
                 [&](size_t file) { remove_file(root_ + old_files_[file], context); });
  } catch (const Error& cause) {
    throw cause.with_hint("The new files are complete, but old ones remain beside them.");
  }
  if (!is_local()) {
    return;
  }
  std::set<std::string> changed;
  for (const std::string& file : old_files_) {
    std::string folder = folder_of(file);
    for (; !folder.empty(); folder = folder_of(folder.substr(0, folder.size() - 1))) {
      local::remove_folder_if_empty(root_ + folder);
      changed.insert(root_ + folder);
    }
    changed.insert(root_);
  }
  std::erase_if(changed, std::not_fn(local::is_folder));
  sync_all(changed, context);
}

void OutputFolder::take_back() {
  QueryContext context = context_;
  context.cancellation = std::make_shared<Cancellation>();
  context.cancellation->set_timeout(cleanup_nanoseconds);
  for (size_t file = 0; file < new_files_.size(); ++file) {
    if (is_local()) {
      local::remove_file(staged_path(file));
    }
    try {
      remove_file(root_ + new_files_[file], context);
    } catch (const Error&) {
      // The file may never have been made.
      if (!is_local()) {
        context.cancellation->check();
      }
    }
  }
  std::for_each(new_folders_.rbegin(), new_folders_.rend(), local::remove_folder_if_empty);
}

}  // namespace trawl
