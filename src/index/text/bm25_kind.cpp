#include "index/text/bm25_kind.h"

#include "function/search/text_options.h"
#include "function/search/text_search.h"
#include "index/text/text_segment.h"

namespace trawl::indexing {
namespace {

class Bm25Kind final : public IndexKind {
 public:
  std::string_view name() const override { return "bm25"; }

  void check_type(const Field& column) const override {
    if (as_document_type(column.type) != column.type) {
      throw error(sqlstate::datatype_mismatch,
                  "a bm25 index holds TEXT or lists of it, and \"{}\" is {}", column.name,
                  column.type.to_string());
    }
  }

  std::string check_options(const IndexOptions& written) const override {
    return to_string(read_text_options(written));
  }

  std::string version(const std::string& options) const override {
    return "format 1, " + analyzer_version(parse_text_options(options));
  }

  std::unique_ptr<SegmentBuilder> make_builder(const Type& /*type*/, const std::string& options,
                                               const QueryContext& context) const override {
    return make_text_segment_builder(options, nullptr, context);
  }

  std::unique_ptr<const SegmentBody> open(std::span<const std::byte> bytes,
                                          const Type& /*type*/) const override {
    return std::make_unique<TextSegment>(bytes);
  }
};

}  // namespace

const IndexKind& bm25_kind() {
  static const Bm25Kind kind;
  return kind;
}

}  // namespace trawl::indexing
