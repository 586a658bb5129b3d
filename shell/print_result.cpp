#include "shell/print_result.h"

namespace trawl::shell {
namespace {

struct Batch : ArrowArray {
  Batch() : ArrowArray{} {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    if (release) {
      release(this);
    }
  }
};

Cell cell_at(const ArrowArray& strings, int64_t row) {
  const int64_t i = strings.offset + row;
  const auto* validity = static_cast<const uint8_t*>(strings.buffers[0]);
  if (validity && (validity[i / 8] >> (i % 8) & 1) == 0) {
    return std::nullopt;
  }
  const auto* offsets = static_cast<const int32_t*>(strings.buffers[1]);
  const auto* bytes = static_cast<const char*>(strings.buffers[2]);
  return std::string_view(bytes + offsets[i], bytes + offsets[i + 1]);
}

}  // namespace

void print_result(Result& result, RowWriter& writer, ProgressBar& progress) {
  std::vector<Cell> cells(result.columns().size());
  std::string text;
  for (bool has_more = true; has_more;) {
    Batch batch;
    has_more = result.next(&batch);
    for (int64_t row = 0; has_more && row < batch.length; ++row) {
      for (size_t column = 0; column < cells.size(); ++column) {
        cells[column] = cell_at(*batch.children[column], row);
      }
      writer.write(cells, text);
    }
    if (!has_more) {
      writer.finish(text);
    }
    if (!text.empty()) {
      progress.erase();
      print(text);
      text.clear();
    }
  }
}

}  // namespace trawl::shell
