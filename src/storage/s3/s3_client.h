// Requests to S3 through Arrow's file system. Include this from .cpp files only.
//
// Nothing is loaded, and no thread is started, before the first request. Requests run on threads of
// their own, which mostly wait, so that a statement can stop waiting at once when it is cancelled.

#pragma once

#include <arrow/filesystem/filesystem.h>
#include <arrow/util/future.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/query_context.h"

namespace trawl::s3 {

inline constexpr std::string_view scheme = "s3://";

// Work that may outlive this object, and so owns all that it touches. Once the object is gone, the
// work is no longer started or retried.
class Request {
 public:
  explicit Request(std::function<arrow::Status()> work);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() { *abandoned_ = true; }

  // Thread-safe.
  arrow::Status wait(Cancellation& cancellation) const;

 private:
  std::shared_ptr<std::atomic<bool>> abandoned_ = std::make_shared<std::atomic<bool>>(false);
  arrow::Future<> done_;
};

// An object or a prefix, and the way to it. It does not refer to the context.
class Location {
 public:
  Location(std::string path, const QueryContext& context);

  const std::string& path() const { return path_; }
  // "bucket/key", as Arrow takes it.
  std::string name() const { return path_.substr(scheme.size()); }
  const std::shared_ptr<arrow::fs::FileSystem>& store() const { return store_; }

  // A failure is thrown as `cannot <action> "<path>": <cause>`.
  void await(std::string_view action, const Request& request) const;

  // Awaits `work`, which gives an arrow::Result.
  template <class Work>
  auto call(std::string_view action, Work work) const {
    const auto result = std::make_shared<typename std::invoke_result_t<Work>::ValueType>();
    await(action, Request([=] { return work().Value(result.get()); }));
    return std::move(*result);
  }

 private:
  std::string path_;
  std::shared_ptr<Cancellation> cancellation_;
  std::shared_ptr<const S3Settings> settings_;
  std::shared_ptr<arrow::fs::FileSystem> store_;
};

}  // namespace trawl::s3
