#include "storage/parquet/parquet_writer.h"

#include <gtest/gtest.h>

#include "column/value.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

class CountingOutput final : public OutputFile {
 public:
  explicit CountingOutput(size_t& size) : size_(size) {}
  const std::string& path() const override { return path_; }
  void append(std::string_view bytes) override { size_ += bytes.size(); }
  void commit() override {}

 private:
  std::string path_ = "counted";
  size_t& size_;
};

Vector texts(std::initializer_list<std::string> values) {
  VectorBuilder builder(TypeId::Text);
  for (const std::string& value : values) {
    builder.append_value(value.empty() ? Value::null(TypeId::Text) : Value::text(value));
  }
  return builder.finish();
}

TEST(ParquetWriter, SummaryCoversAllRowGroups) {
  const QueryContext context;
  size_t size = 0;
  const auto writer = make_parquet_writer(std::make_unique<CountingOutput>(size),
                                          {{{"short", TypeId::Text}, {"long", TypeId::Text}}},
                                          {.row_group_rows = 2, .field_ids = {7, 9}}, context);
  writer->write(
      {{texts({"m", "é", "", "", "b"}), texts({"a", "b", std::string(9000, 'z'), "", "c"})}, 5});
  writer->commit();

  const WrittenParquetFile file = writer->summary();
  EXPECT_EQ(file.size, size);
  EXPECT_EQ(file.row_count, 5);
  ASSERT_EQ(file.row_group_offsets.size(), 3);
  EXPECT_EQ(file.row_group_offsets[0], 4);
  EXPECT_EQ(file.leaves[0].field_id, 7);
  EXPECT_EQ(file.leaves[0].value_count, 5);
  EXPECT_EQ(file.leaves[0].null_count, 2);
  EXPECT_EQ(file.leaves[0].bounds, (std::pair<std::string, std::string>("b", "é")));
  // One row group has no bounds, so those of the others say nothing of the file.
  EXPECT_EQ(file.leaves[1].bounds, std::nullopt);
}

}  // namespace
}  // namespace trawl
