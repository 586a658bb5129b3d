#include "storage/arrow_validation.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "storage/arrow_bridge.h"

namespace trawl {
namespace {

// A shallow copy in which every time of day is zero.
std::shared_ptr<arrow::ArrayData> without_times(const arrow::ArrayData& data) {
  auto copy = data.Copy();
  if (arrow::is_time(data.type->storage_id()) && data.buffers[1]) {
    copy->buffers[1] = value_or_throw(arrow::AllocateEmptyBitmap(8 * data.buffers[1]->size()),
                                      sqlstate::out_of_memory);
  }
  for (auto& child : copy->child_data) {
    child = without_times(*child);
  }
  if (copy->dictionary) {
    copy->dictionary = without_times(*copy->dictionary);
  }
  return copy;
}

}  // namespace

void validate_decoded(const arrow::Array& array) {
  throw_if_failed(array.Validate(), sqlstate::data_corrupted);
  if (!array.ValidateFull().ok()) {
    throw_if_failed(arrow::MakeArray(without_times(*array.data()))->ValidateFull(),
                    sqlstate::data_corrupted);
  }
}

}  // namespace trawl
