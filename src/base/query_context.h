#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "base/cancellation.h"
#include "base/memory.h"

namespace trawl {

struct S3Settings;

// What every layer may know of the statement that it works for. It is passed by reference, and
// outlives all that is made for the statement.
struct QueryContext {
  AccountPtr memory = std::make_shared<MemoryAccount>();
  std::shared_ptr<Cancellation> cancellation = std::make_shared<Cancellation>();
  size_t threads = 1;
  // The rows that sources and joins aim for in a batch. Every operator accepts any number.
  size_t batch_size = 4096;
  // An IANA name or a UTC offset.
  std::string timezone = "UTC";
  // What now() returns, in microseconds since 1970.
  int64_t start_time = 0;
  // Null leaves it to the environment how s3:// paths are reached.
  std::shared_ptr<const S3Settings> s3;
};

}  // namespace trawl
