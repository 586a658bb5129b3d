// The BM25 formula.

#pragma once

#include <cmath>

namespace trawl {

struct Bm25 {
  double k1 = 1.2;
  double b = 0.75;

  static double inverse_frequency(double documents, double documents_with_word) {
    return std::log(1 + ((documents - documents_with_word + 0.5) / (documents_with_word + 0.5)));
  }

  // What a word's inverse frequency is multiplied by.
  double saturation(double frequency, double length, double average_length) const {
    return frequency * (k1 + 1) / (frequency + (k1 * (1 - b + (b * length / average_length))));
  }
};

}  // namespace trawl
