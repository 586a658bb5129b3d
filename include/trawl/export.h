#pragma once

// Marks what the shared library exports.
#define TRAWL_API __attribute__((visibility("default")))
