// A data file or a delete file, opened for the Parquet scan.

#pragma once

#include <functional>
#include <memory>
#include <span>

#include "storage/iceberg/projection.h"
#include "storage/iceberg/table.h"
#include "storage/parquet/computed_column.h"
#include "storage/parquet/file_set.h"

namespace trawl::iceberg {

// A field of the table in one file.
struct StoredField {
  // Null if the projection is a constant.
  const pq::FileColumn* column = nullptr;
  Projection projection;
};

// Reads the footer, and then takes the fields of a pq::FileSet one by one. Errors name the file.
class StoredFile {
 public:
  // The first two arguments outlive it.
  StoredFile(const Table& table, const DataFile& file, const QueryContext& context);

  const DataFile& file() const { return file_; }
  // Null if it has no such column at the top level.
  const pq::FileColumn* find_column(FieldId field) const;
  // `type` is the SQL type of the field, which is at the top level.
  StoredField find(const SchemaField& field, const Type& type) const;

  void add(const SchemaField& field, const Type& type);
  void add(Value constant);
  void add(std::shared_ptr<const pq::ComputedColumn> computed);

  // `first_row` is its place in the table.
  pq::TableFile finish(int64_t first_row) &&;

  // Instead of all that, for a delete file: reads fields that it must have.
  void read(std::span<const SchemaField> fields, const QueryContext& context,
            const std::function<void(const Batch&)>& consume) &&;

 private:
  [[noreturn]] void rethrow(const Error& cause) const;
  void add_field(const pq::FileColumn* column, std::shared_ptr<const pq::ComputedColumn> computed);

  const Table& table_;
  const DataFile& file_;
  pq::TableFile result_;
};

}  // namespace trawl::iceberg
