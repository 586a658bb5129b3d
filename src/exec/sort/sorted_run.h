// Sorted rows on disk, and the merging of them.
//
// A run is written in small blocks. A merge holds the next block of each run, reads blocks in the
// order of their first rows until it has a part, and sorts them with the in-memory sort. What comes
// before the next block's first row is final. The rest, at most a block of each run, is carried on.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/sort/sorted_rows.h"
#include "exec/spill/spill_file.h"

namespace trawl {

struct SortedRun {
  std::shared_ptr<SpillFile> file;
  // Each lists some of the blocks. They are on disk too, so a run costs next to no memory.
  std::vector<SpillFile::Block> directories;
  // In bytes: what the run adds to a merge.
  size_t largest_block = 0;

  // The rows come after those so far.
  void append(const SortedRows& sorted, size_t block_weight, const QueryContext& context);
};

class RunMerge {
 public:
  // Rows of different runs never tie on `keys`.
  RunMerge(std::vector<SortedRun> runs, std::vector<SortColumn> keys, size_t part_weight,
           AccountPtr account);

  // The next rows in order, at least one and about a part of them; empty at the end.
  std::optional<SortedRows> next(const QueryContext& context);

 private:
  struct Cursor {
    SortedRun run;
    size_t next_directory = 0;
    // What is left of the present directory, last first.
    std::vector<SpillFile::Block> blocks;
    Batch head;
  };

  // Reads the cursor's next block, if it has one, and puts it on the heap.
  void advance(Cursor& cursor);
  Cursor& pop();
  bool comes_after(const Cursor& a, const Cursor& b) const;

  std::vector<SortColumn> keys_;
  size_t part_weight_;
  AccountPtr account_;
  std::vector<Cursor> cursors_;
  // By the first rows of their heads.
  std::vector<Cursor*> heap_;
  Batch carried_;
};

}  // namespace trawl
