// The vectors in a row of a column of vectors, or of lists of vectors.

#pragma once

#include <vector>

#include "column/vector.h"
#include "index/vector/working_space.h"

namespace trawl::indexing {

// Sets `vectors` to those of the row, of which a NULL has none. False if it holds a NULL anywhere
// within. The column has any encoding, and a VectorShape.
bool read_vectors(const Vector& column, size_t row, std::vector<VectorView>& vectors);

}  // namespace trawl::indexing
