// New files for a folder, which arrive together once all are complete.
//
// Local files wait in a hidden folder and are then renamed into place. S3 cannot rename, so there
// each object appears when it is complete. Either way a failure takes the new files back, and old
// ones are removed last.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/query_context.h"

namespace trawl {

// What becomes of the data files in the folder: those with the new files' extension, compressed or
// not, that lie in it or below key=value folders. No other file is ever removed, and one in a
// partition that is to be replaced is an error.
enum class ExistingFiles : uint8_t {
  Refuse,  // the folder must have no file at all, but for bookkeeping
  Keep,
  Replace,
  ReplaceInWrittenFolders,
};

class OutputFolder {
 public:
  // The context outlives the folder.
  OutputFolder(const std::string& path, std::string extension, ExistingFiles existing,
               const QueryContext& context);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  // Thread-safe. `folder` is relative and ends with a slash. Names sort in the order of the calls.
  std::unique_ptr<OutputFile> create(const std::string& folder);
  // All the files have been committed.
  void commit();

 private:
  bool is_local() const { return !staging_.empty(); }
  std::string staged_path(size_t file) const;
  void create_folders(const std::string& path, size_t start);
  void choose_replaced();
  void publish();
  void remove_replaced();
  void take_back();

  std::string root_;
  std::string extension_;
  ExistingFiles existing_;
  const QueryContext& context_;
  std::string name_prefix_;
  std::string staging_;
  // These two are relative to the root.
  std::vector<std::string> old_files_;
  std::vector<std::string> new_files_;
  std::vector<std::string> new_folders_;
  std::mutex mutex_;
  bool is_committed_ = false;
};

}  // namespace trawl
