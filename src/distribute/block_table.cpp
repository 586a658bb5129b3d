#include "distribute/block_table.h"

#include "base/error.h"
#include "exec/spill/row_block.h"
#include "storage/memory/morsel_scan.h"

namespace trawl::cluster {

BlockTable::BlockTable(Schema schema, const std::string& temp_directory)
    : schema_(std::move(schema)), may_spill_(!temp_directory.empty()), file_(temp_directory) {
  std::ranges::transform(schema_.fields, std::back_inserter(types_), &Field::type);
}

void BlockTable::add(Place place, std::string_view block, const QueryContext& context) {
  if (blocks_.contains(place)) {
    throw error(sqlstate::data_corrupted, "a task has received a message twice");
  }
  Buffer bytes(block.size(), context.memory);
  std::memcpy(bytes.data(), block.data(), block.size());
  Batch rows = read_block(std::move(bytes), types_, context.memory);
  row_count_ += rows.size;
  // Operators begin to spill at a quarter, and should have some of that for themselves.
  if (may_spill_ && context.memory->used() > context.memory->limit() / 8) {
    blocks_.emplace(place, file_.write(rows));
  } else {
    blocks_.emplace(place, std::move(rows));
  }
}

std::unique_ptr<BatchSource> BlockTable::scan(ScanRequest request,
                                              const QueryContext& context) const {
  std::vector<const std::variant<Batch, SpillFile::Block>*> blocks;
  for (const auto& [place, block] : blocks_) {
    blocks.push_back(&block);
  }
  const auto morsel_at = [this, blocks, &context](size_t number) {
    const auto* held = std::get_if<Batch>(blocks[number]);
    const Batch rows =
        held != nullptr ? *held
                        : file_.read(std::get<SpillFile::Block>(*blocks[number]), context.memory);
    return Morsel{number, rows.size, [rows](size_t field, size_t first, size_t count) {
                    return rows.columns[field].slice(first, count);
                  }};
  };
  return scan_morsels(std::move(request), context, row_count_, blocks.size(), morsel_at);
}

}  // namespace trawl::cluster
