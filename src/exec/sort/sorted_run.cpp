#include "exec/sort/sorted_run.h"

#include <algorithm>
#include <array>

#include "base/numeric.h"
#include "base/scheduler.h"
#include "column/compare.h"
#include "exec/batch_builder.h"
#include "exec/spill/spill_space.h"

namespace trawl {
namespace {

// Only so many are gathered at a time, so that the rows are not held twice.
constexpr size_t blocks_per_write = 16;

// A directory is a column of each block's offset and then its size.
SpillFile::Block write_directory(std::span<const SpillFile::Block> blocks, SpillFile& file) {
  Vector numbers = Vector::allocate(TypeId::Int64, 2 * blocks.size());
  auto* next = numbers.mutable_values<uint64_t>();
  for (const SpillFile::Block& block : blocks) {
    *next++ = block.offset;
    *next++ = block.size;
  }
  return file.write({{numbers}, numbers.size()});
}

std::vector<SpillFile::Block> read_directory(SpillFile::Block directory, const SpillFile& file) {
  const Batch rows = file.read(directory, std::array{Type(TypeId::Int64)}, nullptr);
  const auto* numbers = rows.columns[0].values<uint64_t>();
  std::vector<SpillFile::Block> blocks;
  for (size_t i = 0; i < rows.size; i += 2) {
    blocks.push_back({numbers[i], numbers[i + 1]});
  }
  return blocks;
}

int compare_first_rows(const Vector& a, const Vector& b, const SortColumn& key) {
  if (a.is_null(0) != b.is_null(0)) {
    return a.is_null(0) == (key.nulls == NullOrder::First) ? -1 : 1;
  }
  const bool ascends = key.direction == SortDirection::Ascending;
  return compare_rows(ascends ? a : b, 0, ascends ? b : a, 0);
}

}  // namespace

void SortedRun::append(const SortedRows& sorted, size_t block_weight, const QueryContext& context) {
  const size_t row_weight = weight_of(sorted.rows) / sorted.rows.size;
  const size_t block_rows = std::max<size_t>(block_weight / row_weight, 1);
  std::vector<SpillFile::Block> blocks(ceil_divide(sorted.size(), block_rows));
  parallel_for(context, ceil_divide(blocks.size(), blocks_per_write), [&](size_t write) {
    context.cancellation->check();
    const size_t first = write * blocks_per_write * block_rows;
    const size_t count = std::min(blocks_per_write * block_rows, sorted.size() - first);
    std::vector<Row> cuts;
    for (size_t cut = 0; cut < count; cut += block_rows) {
      cuts.push_back(static_cast<Row>(cut));
    }
    cuts.push_back(static_cast<Row>(count));
    std::ranges::copy(file->write(sorted.rows.take(sorted.range(first, count)), cuts),
                      &blocks[write * blocks_per_write]);
  });
  for (const SpillFile::Block& block : blocks) {
    largest_block = std::max<size_t>(largest_block, block.size);
  }
  // A merge holds a directory of each run too.
  constexpr size_t blocks_per_directory = 64;
  for (size_t first = 0; first < blocks.size(); first += blocks_per_directory) {
    const size_t count = std::min(blocks_per_directory, blocks.size() - first);
    directories.push_back(write_directory(std::span(blocks).subspan(first, count), *file));
  }
}

RunMerge::RunMerge(std::vector<SortedRun> runs, std::vector<SortColumn> keys, size_t part_weight,
                   AccountPtr account)
    : keys_(std::move(keys)), part_weight_(part_weight), account_(std::move(account)) {
  cursors_.reserve(runs.size());
  for (SortedRun& run : runs) {
    advance(cursors_.emplace_back(std::move(run)));
  }
}

std::optional<SortedRows> RunMerge::next(const QueryContext& context) {
  if (heap_.empty()) {
    return std::nullopt;
  }
  std::vector<Batch> batches;
  if (carried_.size > 0) {
    batches.push_back(std::exchange(carried_, {}));
  }
  for (size_t weight = 0; !heap_.empty() && weight <= part_weight_;) {
    context.cancellation->check();
    Cursor& cursor = pop();
    weight += weight_of(batches.emplace_back(std::move(cursor.head)));
    advance(cursor);
  }
  if (heap_.empty()) {
    return SortedRows(std::move(batches), keys_, context);
  }
  // The first row to wait is sorted with the others. Those that tie with it precede it in its run.
  batches.push_back(heap_.front()->head.slice(0, 1));
  SortedRows sorted(std::move(batches), keys_, context);
  const size_t place = std::ranges::find(sorted.order, sorted.size() - 1) - sorted.order.begin();
  BatchBuilder rest(account_);
  rest.append(sorted.rows, sorted.range(place + 1, sorted.size() - place - 1));
  carried_ = rest.finish();
  sorted.order.resize(place);
  return sorted;
}

void RunMerge::advance(Cursor& cursor) {
  const SortedRun& run = cursor.run;
  if (cursor.blocks.empty() && cursor.next_directory == run.directories.size()) {
    cursor = {};
    return;
  }
  if (cursor.blocks.empty()) {
    cursor.blocks = read_directory(run.directories[cursor.next_directory++], *run.file);
    std::ranges::reverse(cursor.blocks);
  }
  cursor.head = run.file->read(cursor.blocks.back(), account_);
  cursor.blocks.pop_back();
  heap_.push_back(&cursor);
  std::ranges::push_heap(heap_, [&](auto* a, auto* b) { return comes_after(*a, *b); });
}

RunMerge::Cursor& RunMerge::pop() {
  std::ranges::pop_heap(heap_, [&](auto* a, auto* b) { return comes_after(*a, *b); });
  Cursor& first = *heap_.back();
  heap_.pop_back();
  return first;
}

bool RunMerge::comes_after(const Cursor& a, const Cursor& b) const {
  for (const SortColumn& key : keys_) {
    const int order =
        compare_first_rows(a.head.columns[key.position], b.head.columns[key.position], key);
    if (order != 0) {
      return order > 0;
    }
  }
  return false;
}

}  // namespace trawl
