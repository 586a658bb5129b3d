// The outcome of one statement. Rows are computed as they are read, so an error can surface at any
// batch, and destroying a result stops its query.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trawl/arrow_abi.h"
#include "trawl/export.h"

namespace trawl {

struct ResultColumn {
  std::string name;
  std::string type;  // as SQL spells it, such as "DECIMAL(15,2)" or "TEXT[]"
  bool is_number;
  // A list's element, a struct's fields, or a map's key and value.
  std::vector<ResultColumn> children;
};

enum class ResultFormat {
  Typed,
  Text,  // every column as Arrow utf8, in the form that a cast to TEXT gives; NULL stays null
};

struct Progress {
  double elapsed_seconds;
  std::optional<double> fraction_done;  // from 0 to 1, where it can be estimated
};

enum class PollAction { Continue, Cancel };

struct ExecuteOptions {
  ResultFormat format = ResultFormat::Typed;
  // Called about every 50 ms on the thread that is inside execute() or is reading the result, and
  // never for a quicker statement. Cancel fails the statement with SQLSTATE 57014. The callback
  // lives as long as the result does, and must not throw.
  std::function<PollAction(const Progress&)> poll;
};

// One thread at a time may use a result. It keeps its database alive, and so do its batches'
// buffers. Reading or destroying it may wait for threads that are reading registered streams, so do
// not hold a lock that those streams need.
class TRAWL_API Result {
 public:
  class Impl;
  explicit Result(std::unique_ptr<Impl> impl);
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  // The kind of statement: "SELECT", "INSERT", "CREATE TABLE", "EXPLAIN", ...
  const std::string& command() const;
  // Empty for a statement that returns no rows. The types are SQL's, also under ResultFormat::Text.
  const std::vector<ResultColumn>& columns() const;
  // The rows that INSERT, UPDATE, DELETE, MERGE, CREATE TABLE AS or COPY wrote or removed.
  std::optional<uint64_t> rows_affected() const;
  // The warnings that have come since the last call. A query has given all once its rows have
  // ended.
  std::vector<std::string> take_warnings();

  // Fills `out` with a struct type that has one field per column. The caller releases it.
  void export_schema(ArrowSchema* out) const;
  // Fills `out` with the next batch, which is never empty, or returns false at the end. The caller
  // releases it. After an error, every further call throws the same error.
  bool next(ArrowArray* out);
  // Hands the unread rows over to `out`. An error's report becomes the stream's last error.
  void export_stream(ArrowArrayStream* out) &&;

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace trawl
