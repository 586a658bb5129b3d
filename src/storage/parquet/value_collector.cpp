#include "storage/parquet/value_collector.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "base/vectorize.h"
#include "column/gather.h"
#include "storage/parquet/limits.h"
#include "storage/parquet/spread.h"
#include "storage/scan/code_kernels.h"

namespace trawl::pq {
namespace {

TRAWL_VECTORIZED bool is_ascii(ByteSpan bytes) {
  uint8_t seen = 0;
  for (const std::byte byte : bytes) {
    seen |= static_cast<uint8_t>(byte);
  }
  return seen < 0x80;
}

// Spares the check of each string where that is needless, as it is for most pages.
bool is_surely_valid(const LeafFormat& format, const PageDecoder& decoder) {
  return format.type.id() != TypeId::Text || is_ascii(decoder.data().bytes);
}

void add_owner(std::vector<Owner>& owners, const Owner& owner) {
  if (owners.empty() || owners.back() != owner) {
    owners.push_back(owner);
  }
}

}  // namespace

ValueCollector::ValueCollector(LeafFormat format, PageReader& pages, AccountPtr account)
    : format_(std::move(format)),
      value_size_(value_size(format_.type.physical())),
      pages_(pages),
      account_(std::move(account)),
      long_lists_(account_) {}

void ValueCollector::charge_elements(size_t count) {
  limit_values(count, "a batch of lists");
  if (const size_t bytes = count * value_size_; bytes > long_lists_.bytes()) {
    long_lists_.resize(bytes);
  }
}

void ValueCollector::leave_page() {
  is_page_open_ = false;
  decoder_.reset();
}

void ValueCollector::open_page() {
  const PageHeader& header = pages_.header();
  if (header.encoding == PageEncoding::RleDictionary ||
      header.encoding == PageEncoding::PlainDictionary) {
    ByteReader input(pages_.values().bytes);
    const auto bit_width = input.read<uint8_t>();
    code_decoder_ = RleDecoder(input.rest(), bit_width);
    if (!dictionary_) {
      load_dictionary();
    }
  } else {
    decoder_ =
        make_page_decoder(format_, header.encoding, pages_.values(), header.value_count, account_);
    is_valid_text_ = is_surely_valid(format_, *decoder_);
  }
  is_page_open_ = true;
}

void ValueCollector::load_dictionary() {
  const auto [page, size] = pages_.read_dictionary();
  const bool is_bytes = format_.stored == StoredType::Bytes;
  const bool is_boolean = format_.stored == StoredType::Boolean;
  const size_t least_bits = is_boolean ? 1 : 8 * (is_bytes ? 4 : format_.stored_size);
  expect(size <= page.bytes.size() * 8 / least_bits, "the dictionary is shorter than it states");

  const bool is_aligned = reinterpret_cast<uintptr_t>(page.bytes.data()) % value_size_ == 0;
  if (format_.conversion == Conversion::None && !is_bytes && !is_boolean && is_aligned) {
    // The entry for NULL lies in the page's padding.
    entries_ = Vector::wrap(format_.type, size + 1, page.bytes.data(), page.owner);
  } else {
    Buffer values((size + 1) * value_size_, account_);
    std::vector<Owner> owners;
    if (size > 0) {
      const auto decoder = make_page_decoder(format_, PageEncoding::Plain, page, size, account_);
      decode(*decoder, is_surely_valid(format_, *decoder), RowSet::range(0, size), values.data(),
             owners);
    }
    std::memset(values.data() + (size * value_size_), 0, value_size_);
    entries_ = Vector::wrap(format_.type, size + 1, std::move(values));
    for (Owner& owner : owners) {
      entries_.keep_alive(std::move(owner));
    }
  }
  dictionary_ = std::make_shared<const Vector>(entries_.slice(0, size));
}

const std::shared_ptr<const Vector>& ValueCollector::dictionary() {
  if (!dictionary_) {
    load_dictionary();
  }
  return dictionary_;
}

// A column that may be NULL seldom is, and operators are faster on a dictionary without one.
const std::shared_ptr<const Vector>& ValueCollector::dictionary_with_null() {
  if (!dictionary_with_null_) {
    const size_t null_entry = dictionary()->size();
    Vector entries = entries_;
    entries.mutable_validity()[null_entry] = 0;
    dictionary_with_null_ = std::make_shared<const Vector>(std::move(entries));
  }
  return dictionary_with_null_;
}

void ValueCollector::append(const RowSet& positions) {
  if (positions.size == 0) {
    return;
  }
  if (!is_page_open_) {
    open_page();
  }
  if (decoder_) {
    look_up_codes();
    decode(*decoder_, is_valid_text_, positions, extend_values(positions.size), owners_);
  } else {
    append_codes(positions);
  }
}

void ValueCollector::append_codes(const RowSet& positions) {
  codes_.reserve(expected_);
  Row* codes = codes_.extend(positions.size);
  code_decoder_.read(positions, codes);
  expect(code_decoder_.value_mask() < dictionary_->size() ||
             greatest_code({codes, positions.size}) < dictionary_->size(),
         "a code lies outside its dictionary");
}

void ValueCollector::look_up_codes() {
  if (codes_.empty()) {
    return;
  }
  gather(dictionary_->values<void>(), value_size_, codes_.first(codes_.size()),
         extend_values(codes_.size()));
  if (dictionary_->strings()) {
    add_owner(owners_, dictionary_->strings());
  }
  codes_.clear();
}

std::byte* ValueCollector::extend_values(size_t count) {
  values_.reserve(expected_ * value_size_);
  return values_.extend(count * value_size_);
}

void ValueCollector::decode(PageDecoder& decoder, bool is_valid_text, const RowSet& positions,
                            std::byte* out, std::vector<Owner>& owners) const {
  if (format_.conversion != Conversion::None) {
    expect(format_.stored != StoredType::FixedBytes ||
               positions.size * format_.stored_size <= decoder.data().bytes.size(),
           "a page has fewer values than its header states");
    Buffer stored(positions.size * format_.stored_size);
    decoder.read(positions, stored.data());
    convert_values(format_, stored.data(), positions.size, out);
    if (format_.conversion == Conversion::FixedString) {
      owners.push_back(std::move(stored).share());
    }
    return;
  }
  decoder.read(positions, out);
  if (format_.stored == StoredType::Bytes) {
    add_owner(owners, decoder.data().owner);
  }
  if (!is_valid_text) {
    for (const StringView& text : std::span(reinterpret_cast<StringView*>(out), positions.size)) {
      if (!is_valid_utf8(text.text())) {
        throw error(sqlstate::invalid_encoding, "a string is not valid UTF-8");
      }
    }
  }
}

Vector ValueCollector::finish(Array<uint8_t> validity) {
  long_lists_.resize(0);
  const size_t count = (values_.size() / value_size_) + codes_.size();
  const bool has_nulls = validity.size() > count;
  const size_t size = has_nulls ? validity.size() : count;
  if (values_.empty() && !codes_.empty()) {
    if (has_nulls) {
      codes_.resize(size);
      spread_codes(codes_.data(), count, validity, static_cast<Row>(dictionary_->size()));
    }
    return Vector::with_codes(
        has_nulls || dictionary_with_null_ ? dictionary_with_null() : dictionary_,
        std::exchange(codes_, {}));
  }

  look_up_codes();
  values_.resize(size * value_size_);
  if (has_nulls) {
    spread_values(values_.data(), value_size_, count, validity);
  }
  Vector result = Vector::wrap(format_.type, size, std::exchange(values_, {}).release());
  if (has_nulls) {
    result.set_validity(std::move(validity));
  }
  if (!owners_.empty()) {
    result.keep_alive(owners_.size() == 1 ? owners_.front()
                                          : std::make_shared<std::vector<Owner>>(owners_));
    owners_.clear();
  }
  return result;
}

}  // namespace trawl::pq
