#include "storage/text/encoding.h"

#include <arrow/util/utf8.h>
#include <unicode/ucnv.h>

#include <algorithm>

#include "base/error.h"
#include "function/text_scanner.h"

namespace trawl::text {
namespace {

using namespace std::string_view_literals;

// Stands in for invalid input. No conversion gives a lone surrogate otherwise.
constexpr char16_t lone_surrogate = 0xdc00;

void mark_invalid(const void* /*context*/, UConverterToUnicodeArgs* arguments,
                  const char* /*bytes*/, int32_t /*size*/, UConverterCallbackReason reason,
                  UErrorCode* status) {
  if (reason <= UCNV_IRREGULAR) {
    *status = U_ZERO_ERROR;
    check(arguments->target < arguments->targetLimit, "the target has room for any input");
    *arguments->target++ = lone_surrogate;
  }
}

bool is_high(char byte) {
  return static_cast<uint8_t>(byte) >= 0x80;
}

}  // namespace

Transcoder::Transcoder(const std::string& encoding) : converter_(nullptr, ucnv_close) {
  UErrorCode status = U_ZERO_ERROR;
  converter_.reset(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter_.get(), mark_invalid, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status)) {
    throw error(sqlstate::invalid_parameter_value, "there is no encoding \"{}\"", encoding)
        .with_hint("Some are utf-8, utf-16le, windows-1252, windows-1251, shift_jis and gb18030.");
  }
}

bool Transcoder::is_from_utf8() const {
  return ucnv_getType(converter_.get()) == UCNV_UTF8;
}

void Transcoder::append(std::string_view bytes, bool is_last, Array<char>& out) {
  const size_t held = units_.size();
  units_.resize(held + (4 * bytes.size()) + 64);
  char16_t* end = units_.data() + held;
  const char* source = bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &end, units_.data() + units_.size(), &source,
                 source + bytes.size(), nullptr, static_cast<UBool>(is_last), &status);
  check(U_SUCCESS(status), "the target has room for any input");
  units_.resize(end - units_.data());

  const size_t count =
      units_.size() - (!is_last && !units_.empty() && U16_IS_LEAD(units_.back()) ? 1 : 0);
  size_t size = out.size();
  out.extend(3 * count);
  for (size_t i = 0; i < count;) {
    UChar32 code = 0;
    U16_NEXT(units_, i, count, code);
    U8_APPEND_UNSAFE(out, size, code);
  }
  out.resize(size);
  units_.erase(0, count);
}

std::string marked_encoding(std::string_view start) {
  constexpr std::pair<std::string_view, const char*> marks[] = {{"\xef\xbb\xbf"sv, "UTF-8"},
                                                                {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                {"\xff\xfe"sv, "UTF-16LE"},
                                                                {"\xfe\xff"sv, "UTF-16BE"}};
  for (const auto& [mark, encoding] : marks) {
    if (start.starts_with(mark)) {
      return encoding;
    }
  }
  // In UTF-16, each digit, delimiter and line break has a zero on the same side.
  start = start.substr(0, 1024);
  size_t zeros[2] = {};
  for (size_t i = 0; i < start.size(); ++i) {
    zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  }
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more < 2 || more * 10 < start.size() || fewer * 4 > more) {
    return "";
  }
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

bool is_utf8(std::string_view bytes) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(bytes);
}

bool is_western(std::string_view bytes) {
  const auto is_accented_letter = [](char byte) { return static_cast<uint8_t>(byte) >= 0xc0; };
  for (const auto* start = std::ranges::find_if(bytes, is_high); start != bytes.end();) {
    const auto* end = std::find_if_not(start, bytes.end(), is_high);
    const std::string_view run(start, end);
    const bool is_in_word =
        (start != bytes.begin() && is_letter(start[-1])) || (end != bytes.end() && is_letter(*end));
    const auto letters = std::ranges::count_if(run, is_accented_letter);
    const bool has_unassigned = run.find_first_of("\x81\x8d\x8f\x90\x9d") != std::string_view::npos;
    if (has_unassigned || is_utf8(run) || run.size() > 4 || letters > (is_in_word ? 3 : 1)) {
      return false;
    }
    start = std::find_if(end, bytes.end(), is_high);
  }
  return true;
}

}  // namespace trawl::text
