#include "storage/multifile/file_list.h"

#include <algorithm>

#include "base/error.h"
#include "storage/file_system.h"

namespace trawl {

FileList list_files(std::span<const std::string> locations,
                    std::span<const std::string_view> extensions, const PartitionOptions& options,
                    const QueryContext& context) {
  FileList list{.description = locations.front()};
  if (locations.size() > 1) {
    list.description += fmt::format(" and {} more", locations.size() - 1);
  }
  std::vector<size_t> spelled;
  for (const std::string& location : locations) {
    for (std::string& path : find_files(location, extensions, context)) {
      spelled.push_back(std::ranges::mismatch(location, path).in1 - location.begin());
      list.paths.push_back(std::move(path));
    }
  }
  list.partitions = find_partitions(list.paths, spelled, options, context);
  return list;
}

}  // namespace trawl
