// Feeds arbitrary bytes, under a right checksum, to the reader of serialized plans. What it accepts
// is printed, and must survive being written and read again.

#include <zlib.h>

#include <cstring>

#include "checks.h"
#include "plan/explain.h"
#include "plan/serialize/serialize.h"

namespace trawl::fuzz {
namespace {

class Table final : public TableSource {
 public:
  std::string describe() const override { return "t"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return 4; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }
  std::unique_ptr<BatchSource> scan(ScanRequest /*request*/,
                                    const QueryContext& /*context*/) const override {
    unreachable();
  }

 private:
  // The columns that the seeds read.
  Schema schema_{{{"x", TypeId::Int32}, {"y", TypeId::Int32}, {"s", TypeId::Text}}};
};

// Every name is that one table.
class Finder final : public SourceFinder {
 public:
  SourceLocator locate(const TableSource& /*source*/) const override { return {.name = {"t"}}; }
  TableSourcePtr find(const SourceLocator& /*locator*/) override { return table_; }

 private:
  TableSourcePtr table_ = std::make_shared<Table>();
};

}  // namespace
}  // namespace trawl::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl;
  std::string bytes(fuzz::as_text(data, size));
  if (size >= sizeof(uint32_t)) {
    const auto checksum = static_cast<uint32_t>(crc32_z(0, data, size - sizeof(uint32_t)));
    std::memcpy(&bytes[size - sizeof(checksum)], &checksum, sizeof(checksum));
  }
  fuzz::Finder finder;
  fuzz::accepts([&] {
    const Plan plan = deserialize_plan(bytes, finder);
    explain(plan);
    const std::string written = serialize_plan(plan, finder);
    std::string again;
    fuzz::accepts([&] { again = serialize_plan(deserialize_plan(written, finder), finder); });
    fuzz::require(again == written, "a plan does not survive being written");
  });
  return 0;
}
