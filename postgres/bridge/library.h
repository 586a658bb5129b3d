// Trawl's C API, which a backend loads when it first needs it.

#pragma once

#include "postgres/server.h"

#include "trawl/trawl.h"

#define TRAWL_FUNCTIONS(X) \
  X(error_sqlstate)        \
  X(error_message)         \
  X(error_hint)            \
  X(error_free)            \
  X(open)                  \
  X(connect)               \
  X(connection_free)       \
  X(set)                   \
  X(execute)               \
  X(result_next_warning)   \
  X(result_schema)         \
  X(result_next)           \
  X(result_free)

typedef struct Library {
#define DECLARE(name) __typeof__(trawl_##name)* name;  // NOLINT(bugprone-macro-parentheses)
  TRAWL_FUNCTIONS(DECLARE)
#undef DECLARE
} Library;

// Filled in by load_library().
extern Library trawl;

void load_library(void);

// Calls that may start a thread stand between these two. A thread inherits its maker's blocked
// signals, so the server's handlers never run on one. Nothing in between may raise an error.
void enter_engine(void);
void leave_engine(void);

// They let a cancel, a timeout or a shutdown stop a statement.
extern const trawl_execute_options interruptible;
