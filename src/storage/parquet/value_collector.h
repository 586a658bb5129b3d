// Gathers chosen values from the pages of a column chunk into a vector of their SQL type.

#pragma once

#include <memory>
#include <vector>

#include "storage/parquet/page_decoder.h"
#include "storage/parquet/page_reader.h"
#include "storage/parquet/rle_decoder.h"

namespace trawl::pq {

class ValueCollector {
 public:
  ValueCollector(LeafFormat format, PageReader& pages, AccountPtr account);

  // To be called when the reader has moved to another page.
  void leave_page();

  // A hint that this many values will be appended before finish().
  void expect_values(size_t count) { expected_ = std::min(count, usual_elements); }
  // Throws if lists with so many elements in all, until finish(), pass a limit.
  void admit_elements(size_t count) {
    if (count > usual_elements) [[unlikely]] {
      charge_elements(count);
    }
  }
  // Adds values of the current page; see PageDecoder::read(). There may be none.
  void append(const RowSet& positions);

  // The values appended since the last call. They fill the slots where `validity` is 1, or all if
  // it is empty. The result is dictionary-coded if all its pages were.
  Vector finish(Array<uint8_t> validity);

  // The reader has found a dictionary. Once the second has been asked for, finish() uses it.
  const std::shared_ptr<const Vector>& dictionary();
  const std::shared_ptr<const Vector>& dictionary_with_null();

 private:
  // Batches are cut to stay below it, and are not charged to the query.
  static constexpr size_t usual_elements = size_t{1} << 22U;

  void charge_elements(size_t count);
  void open_page();
  void load_dictionary();
  void append_codes(const RowSet& positions);
  void look_up_codes();
  void decode(PageDecoder& decoder, bool is_valid_text, const RowSet& positions, std::byte* out,
              std::vector<Owner>& owners) const;
  std::byte* extend_values(size_t count);

  LeafFormat format_;
  size_t value_size_;
  PageReader& pages_;
  AccountPtr account_;
  MemoryCharge long_lists_;

  // All entries, and behind them one that stands for NULL.
  Vector entries_;
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<const Vector> dictionary_with_null_;

  bool is_page_open_ = false;
  // Null for a page of codes.
  std::unique_ptr<PageDecoder> decoder_;
  RleDecoder code_decoder_;
  bool is_valid_text_ = false;

  size_t expected_ = 0;
  // What has been appended: the values, and then those of the codes.
  Array<std::byte> values_;
  Array<Row> codes_;
  std::vector<Owner> owners_;
};

}  // namespace trawl::pq
