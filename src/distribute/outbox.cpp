#include "distribute/outbox.h"

#include <algorithm>

#include "base/error.h"
#include "column/hashing.h"
#include "distribute/messages.h"
#include "exec/concatenate.h"
#include "exec/execution.h"
#include "exec/spill/row_block.h"

namespace trawl::cluster {
namespace {

// Large enough that the scheduler's cost for a message does not count.
constexpr size_t message_bytes = 512 << 10;

// The messages of one batch.
class Parcel {
 public:
  explicit Parcel(const AccountPtr& account) : bytes_(account) {}

  // To each task from `first_task` to `end_task`.
  void add(const Batch& rows, size_t first, size_t count, size_t first_task, size_t end_task) {
    const size_t start = bytes_.size();
    append_block(rows, first, count, bytes_);
    for (size_t task = first_task; task < end_task; ++task) {
      blocks_.push_back({task, start, bytes_.size() - start});
    }
  }

  Batch finish(Sender sender, int32_t& sequence) && {
    Batch messages{.size = blocks_.size()};
    for (const Field& field : message::schema().fields) {
      messages.columns.push_back(Vector::allocate(field.type, messages.size));
    }
    const auto numbers = [&](message::Place place) {
      return messages.columns[place].mutable_values<int32_t>();
    };
    const std::shared_ptr<std::byte> bytes = std::move(bytes_).release().share();
    for (size_t i = 0; i < messages.size; ++i) {
      const std::string_view block(reinterpret_cast<const char*>(bytes.get()) + blocks_[i].start,
                                   blocks_[i].size);
      numbers(message::task)[i] = static_cast<int32_t>(blocks_[i].task);
      numbers(message::stage)[i] = static_cast<int32_t>(sender.stage);
      numbers(message::origin)[i] = static_cast<int32_t>(sender.task);
      numbers(message::sequence)[i] = sequence++;
      messages.columns[message::checksum].mutable_values<int64_t>()[i] =
          message::checksum_of(block, sender.stage);
      messages.columns[message::rows].mutable_values<StringView>()[i] = StringView(block);
    }
    messages.columns[message::rows].keep_alive(bytes);
    return messages;
  }

 private:
  struct Block {
    size_t task;
    size_t start;
    size_t size;
  };

  Array<std::byte> bytes_;
  std::vector<Block> blocks_;
};

class Packer final : public BatchCursor {
 public:
  Packer(const Plan& plan, const Routing& routing, Sender sender, const std::string& temp_directory,
         const QueryContext& context)
      : execution_(plan, context, temp_directory),
        routing_(routing),
        sender_(sender),
        context_(context) {}

  std::optional<size_t> next_morsel() override {
    return std::exchange(has_started_, true) ? std::nullopt : std::optional<size_t>(0);
  }

  std::optional<Batch> next_batch() override {
    std::optional<Batch> rows = collect();
    if (!rows) {
      return std::nullopt;
    }
    Parcel parcel(context_.memory);
    const size_t receivers = routing_.receiver_count;
    if (!routing_.keys.empty()) {
      add_by_keys(std::move(*rows), parcel);
    } else if (routing_.route == Route::Deal) {
      const size_t task = sender_.task % receivers;
      parcel.add(*rows, 0, rows->size, task, task + 1);
    } else {
      parcel.add(*rows, 0, rows->size, 0, receivers);
    }
    return std::move(parcel).finish(sender_, sequence_);
  }

 private:
  // Enough for a message to each receiver. They are flat.
  std::optional<Batch> collect() {
    const size_t messages = routing_.keys.empty() ? 1 : routing_.receiver_count;
    const size_t wanted = std::min(messages * message_bytes, context_.memory->limit() / 32);
    std::vector<Batch> batches;
    for (size_t bytes = 0; bytes < wanted;) {
      std::optional<Batch> batch = execution_.next();
      if (!batch) {
        break;
      }
      std::ranges::transform(batch->columns, batch->columns.begin(), &Vector::flatten);
      bytes += batch->byte_size() + batch->size;
      batches.push_back(std::move(*batch));
    }
    return batches.empty() ? std::nullopt
                           : std::optional(concatenate(std::move(batches), context_));
  }

  void add_by_keys(Batch rows, Parcel& parcel) {
    std::vector<Vector> keys;
    for (const size_t key : routing_.keys) {
      keys.push_back(rows.columns[key]);
    }
    rows.columns.resize(routing_.sent_columns);
    if (routing_.route == Route::HashWithWitnesses) {
      add_witnesses(rows, keys[0], parcel);
    }
    Array<uint64_t> tasks(rows.size, context_.memory);
    hash_rows(keys, rows.size, tasks.data());
    // Hashed again, or the receiver's tables and spills would find the bits that they use alike.
    for (uint64_t& task : tasks) {
      task = ((hash_word(~task) >> 32U) * routing_.receiver_count) >> 32U;
    }
    const auto [order, starts] = sort_into_buckets(tasks, routing_.receiver_count, context_.memory);
    const Batch sorted = rows.take(order);
    for (size_t task = 0; task < routing_.receiver_count; ++task) {
      if (const size_t count = starts[task + 1] - starts[task]; count > 0) {
        parcel.add(sorted, starts[task], count, task, task + 1);
      }
    }
  }

  // A row that a task has twice changes nothing in a test of membership.
  void add_witnesses(const Batch& rows, const Vector& key, Parcel& parcel) {
    for (size_t row = 0; row < rows.size && !has_sent_null_; ++row) {
      has_sent_null_ = key.is_null(row);
      if (has_sent_null_ || (row == 0 && sequence_ == 0)) {
        parcel.add(rows, row, 1, 0, routing_.receiver_count);
      }
    }
  }

  Execution execution_;
  const Routing& routing_;
  Sender sender_;
  const QueryContext& context_;
  bool has_started_ = false;
  bool has_sent_null_ = false;
  int32_t sequence_ = 0;
};

class Outbox final : public TableSource {
 public:
  Outbox(Plan plan, Routing routing, Sender sender, std::string temp_directory)
      : plan_(std::move(plan)),
        routing_(std::move(routing)),
        sender_(sender),
        temp_directory_(std::move(temp_directory)) {}

  std::string describe() const override { return "messages"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return std::nullopt; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    check(request.output_count == schema_.fields.size(), "messages are read whole");
    return std::make_unique<Source>(*this, context);
  }

 private:
  struct Source final : BatchSource {
    Source(const Outbox& outbox, const QueryContext& context) : outbox(outbox), context(context) {}

    size_t max_cursors() const override { return 1; }
    std::unique_ptr<BatchCursor> open_cursor() override {
      return std::make_unique<Packer>(outbox.plan_, outbox.routing_, outbox.sender_,
                                      outbox.temp_directory_, context);
    }

    const Outbox& outbox;
    const QueryContext& context;
  };

  Plan plan_;
  Routing routing_;
  Sender sender_;
  std::string temp_directory_;
  Schema schema_ = message::schema();
};

}  // namespace

Plan as_messages(Plan plan, Routing routing, Sender sender, std::string temp_directory) {
  plan::Scan scan{std::make_shared<Outbox>(std::move(plan), std::move(routing), sender,
                                           std::move(temp_directory))};
  IdAllocator ids;
  for (const Field& field : scan.source->schema().fields) {
    scan.columns.push_back({ids.make_column(field.type, field.name), scan.columns.size()});
  }
  return Plan(std::move(scan));
}

}  // namespace trawl::cluster
