// Sort keys as sequences of unsigned words, whose order is the rows' order.
//
// An integer takes as many bits as the range of its values needs, a column that has NULLs one
// more, and neighbours share a word. A string gives a word for each seven bytes. Words are made
// on demand, so the later ones cost nothing for rows that the earlier ones tell apart.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "column/vector.h"
#include "exec/sort/sort_column.h"

namespace trawl {

struct [[gnu::packed, gnu::aligned(4)]] SortEntry {
  uint64_t word;
  Row row;
};

// Names one of the words.
struct WordIndex {
  uint32_t level = 0;
  // Within a string.
  uint32_t offset = 0;
};

class NormalizedKeys {
 public:
  // `rows` is flat, and outlives this.
  NormalizedKeys(const Batch& rows, std::span<const SortColumn> columns,
                 const QueryContext& context);

  // Empty if all rows tie.
  std::optional<WordIndex> first() const;
  // Where to go on for rows that tie on `word`, the one at `index`. Empty if they tie for good.
  std::optional<WordIndex> next(WordIndex index, uint64_t word) const;

  // Sets the entries' words from their rows, which tie on all earlier words. Lists and structs
  // have no such form: they get their rank among `entries`, so these must be all that tie.
  void load(WordIndex index, std::span<SortEntry> entries) const;
  bool loads_in_parts(WordIndex index) const;

 private:
  enum class Part : uint8_t { NullBit, Number, String, Nested };

  struct Field {
    Part part;
    const Vector* column;
    unsigned bits;
    // Complemented, which reverses the order.
    bool inverted;
    // A number's field is `bits` bits, from `shift` up, of its distance from `least`.
    UInt128 least = 0;
    unsigned shift = 0;
  };

  void add_column(const Vector& column, const SortColumn& order);
  void add_field(const Field& field);
  static void load_numbers(const Field& field, std::span<SortEntry> entries);
  static void load_strings(const Field& field, uint32_t offset, std::span<SortEntry> entries);
  void load_ranks(const Field& field, std::span<SortEntry> entries) const;

  const QueryContext& context_;
  // The fields of each word, highest first.
  std::vector<std::vector<Field>> levels_;
  unsigned free_bits_ = 0;
};

}  // namespace trawl
