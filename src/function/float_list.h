// Reads an embedding that a program has printed as text:
//
//   [0.5, -1.0]   {0.5,-1.0}   (0.5, -1.0)     JSON and Python, PostgreSQL, a tuple
//   [ 0.5 -1. ]                                a NumPy array, perhaps over several lines
//   [np.float32(0.5), np.float32(-1.0)]        a Python list of NumPy's numbers
//   0.5,-1.0   0.5 -1.0                        joined numbers

#pragma once

#include <string_view>
#include <vector>

namespace trawl {

// Without brackets, 0,5 may be one number or two. Only a known length tells which.
enum class Brackets { Required, Optional };

// Replaces `numbers`. Declines any other text, such as a list with a NULL in it, or one with commas
// between some numbers and spaces between others. T is float or double.
template <class T>
bool read_float_list(std::string_view text, Brackets brackets, std::vector<T>& numbers);

// Whether NumPy has put "..." in place of some of the numbers.
inline bool is_abridged(std::string_view text) {
  return text.find(" ...") != std::string_view::npos;
}

}  // namespace trawl
