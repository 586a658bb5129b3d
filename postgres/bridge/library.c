#include "postgres/bridge/library.h"

#include <dlfcn.h>
#include <signal.h>

Library trawl;

static sigset_t server_signals;

void enter_engine(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &server_signals);
}

void leave_engine(void) {
  sigprocmask(SIG_SETMASK, &server_signals, NULL);
}

// The handlers of the pending signals run here. They only set flags.
static bool should_go_on(void* context, double elapsed_seconds, double fraction_done) {
  leave_engine();
  enter_engine();
  return !((QueryCancelPending || ProcDiePending) && INTERRUPTS_CAN_BE_PROCESSED());
}

const trawl_execute_options interruptible = {.poll = should_go_on};

static void* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == NULL) {
    raise_error(ERRCODE_UNDEFINED_FUNCTION, "could not load Trawl: %s", dlerror());
  }
  return function;
}

void load_library(void) {
  if (trawl.open != NULL) {
    return;
  }
  const char* path = psprintf("%s/trawl/libtrawl.so", pkglib_path);
  enter_engine();
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  leave_engine();
  if (library == NULL) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE), errmsg("could not load Trawl: %s", dlerror()),
            errhint("Install the extension again, with \"make postgres\"."));
  }
  Library found;
#define FIND(name) found.name = find_function(library, "trawl_" #name);
  TRAWL_FUNCTIONS(FIND)
#undef FIND
  trawl = found;
}
