// What happens when the server loads the extension. That may be in the postmaster, so the engine,
// which starts threads, is not loaded here.

#include "postgres/server.h"

#include <limits.h>
#include <utils/guc.h>

#include "postgres/preload.h"
#include "postgres/pushdown/custom_scan.h"
#include "postgres/pushdown/planner.h"
#include "postgres/search/placement.h"
#include "postgres/settings.h"

PG_MODULE_MAGIC;

Settings settings = {.enable_pushdown = true, .memory_limit_kilobytes = 1024 * 1024};

static void define_settings(void) {
  DefineCustomBoolVariable("trawl.enable_pushdown", "Runs whole queries in Trawl where it can.",
                           NULL, &settings.enable_pushdown, settings.enable_pushdown, PGC_USERSET,
                           GUC_EXPLAIN, NULL, replan_on_change, NULL);
  DefineCustomBoolVariable(
      "trawl.warn_on_decline", "Says why a query over Trawl tables is not pushed down whole.", NULL,
      &settings.warn_on_decline, settings.warn_on_decline, PGC_USERSET, 0, NULL, NULL, NULL);
  DefineCustomIntVariable("trawl.threads", "The most threads that Trawl uses for a query.",
                          "0 means one for each core.", &settings.threads, settings.threads, 0,
                          1024, PGC_USERSET, 0, NULL, NULL, NULL);
  DefineCustomIntVariable("trawl.memory_limit", "The memory that Trawl may use in one backend.",
                          NULL, &settings.memory_limit_kilobytes, settings.memory_limit_kilobytes,
                          1024, INT_MAX, PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
  MarkGUCPrefixReserved("trawl");
}

PGDLLEXPORT void _PG_init(void) {  // NOLINT(readability-identifier-naming)
  define_settings();
  install_planner_hook();
  install_custom_scan();
  install_search_placement();
  install_preload_removal();
}
