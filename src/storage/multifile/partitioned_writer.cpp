#include "storage/multifile/partitioned_writer.h"

#include <algorithm>
#include <unordered_map>

#include "base/scheduler.h"
#include "column/vector_builder.h"
#include "expr/evaluator.h"
#include "storage/multifile/partitions.h"

namespace trawl {
namespace {

// What a column's builder takes besides the blocks that it charges for.
constexpr size_t builder_overhead = sizeof(VectorBuilder) + (4 * Buffer::padding);

struct Partition {
  std::string folder;
  AccountPtr memory;
  MemoryCharge overhead;
  std::vector<VectorBuilder> columns;
  // In the batch at hand.
  std::vector<Row> rows;
};

Evaluator keys_as_text(const Schema& schema, std::span<const size_t> keys,
                       const QueryContext& context) {
  std::vector<ColumnId> layout;
  for (size_t column = 0; column < schema.fields.size(); ++column) {
    layout.push_back(static_cast<ColumnId>(column));
  }
  std::vector<Expr> casts;
  for (const size_t key : keys) {
    casts.push_back(make_cast(make_column(layout[key], schema.fields[key].type), TypeId::Text));
  }
  return {casts, layout, context};
}

std::optional<std::string_view> text_at(const Vector& texts, size_t row) {
  if (texts.is_null(row)) {
    return std::nullopt;
  }
  return texts.base().values<StringView>()[texts.base_row(row)].text();
}

class PartitionedWriter final : public TableWriter {
 public:
  PartitionedWriter(std::unique_ptr<OutputFolder> folder, const Schema& schema,
                    Partitioning partitioning, WriterFactory make_writer,
                    const QueryContext& context)
      : folder_(std::move(folder)),
        schema_(schema),
        partitioning_(std::move(partitioning)),
        make_writer_(std::move(make_writer)),
        context_(context),
        keys_(keys_as_text(schema, partitioning_.keys, context)),
        memory_(std::make_shared<MemoryAccount>(context.memory)) {}

  void write(const Batch& batch) override {
    const Batch keys = keys_.evaluate(batch);
    std::vector<Partition*> touched;
    for (Row row = 0; row < batch.size; ++row) {
      Partition& partition = find_partition(keys, row);
      if (partition.rows.empty()) {
        touched.push_back(&partition);
      }
      partition.rows.push_back(row);
    }
    for (Partition* partition : touched) {
      const std::vector<Row> rows = std::exchange(partition->rows, {});
      for (size_t i = 0; i < partition->columns.size(); ++i) {
        partition->columns[i].append(batch.columns[partitioning_.stored[i]], rows);
      }
    }
    if (memory_->used() > partitioning_.most_buffered_bytes) {
      write_largest(partitioning_.most_buffered_bytes / 2);
    }
  }

  void commit() override {
    write_largest(0);
    folder_->commit();
  }

 private:
  using Partitions = std::unordered_map<std::string, Partition>;

  Partition& find_partition(const Batch& keys, Row row) {
    key_.clear();
    for (const Vector& texts : keys.columns) {
      const std::optional<std::string_view> text = text_at(texts, row);
      key_ += text.value_or("");
      // UTF-8 has neither byte.
      key_ += text ? '\xFF' : '\xFE';
    }
    const auto [entry, is_new] = partitions_.try_emplace(key_);
    Partition& partition = entry->second;
    if (is_new) {
      for (size_t i = 0; i < keys.columns.size(); ++i) {
        const std::string& name = schema_.fields[partitioning_.keys[i]].name;
        partition.folder += partition_folder(name, text_at(keys.columns[i], row)) + '/';
      }
      partition.memory = std::make_shared<MemoryAccount>(memory_);
      partition.overhead = MemoryCharge(partition.memory);
      partition.overhead.resize(builder_overhead * partitioning_.stored.size());
      for (const size_t column : partitioning_.stored) {
        partition.columns.emplace_back(schema_.fields[column].type, partition.memory);
      }
    }
    return partition;
  }

  void write_largest(size_t kept_bytes) {
    std::vector<Partitions::iterator> order;
    for (auto entry = partitions_.begin(); entry != partitions_.end(); ++entry) {
      order.push_back(entry);
    }
    const auto size_of = [](Partitions::iterator entry) { return entry->second.memory->used(); };
    std::ranges::sort(order, std::greater(), size_of);
    for (size_t kept = 0; !order.empty() && (kept += size_of(order.back())) <= kept_bytes;) {
      order.pop_back();
    }
    parallel_for(context_, order.size(), [&](size_t i) { write_file(order[i]->second); });
    for (const auto entry : order) {
      partitions_.erase(entry);
    }
  }

  void write_file(Partition& partition) {
    Batch rows{.size = partition.columns.front().size()};
    for (VectorBuilder& column : partition.columns) {
      rows.columns.push_back(column.finish());
    }
    const auto writer = make_writer_(folder_->create(partition.folder));
    for (size_t first = 0; first < rows.size; first += context_.batch_size) {
      context_.cancellation->check();
      writer->write(rows.slice(first, std::min(context_.batch_size, rows.size - first)));
    }
    writer->commit();
  }

  std::unique_ptr<OutputFolder> folder_;
  Schema schema_;
  Partitioning partitioning_;
  WriterFactory make_writer_;
  const QueryContext& context_;
  Evaluator keys_;
  AccountPtr memory_;
  Partitions partitions_;
  std::string key_;
};

}  // namespace

std::unique_ptr<TableWriter> make_partitioned_writer(std::unique_ptr<OutputFolder> folder,
                                                     const Schema& schema,
                                                     Partitioning partitioning,
                                                     WriterFactory make_writer,
                                                     const QueryContext& context) {
  return std::make_unique<PartitionedWriter>(std::move(folder), schema, std::move(partitioning),
                                             std::move(make_writer), context);
}

}  // namespace trawl
