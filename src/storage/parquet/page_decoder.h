// Decoders for the values of one page, in every encoding but the dictionary's.

#pragma once

#include <memory>

#include "storage/parquet/leaf_format.h"
#include "storage/parquet/page_header.h"
#include "storage/scan/row_set.h"

namespace trawl::pq {

class PageDecoder {
 public:
  explicit PageDecoder(SharedBytes data) : data_(std::move(data)) {}
  virtual ~PageDecoder() = default;

  // Writes the values at `positions` to an Array's memory. Positions count the page's values, not
  // its NULLs. There is at least one, and they lie behind those read before.
  virtual void read(const RowSet& positions, std::byte* out) = 0;

  // What string views point into.
  const SharedBytes& data() const { return data_; }

 private:
  SharedBytes data_;
};

// The page has at most `most_values` values.
std::unique_ptr<PageDecoder> make_page_decoder(const LeafFormat& format, PageEncoding encoding,
                                               const SharedBytes& page, size_t most_values,
                                               const AccountPtr& account);

}  // namespace trawl::pq
