#include "index/build.h"

#include <algorithm>

#include "base/scheduler.h"

namespace trawl::indexing {
namespace {

// Less than this is not worth a segment of its own, which every query would have to visit.
constexpr double least_share_bytes = 4 << 20;
constexpr size_t most_builder_bytes = size_t{1} << 30U;
constexpr size_t most_shared_builder_bytes = size_t{8} << 30U;
// A thread needs about this much for its scan and a builder of some use.
constexpr size_t least_thread_bytes = 32 << 20;

Gap slice(const Gap& gap, int64_t offset, int64_t count) {
  return {{gap.range.file, gap.range.first + offset, count}, {gap.rows.first + offset, count}};
}

// Feeds a share to builders, and starts another segment whenever one has grown to its budget.
class ShareBuilder {
 public:
  ShareBuilder(const ColumnIndex& index, const BuildRequest& request, const Share& share,
               size_t budget, const QueryContext& context)
      : index_(index), request_(request), share_(share), budget_(budget), context_(context) {}

  void run() {
    for (size_t i = 0; i < share_.size();) {
      RowRange rows = share_[i].rows;
      for (++i; i < share_.size() && share_[i].rows.first == rows.end(); ++i) {
        rows.count += share_[i].rows.count;
      }
      read(rows);
    }
    store();
  }

 private:
  void read(RowRange rows) {
    const TableIndexes& table = index_.table();
    const Expr address = make_column(ColumnId{1}, TypeId::Int64);
    const auto bound = [&](CompareOp op, int64_t row) {
      return make_compare(op, address, make_literal(Value::bigint(row)));
    };
    const auto source = table.storage().scan_stored(
        {.columns = {{ColumnId{0}, index_.definition().field}, {ColumnId{1}, table.offset_field()}},
         .output_count = 1,
         .filters = {bound(CompareOp::GreaterEqual, rows.first),
                     bound(CompareOp::Less, rows.end())}},
        context_);
    int64_t left = rows.count;
    for (const auto cursor = source->open_cursor(); cursor->next_morsel();) {
      while (const std::optional<Batch> batch = cursor->next_batch()) {
        context_.cancellation->check();
        const int64_t first = rows.end() - left;
        left -= static_cast<int64_t>(batch->size);
        check(left >= 0, "a scan keeps to its range of addresses");
        add(batch->columns[0], first);
      }
    }
    if (left > 0) {
      throw error(sqlstate::bad_file_format,
                  "the files of {} have fewer rows than its metadata says", table.name());
    }
  }

  std::vector<Row> deleted_within(RowRange rows) const {
    Array<int64_t> addresses;
    index_.table().deleted_rows(context_).collect(rows, addresses);
    std::vector<Row> deleted;
    for (const int64_t address : addresses) {
      deleted.push_back(static_cast<Row>(address - rows.first));
    }
    return deleted;
  }

  void add(const Vector& values, int64_t first_address) {
    if (!builder_) {
      const ColumnIndex::Definition& definition = index_.definition();
      builder_ = request_.make_builder ? request_.make_builder()
                                       : definition.kind->make_builder(
                                             index_.column().type, definition.options, context_);
    }
    if (index_.definition().kind->building() == Building::Together) {
      builder_->add_with_deleted(values, deleted_within({first_address, std::ssize(values)}));
    } else {
      builder_->add(values);
    }
    entries_ += static_cast<int64_t>(values.size());
    if (request_.rows_done != nullptr) {
      *request_.rows_done += static_cast<int64_t>(values.size());
    }
    if (builder_->memory_size() >= budget_ || entries_ >= max_entries / 2) {
      store();
    }
  }

  void store() {
    if (!builder_) {
      return;
    }
    SegmentHeader header{index_.signature()};
    while (entries_ > 0) {
      const Gap& gap = share_[next_gap_];
      const int64_t count = std::min(entries_, gap.rows.count - stored_of_gap_);
      header.ranges.push_back(slice(gap, stored_of_gap_, count).range);
      entries_ -= count;
      stored_of_gap_ += count;
      if (stored_of_gap_ == gap.rows.count) {
        ++next_gap_;
        stored_of_gap_ = 0;
      }
    }
    request_.store(header, *builder_);
    builder_.reset();
  }

  const ColumnIndex& index_;
  const BuildRequest& request_;
  const Share& share_;
  size_t budget_;
  const QueryContext& context_;
  std::unique_ptr<SegmentBuilder> builder_;
  int64_t entries_ = 0;
  // Where the builder's first entry lies in the share.
  size_t next_gap_ = 0;
  int64_t stored_of_gap_ = 0;
};

}  // namespace

std::vector<Share> divide(std::span<const Gap> gaps, int64_t share_rows) {
  std::vector<Share> shares;
  int64_t room = 0;
  for (const Gap& gap : gaps) {
    for (int64_t done = 0; done < gap.rows.count;) {
      if (room == 0) {
        shares.emplace_back();
        room = share_rows;
      }
      const int64_t count = std::min(room, gap.rows.count - done);
      shares.back().push_back(slice(gap, done, count));
      done += count;
      room -= count;
    }
  }
  return shares;
}

double estimated_bytes(const ColumnIndex& index, int64_t rows) {
  const ColumnStatistics values = index.table().source()->statistics(index.definition().field);
  return static_cast<double>(rows) * (values.average_size.value_or(0) + 16);
}

void build_segments(const ColumnIndex& index, const BuildRequest& request,
                    const QueryContext& context) {
  int64_t rows = 0;
  for (const Gap& gap : request.gaps) {
    rows += gap.rows.count;
  }
  const double bytes = estimated_bytes(index, rows);
  const size_t limit = context.memory->limit();
  const bool is_together = index.definition().kind->building() == Building::Together;
  const size_t threads = std::clamp<size_t>(
      std::min(static_cast<size_t>(bytes / least_share_bytes), limit / least_thread_bytes), 1,
      is_together ? 1 : context.threads);
  // The rest is for the scans, for builders' growth in leaps, and for other statements.
  const size_t budget =
      std::min(limit / (4 * threads), is_together ? most_shared_builder_bytes : most_builder_bytes);
  const std::vector<Share> shares =
      divide(request.gaps, ceil_divide(rows, static_cast<int64_t>(threads)));
  parallel_for(context, shares.size(),
               [&](size_t i) { ShareBuilder(index, request, shares[i], budget, context).run(); });
}

SegmentPtr finish_in_memory(const ColumnIndex& index, const SegmentHeader& header,
                            SegmentBuilder& builder, const AccountPtr& account) {
  Array<std::byte> written(account);
  write_segment(header, builder, [&](std::span<const std::byte> bytes) { written.append(bytes); });
  const size_t size = written.size();
  Buffer bytes = std::move(written).release();
  bytes.reallocate(size, size);
  return Segment::hold(std::move(bytes), header.signature, *index.definition().kind,
                       index.column().type);
}

}  // namespace trawl::indexing
