#include "engine/current_error.h"

#include <new>

#include "base/error.h"

namespace trawl {

Error current_error() {
  try {
    throw;
  } catch (const Error& known) {
    return known;
  } catch (const std::bad_alloc&) {
    return error(sqlstate::out_of_memory, "out of memory");
  } catch (const std::exception& other) {
    return error(sqlstate::internal_error, "internal error: {}", other.what());
  } catch (...) {
    return error(sqlstate::internal_error, "internal error: an exception of unknown type");
  }
}

}  // namespace trawl
