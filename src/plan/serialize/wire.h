// The lowest level of stored plans: the envelope, numbers, strings and symbols.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "base/numeric.h"

namespace trawl::serial {

inline constexpr uint32_t format_version = 1;

[[noreturn]] void fail_damaged(std::string_view fault);
// `what` is a node, a field or the like, with its name.
[[noreturn]] void fail_unknown(std::string_view what);

inline void require(bool holds, std::string_view fault) {
  if (!holds) {
    fail_damaged(fault);
  }
}

// Lives in each function that recurses. Plans, expressions, types and values count together.
class Nesting {
 public:
  explicit Nesting(size_t& depth);
  ~Nesting() { --depth_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  size_t& depth_;
};

class WireWriter {
 public:
  WireWriter();

  void put_unsigned(UInt128 number);
  void put_signed(Int128 number);
  void put_double(double number);
  void put_string(std::string_view bytes);
  // `name` outlives the writer.
  void put_symbol(std::string_view name);

  std::string finish() &&;

 private:
  std::string bytes_;
  std::unordered_map<std::string_view, size_t> symbols_;
};

class WireReader {
 public:
  // Checks the envelope. `bytes` outlive the reader and what it returns.
  explicit WireReader(std::string_view bytes);

  UInt128 get_unsigned(UInt128 most);
  Int128 get_signed(Int128 least, Int128 most);
  // Of things that follow, and take a byte or more each.
  size_t get_count();
  double get_double();
  std::string_view get_string();
  std::string_view get_symbol();

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(size_t size);

  std::string_view rest_;
  std::vector<std::string_view> symbols_;
};

}  // namespace trawl::serial
