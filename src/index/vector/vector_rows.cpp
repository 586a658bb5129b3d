#include "index/vector/vector_rows.h"

#include "function/scalar/list_rows.h"

namespace trawl::indexing {
namespace {

bool add_vectors(const Vector& lists, Row row, std::vector<VectorView>& vectors) {
  const ListEntry entry = lists.values<ListEntry>()[row];
  const Vector& elements = lists.child();
  if (find_null(elements, entry) != no_row) {
    return false;
  }
  if (elements.type().physical() == PhysicalType::Float) {
    vectors.emplace_back(std::span(elements.values<float>() + entry.offset, entry.length));
  } else if (elements.type().physical() == PhysicalType::Double) {
    vectors.emplace_back(std::span(elements.values<double>() + entry.offset, entry.length));
  } else {
    for (Row i = 0; i < entry.length; ++i) {
      if (!add_vectors(elements, entry.offset + i, vectors)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

bool read_vectors(const Vector& column, size_t row, std::vector<VectorView>& vectors) {
  vectors.clear();
  return column.is_null(row) || add_vectors(column.base(), column.base_row(row), vectors);
}

}  // namespace trawl::indexing
