// Our files and errors in the terms of Arrow C++. Include this from .cpp files only.

#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "column/vector.h"

namespace trawl {

// `state` is for failures that are not plainly of another kind. An Error that one of the streams
// below met comes out as it was.
void throw_if_failed(const arrow::Status& status, SqlState state);

template <class T>
T value_or_throw(arrow::Result<T> result, SqlState state) {
  throw_if_failed(result.status(), state);
  return std::move(result).ValueUnsafe();
}

// Parquet C++ reports some failures by exceptions of its own.
template <class Action>
decltype(auto) translating_exceptions(SqlState state, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw error(sqlstate::out_of_memory, "out of memory");
  } catch (const std::exception& failure) {
    throw error(state, "{}", failure.what());
  }
}

// The file outlives the result. Reads are added to `bytes_read`.
std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_input(const InputFile& file,
                                                            uint64_t& bytes_read);
std::shared_ptr<arrow::io::OutputStream> as_arrow_output(OutputFile& file);

std::shared_ptr<arrow::Schema> to_arrow_schema(const Schema& schema);
// The first rows, as for export_batch().
std::shared_ptr<arrow::RecordBatch> to_arrow_batch(const Batch& batch,
                                                   const std::shared_ptr<arrow::Schema>& schema);

// Null for no compression. Throws invalid_parameter_value for a level that the codec lacks.
std::unique_ptr<arrow::util::Codec> make_codec(arrow::Compression::type type,
                                               std::optional<int> level);

}  // namespace trawl
