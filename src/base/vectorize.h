#pragma once

// Compiles a function for the baseline and for AVX2 with BMI2, and picks one when the library is
// loaded. It suits plain loops that the compiler vectorizes; the rest is written with Highway.
// Such a function must not throw: GCC treats the dispatcher as noexcept.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TRAWL_VECTORIZED __attribute__((target_clones("default", "arch=x86-64-v3")))
#else
#define TRAWL_VECTORIZED
#endif
