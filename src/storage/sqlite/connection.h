// One connection to a SQLite database, for one thread at a time. Values reach SQL only as bound
// parameters: a statement's text is a literal.

#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trawl::sqlite {

class Sql {
 public:
  consteval Sql(const char* text) : text_(text) {}

  std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

// For ?1, ?2 and so on. A column's affinity turns text into a number.
using Parameters = std::initializer_list<std::string_view>;
// Every value as text, and NULL as "".
using Row = std::vector<std::string>;

// Both copies of the header of a write-ahead log's index. Every commit changes it.
using LogHeader = std::array<uint32_t, 24>;

enum class Access : uint8_t { Read, Write };

// It never waits: where another connection is in the way, it throws lock_not_available.
class Connection {
 public:
  // The file must exist. Closing the connection leaves the write-ahead log as it is.
  Connection(const std::string& path, Access access);
  // Reads the bytes of a database file. `path` is for errors.
  Connection(std::string path, std::string image);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  std::vector<Row> query(Sql sql, Parameters parameters = {});
  // The first value of the first row.
  std::optional<std::string> query_value(Sql sql, Parameters parameters = {});
  // Gives the number of rows that an INSERT, UPDATE or DELETE changed.
  int execute(Sql sql, Parameters parameters = {});

  // These two need a transaction that has read something.
  bool has_table(const char* table) { return has_column(table, nullptr); }
  bool has_column(const char* table, const char* column);

  // For a connection that has read in write-ahead-log mode. It makes no system call. Empty unless
  // the index is in memory that writers share.
  std::optional<LogHeader> log_header();

  // Whether the last call failed because a file could not grow.
  bool found_no_room() const;
  // Makes the transaction write a page, without changing what the database holds.
  void touch();
  // Ends the transaction, if there is one.
  void roll_back() noexcept;

 private:
  struct Release {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void open(const char* name, int flags);
  void require_success(int code) const;

  std::string path_;
  std::string image_;
  std::unique_ptr<sqlite3, Release> handle_;
  std::map<std::string_view, std::unique_ptr<sqlite3_stmt, Release>> prepared_;
};

}  // namespace trawl::sqlite
