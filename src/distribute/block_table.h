// Rows that a task was sent, as a table. Once memory runs short, further ones wait on disk.

#pragma once

#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "exec/spill/spill_file.h"
#include "plan/table_source.h"

namespace trawl::cluster {

class BlockTable final : public TableSource {
 public:
  // Blocks are scanned in this order: by the task that sent them, and then as it did.
  using Place = std::pair<int32_t, int32_t>;

  BlockTable(Schema schema, const std::string& temp_directory);

  // Before it is shared. Takes what append_block() wrote.
  void add(Place place, std::string_view block, const QueryContext& context);

  std::string describe() const override { return "received rows"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return row_count_; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }
  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override;

 private:
  Schema schema_;
  std::vector<Type> types_;
  bool may_spill_;
  SpillFile file_;
  std::map<Place, std::variant<Batch, SpillFile::Block>> blocks_;
  uint64_t row_count_ = 0;
};

}  // namespace trawl::cluster
