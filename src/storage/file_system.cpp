#include "storage/file_system.h"

#include <algorithm>

#include "base/error.h"
#include "storage/local_files.h"
#include "storage/s3/s3_files.h"

namespace trawl {

bool is_remote(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    throw error(sqlstate::invalid_parameter_value, "a path cannot be empty or hold a zero byte");
  }
  const size_t scheme_end = path.find("://");
  const bool is_url = scheme_end != std::string::npos && path.find('/') == scheme_end + 1;
  if (is_url && !path.starts_with("s3://")) {
    throw error(sqlstate::feature_not_supported,
                "cannot open \"{}\": only local paths and s3:// are supported", path);
  }
  return is_url;
}

std::shared_ptr<const InputFile> open_file(const std::string& path, const QueryContext& context) {
  return is_remote(path) ? s3::open_object(path, context) : local::open_file(path);
}

std::shared_ptr<const InputFile> reopen_file(const FileIdentity& identity,
                                             const QueryContext& context) {
  if (is_remote(identity.path)) {
    return s3::reopen_object(identity, context);
  }
  auto file = local::open_file(identity.path);
  require_unchanged(identity, file->identity());
  return file;
}

std::unique_ptr<OutputFile> create_file(const std::string& path, const QueryContext& context) {
  return is_remote(path) ? s3::create_object(path, context) : local::create_file(path);
}

void remove_file(const std::string& path, const QueryContext& context) {
  if (is_remote(path)) {
    s3::remove_object(path, context);
  } else {
    local::remove_file(path);
  }
}

QueryContext waiting_for(const std::string& path, const QueryContext& context) {
  constexpr size_t least_remote_threads = 16;
  QueryContext result = context;
  result.threads = std::max(context.threads, is_remote(path) ? least_remote_threads : 1);
  return result;
}

void require_unchanged(const FileIdentity& expected, const FileIdentity& found) {
  if (found != expected) {
    throw error(sqlstate::serialization_failure, "\"{}\" changed while it was being read",
                expected.path)
        .with_hint("Run the statement again.");
  }
}

}  // namespace trawl
