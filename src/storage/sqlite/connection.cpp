#include "storage/sqlite/connection.h"

#include <sqlite3.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "storage/iceberg/catalog/sqlstates.h"

namespace trawl::sqlite {
namespace {

SqlState state_of(int primary_code, int system_code) {
  if (system_code == ENOSPC || system_code == EDQUOT) {
    return sqlstate::disk_full;
  }
  switch (primary_code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      return sqlstate::lock_not_available;
    case SQLITE_FULL:
      return sqlstate::disk_full;
    case SQLITE_NOMEM:
      return sqlstate::out_of_memory;
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return sqlstate::insufficient_privilege;
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      return system_code == EACCES ? sqlstate::insufficient_privilege : sqlstate::io_error;
    default:
      return sqlstate::bad_file_format;
  }
}

}  // namespace

void Connection::Release::operator()(sqlite3* handle) const {
  sqlite3_close(handle);
}

void Connection::Release::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Connection::Connection(const std::string& path, Access access) : path_(path) {
  open(path.c_str(), access == Access::Write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Connection::Connection(std::string path, std::string image)
    : path_(std::move(path)), image_(std::move(image)) {
  open(":memory:", SQLITE_OPEN_READWRITE);
  const auto size = static_cast<sqlite3_int64>(image_.size());
  require_success(sqlite3_deserialize(handle_.get(), "main",
                                      reinterpret_cast<unsigned char*>(image_.data()), size, size,
                                      SQLITE_DESERIALIZE_READONLY));
}

Connection::~Connection() = default;

void Connection::open(const char* name, int flags) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(name, &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  require_success(code);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
}

void Connection::require_success(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) {
    return;
  }
  const bool is_systems = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  const int system_code = is_systems ? sqlite3_system_errno(handle_.get()) : 0;
  throw error(state_of(code, system_code), "cannot use \"{}\": {}", path_,
              system_code != 0 ? std::generic_category().message(system_code)
                               : sqlite3_errmsg(handle_.get()));
}

std::vector<Row> Connection::query(Sql sql, Parameters parameters) {
  auto& prepared = prepared_[sql.text()];
  if (!prepared) {
    sqlite3_stmt* made = nullptr;
    require_success(sqlite3_prepare_v2(handle_.get(), sql.text().data(), -1, &made, nullptr));
    prepared.reset(made);
  }
  // One that is left running would hold its snapshot.
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(prepared.get(),
                                                                      sqlite3_reset);
  int position = 0;
  for (const std::string_view value : parameters) {
    require_success(sqlite3_bind_text64(running.get(), ++position,
                                        value.empty() ? "" : value.data(), value.size(),
                                        SQLITE_STATIC, SQLITE_UTF8));
  }
  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) {
    Row& row = rows.emplace_back(sqlite3_column_count(running.get()));
    for (int i = 0; i < std::ssize(row); ++i) {
      if (const unsigned char* text = sqlite3_column_text(running.get(), i)) {
        row[i].assign(reinterpret_cast<const char*>(text), sqlite3_column_bytes(running.get(), i));
      }
    }
  }
  require_success(code);
  return rows;
}

std::optional<std::string> Connection::query_value(Sql sql, Parameters parameters) {
  std::vector<Row> rows = query(sql, parameters);
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front().front()));
}

int Connection::execute(Sql sql, Parameters parameters) {
  query(sql, parameters);
  return sqlite3_changes(handle_.get());
}

bool Connection::has_column(const char* table, const char* column) {
  const int code = sqlite3_table_column_metadata(handle_.get(), "main", table, column, nullptr,
                                                 nullptr, nullptr, nullptr, nullptr);
  if (code == SQLITE_ERROR) {
    return false;
  }
  require_success(code);
  return true;
}

// SQLite's own mapping is read: closing another descriptor would drop the process's locks.
std::optional<LogHeader> Connection::log_header() {
  constexpr int region_bytes = 32'768;
  constexpr uint32_t known_format = 3'007'000;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle_.get(), nullptr, SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  if (file == nullptr || file->pMethods == nullptr || file->pMethods->iVersion < 2) {
    return std::nullopt;
  }
  volatile void* region = nullptr;
  const int code = file->pMethods->xShmMap(file, 0, region_bytes, /*bExtend=*/0, &region);
  if ((code != SQLITE_OK && code != SQLITE_READONLY) || region == nullptr) {
    return std::nullopt;
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  LogHeader header;
  std::copy_n(static_cast<const volatile uint32_t*>(region), header.size(), header.begin());
  return header[0] == known_format ? std::optional(header) : std::nullopt;
}

bool Connection::found_no_room() const {
  return sqlite3_errcode(handle_.get()) == SQLITE_FULL;
}

void Connection::touch() {
  // A pragma takes no parameters.
  const int version = std::stoi(query_value("PRAGMA user_version").value_or("0"));
  const std::string pragma = fmt::format("PRAGMA user_version = {}", version);
  require_success(sqlite3_exec(handle_.get(), pragma.c_str(), nullptr, nullptr, nullptr));
}

void Connection::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace trawl::sqlite
