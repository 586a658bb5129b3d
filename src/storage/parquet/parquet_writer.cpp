#include "storage/parquet/parquet_writer.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include <array>

#include "base/names.h"
#include "column/arrow_export.h"
#include "column/arrow_handle.h"
#include "column/arrow_schema.h"
#include "storage/arrow_bridge.h"
#include "storage/file_system.h"

namespace trawl {
namespace {

// A row group is held in memory until it is complete, so one of wide rows is ended early.
constexpr size_t most_row_group_bytes = 256 << 20;

arrow::Compression::type find_codec(const std::string& name) {
  static constexpr std::array<std::pair<std::string_view, arrow::Compression::type>, 7> codecs{{
      {"snappy", arrow::Compression::SNAPPY},
      {"zstd", arrow::Compression::ZSTD},
      {"gzip", arrow::Compression::GZIP},
      {"lz4", arrow::Compression::LZ4},
      {"brotli", arrow::Compression::BROTLI},
      {"uncompressed", arrow::Compression::UNCOMPRESSED},
      {"none", arrow::Compression::UNCOMPRESSED},
  }};
  for (const auto& [known, codec] : codecs) {
    if (same_name(name, known)) {
      return codec;
    }
  }
  throw error(sqlstate::invalid_parameter_value, "compression \"{}\" is not known", name)
      .with_hint("Use snappy, zstd, gzip, lz4, brotli or uncompressed.");
}

std::shared_ptr<parquet::WriterProperties> make_properties(const ParquetWriteOptions& options) {
  if (options.row_group_size < 1) {
    throw error(sqlstate::invalid_parameter_value, "row_group_size must be at least 1");
  }
  const auto codec = find_codec(options.compression);
  parquet::WriterProperties::Builder builder;
  builder.compression(codec)
      ->max_row_group_length(options.row_group_size)
      ->enable_write_page_index()
      ->enable_store_decimal_as_integer();
  if (const auto level = options.compression_level) {
    const auto least = arrow::util::Codec::MinimumCompressionLevel(codec);
    const auto greatest = arrow::util::Codec::MaximumCompressionLevel(codec);
    if (!least.ok() || !greatest.ok() || *level < *least || *level > *greatest) {
      throw error(sqlstate::invalid_parameter_value, "compression \"{}\" has no level {}",
                  options.compression, *level);
    }
    builder.compression_level(*level);
  }
  return builder.build();
}

void require_storable(const Type& type, const std::string& column) {
  if (type.id() == TypeId::Interval) {
    throw error(sqlstate::feature_not_supported,
                "column \"{}\" holds intervals, which cannot be written to Parquet", column)
        .with_hint("Cast them to TEXT.");
  }
  for (const Field& field : type.is_nested() ? type.fields() : std::span<const Field>()) {
    require_storable(field.type, column);
  }
}

std::shared_ptr<arrow::Schema> to_arrow_schema(Schema schema) {
  for (Field& field : schema.fields) {
    require_storable(field.type, field.name);
    // The ids belong to the files that the columns came from, and may clash here.
    std::erase_if(field.metadata,
                  [](const auto& entry) { return entry.first == "PARQUET:field_id"; });
  }
  ArrowHandle<ArrowSchema> exported;
  export_schema(schema, exported.get());
  return value_or_throw(arrow::ImportSchema(exported.get()), sqlstate::feature_not_supported);
}

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(const std::string& path, const Schema& schema, const ParquetWriteOptions& options)
      : schema_(to_arrow_schema(schema)), row_group_size_(options.row_group_size) {
    const auto properties = make_properties(options);
    const auto arrow_properties =
        parquet::ArrowWriterProperties::Builder().store_schema()->set_use_threads(false)->build();
    file_ = create_file(path);
    run([&] {
      return parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(),
                                              as_arrow_output(*file_), properties, arrow_properties)
          .Value(&writer_);
    });
  }

  void write(const Batch& batch) override {
    for (size_t done = 0; done < batch.size;) {
      if (group_rows_ == row_group_size_ || group_bytes_ >= most_row_group_bytes) {
        run([&] { return writer_->NewBufferedRowGroup(); });
        group_rows_ = 0;
        group_bytes_ = 0;
      }
      const Batch part =
          batch.slice(done, std::min(batch.size - done, row_group_size_ - group_rows_));
      ArrowHandle<ArrowArray> exported;
      const size_t count = export_batch(part, exported.get());
      run([&] {
        ARROW_ASSIGN_OR_RAISE(const auto rows, arrow::ImportRecordBatch(exported.get(), schema_));
        return writer_->WriteRecordBatch(*rows);
      });
      done += count;
      group_rows_ += count;
      group_bytes_ += part.byte_size();
    }
  }

  void commit() override {
    run([&] { return writer_->Close(); });
    file_->commit();
  }

 private:
  template <class Action>
  void run(const Action& action) {
    arrow::Status status;
    try {
      status = action();
    } catch (const parquet::ParquetStatusException& failure) {
      status = failure.status();
    } catch (const parquet::ParquetException& failure) {
      status = arrow::Status::Invalid(failure.what());
    }
    if (!status.ok()) {
      throw_if_failed(
          status.WithMessage("cannot write \"", file_->path(), "\": ", status.message()),
          sqlstate::data_exception);
    }
  }

  std::shared_ptr<arrow::Schema> schema_;
  size_t row_group_size_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  size_t group_rows_ = 0;
  size_t group_bytes_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> make_parquet_writer(const std::string& path, const Schema& schema,
                                                 const ParquetWriteOptions& options,
                                                 const QueryContext& /*context*/) {
  return std::make_unique<ParquetWriter>(path, schema, options);
}

}  // namespace trawl
