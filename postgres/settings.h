// The settings trawl.*, which module.c defines.

#pragma once

#include "postgres/server.h"

typedef struct Settings {
  bool enable_pushdown;
  bool warn_on_decline;
  int threads;  // 0 for all cores
  int memory_limit_kilobytes;
} Settings;

extern Settings settings;
