#include "storage/iceberg/manifest.h"

#include <algorithm>
#include <cmath>

#include "storage/iceberg/single_value.h"

namespace trawl::iceberg {
namespace {

bool is_nan(const Value& value) {
  return value.type().is_float() && std::isnan(value.as_double());
}

}  // namespace

const ColumnMetrics* DataFile::metrics_of(FieldId field) const {
  const auto found = std::ranges::lower_bound(metrics, field, {}, &ColumnMetrics::field);
  return found != metrics.end() && found->field == field ? &*found : nullptr;
}

std::string partition_key(const DataFile& file) {
  std::string key = std::to_string(file.spec_id);
  for (const Value& value : file.partition) {
    if (value.is_null() || is_nan(value)) {
      key += value.is_null() ? "/null" : "/nan";
    } else {
      const std::string bytes = encode_bound(value);
      key += fmt::format("/{}:{}", bytes.size(), bytes);
    }
  }
  return key;
}

}  // namespace trawl::iceberg
