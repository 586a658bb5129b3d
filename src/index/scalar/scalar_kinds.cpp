#include "index/scalar/scalar_kinds.h"

#include "index/scalar/key_segment.h"

namespace trawl::indexing {
namespace {

class ScalarKind final : public IndexKind {
 public:
  explicit ScalarKind(std::string_view name) : name_(name) {}

  std::string_view name() const override { return name_; }

  void check_type(const Field& column) const override {
    const Type& key = key_type_of(column.type);
    const bool has_keys = !key.is_nested() && key.id() != TypeId::Null;
    if (!has_keys || (column.type.is_list() && this != &bitmap_kind())) {
      throw error(sqlstate::datatype_mismatch, "a {} index cannot hold \"{}\", which is {}", name_,
                  column.name, column.type.to_string())
          .with_hint(has_keys ? "USING bitmap indexes a list's elements." : "");
    }
  }

  std::string check_options(const IndexOptions& written) const override {
    if (!written.empty()) {
      throw error(sqlstate::invalid_parameter_value, "a {} index has no option \"{}\"", name_,
                  written.front().first);
    }
    return {};
  }

  std::string version(const std::string& /*options*/) const override { return "1"; }

  std::unique_ptr<SegmentBuilder> make_builder(const Type& type, const std::string& /*options*/,
                                               const QueryContext& context) const override {
    return make_key_segment_builder(type, context);
  }

  std::unique_ptr<const SegmentBody> open(std::span<const std::byte> bytes,
                                          const Type& type) const override {
    return std::make_unique<KeySegment>(bytes, type);
  }

 private:
  std::string_view name_;
};

}  // namespace

const IndexKind& btree_kind() {
  static const ScalarKind kind("btree");
  return kind;
}

const IndexKind& bitmap_kind() {
  static const ScalarKind kind("bitmap");
  return kind;
}

bool is_scalar(const IndexKind& kind) {
  return &kind == &btree_kind() || &kind == &bitmap_kind();
}

}  // namespace trawl::indexing
