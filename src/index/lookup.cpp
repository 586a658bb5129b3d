#include "index/lookup.h"

namespace trawl::indexing {
namespace {

class KnownRows final : public Lookup {
 public:
  explicit KnownRows(RowBitmap rows) : rows_(std::move(rows)) {}

  RowBitmap rows(Truth truth) override { return truth == Truth::True ? rows_ : RowBitmap(); }
  double estimated_rows(Truth truth) override { return static_cast<double>(rows(truth).count()); }
  std::vector<const ColumnIndex*> indexes() const override { return {}; }

 private:
  RowBitmap rows_;
};

}  // namespace

std::shared_ptr<Lookup> make_lookup(RowBitmap rows) {
  return std::make_shared<KnownRows>(std::move(rows));
}

std::optional<RowBitmap> intersect(std::span<const std::shared_ptr<Lookup>> lookups) {
  if (lookups.empty()) {
    return std::nullopt;
  }
  RowBitmap rows = lookups.front()->rows(Truth::True);
  for (size_t i = 1; i < lookups.size() && !rows.empty(); ++i) {
    rows &= lookups[i]->rows(Truth::True);
  }
  return rows;
}

}  // namespace trawl::indexing
