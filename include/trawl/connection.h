// A session with a database: its own settings and registered names, over the shared tables.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>

#include "trawl/arrow_abi.h"
#include "trawl/error.h"
#include "trawl/export.h"
#include "trawl/parameter.h"
#include "trawl/relation.h"
#include "trawl/result.h"

namespace trawl {

// Fills `out` with a new stream over the same data, or throws. It and its streams may be called and
// destroyed on any thread, though each stream by one thread at a time.
using StreamFactory = std::function<void(ArrowArrayStream* out)>;

// Any number of threads may share a connection; each statement has a result of its own and commits
// by itself. Failures are thrown as trawl::Error. A connection keeps its database alive.
class TRAWL_API Connection {
 public:
  class Impl;
  explicit Connection(std::shared_ptr<Impl> impl);
  Connection(Connection&&) noexcept = default;
  Connection& operator=(Connection&&) noexcept = default;

  // Runs the statements of `sql` in order and returns the result of the last. All are parsed before
  // any runs. A query's rows are computed as they are read; any other statement is done on return.
  // Parameters need `sql` to be a single statement.
  Result execute(std::string_view sql, const Parameters& parameters = {},
                 const ExecuteOptions& options = {});

  // As execute(), but if the last statement is a query, it is only checked and comes back as a
  // Relation.
  std::variant<Relation, Result> sql(std::string_view sql, const Parameters& parameters = {},
                                     const ExecuteOptions& options = {});

  // Checks one query without running it. Any other statement is an error.
  Relation query(std::string_view sql, const Parameters& parameters = {});

  // All of a table or view. Dots part `name`, except within double quotes; the rest of it is taken
  // as it is.
  Relation table(std::string_view name, const ReadOptions& options = {});

  // The query that Relation::serialize() wrote, over this connection's tables and under its
  // settings. Damaged bytes, a missing table and a changed column are errors.
  Relation deserialize(std::string_view bytes);

  // As `SET name = 'value'`.
  void set(std::string_view name, std::string_view value);

  // Makes Arrow data readable as the table `name`, on this connection and its later children. The
  // name hides a table or view of the database, and replaces an earlier registration. The factory
  // is called once now, for the schema alone, and then once for each scan. The number of rows
  // helps to order joins and to show progress.
  void register_factory(std::string_view name, StreamFactory factory,
                        std::optional<uint64_t> estimated_rows = std::nullopt);
  // Takes over `stream`, also on failure. It can be scanned once; a second scan is an error.
  void register_stream(std::string_view name, ArrowArrayStream* stream);
  // Returns whether the name was registered.
  bool unregister(std::string_view name);

  // Whether BEGIN READ ONLY is in force. A child does not inherit it.
  bool in_transaction() const;

  // Adds the stream's rows to a table in one commit, as INSERT .. BY NAME does, and returns their
  // number. `table` is a name as SQL writes it; other text is taken as one name, as it is. Takes
  // over `stream`, also on failure.
  uint64_t append(std::string_view table, ArrowArrayStream* stream,
                  const ExecuteOptions& options = {});

  // Runs one task of a JobStage's or a TaskRunner's fragment. It takes over `input`, also on
  // failure, and may read it on any thread. A fragment names files and holds raw rows, so it must
  // be trusted as a program would be.
  Result run_task(std::string_view fragment, size_t task, ArrowArrayStream* input,
                  const ExecuteOptions& options = {});
  // Runs one CREATE INDEX or REINDEX, whose segments are built by the tasks of a cluster.
  void build_indexes(std::string_view sql, const ClusterOptions& cluster,
                     const TaskRunner& run_tasks, const ExecuteOptions& options = {});

  // A new connection that starts with this one's settings and registered names, and keeps its
  // changes to itself. Interrupting or closing this connection reaches the child too.
  Connection child() const;

  // Fails the running statements and the open results with SQLSTATE 57014. Later statements are not
  // affected. Safe from any thread and from a signal handler.
  void interrupt() noexcept;

  // Interrupts, drops the registered names and lets go of the database. Any later use of the
  // connection or its relations fails with SQLSTATE 08003. Destroying a connection without closing
  // it leaves its results and relations usable.
  void close() noexcept;

 private:
  std::shared_ptr<Impl> impl_;
};

}  // namespace trawl
