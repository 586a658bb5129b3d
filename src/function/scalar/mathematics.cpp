// Powers, logarithms, trigonometry and a little number theory. Results outside the reals are
// errors, as in PostgreSQL.

#include <cmath>
#include <numbers>
#include <numeric>

#include "function/library.h"

namespace trawl {
namespace {

double finite_unless(double result, bool argument_is_infinite) {
  if (std::isinf(result) && !argument_is_infinite) {
    throw_out_of_range(TypeId::Float64);
  }
  return result;
}

double power(double base, double exponent) {
  if (base == 0 && exponent < 0) {
    throw error(sqlstate::invalid_power_argument, "zero raised to a negative power is undefined");
  }
  if (base < 0 && std::floor(exponent) < exponent) {
    throw error(sqlstate::invalid_power_argument,
                "a negative number raised to a non-integer power yields a complex result");
  }
  return finite_unless(std::pow(base, exponent), std::isinf(base) || std::isinf(exponent));
}

double square_root(double x) {
  if (x < 0) {
    throw error(sqlstate::invalid_power_argument, "cannot take square root of a negative number");
  }
  return std::sqrt(x);
}

double positive(double x) {
  if (x <= 0) {
    throw error(sqlstate::invalid_logarithm_argument, "cannot take logarithm of {}",
                x == 0 ? "zero" : "a negative number");
  }
  return x;
}

double common_logarithm(double x) {
  return std::log10(positive(x));
}

// The extra precision makes log(10, 1000) exactly 3.
double logarithm(double base, double x) {
  if (base == 1) {
    throw_division_by_zero();
  }
  return static_cast<double>(std::log(static_cast<long double>(positive(x))) /
                             std::log(static_cast<long double>(positive(base))));
}

// For a function that gives NaN outside its domain.
double within_domain(double result, double argument) {
  if (std::isnan(result) && !std::isnan(argument)) {
    throw error(sqlstate::numeric_out_of_range, "input is out of range");
  }
  return result;
}

int64_t narrow_to_bigint(Int128 value) {
  if (value > INT64_MAX || value < INT64_MIN) {
    throw_out_of_range(TypeId::Int64);
  }
  return static_cast<int64_t>(value);
}

int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return narrow_to_bigint(std::gcd(Int128{a}, Int128{b}));
}

int64_t least_common_multiple(int64_t a, int64_t b) {
  return narrow_to_bigint(std::lcm(Int128{a}, Int128{b}));
}

int64_t width_bucket(double x, double low, double high, int32_t count) {
  if (count <= 0 || low == high || std::isnan(x) || !std::isfinite(high - low)) {
    throw error(SqlState{"2201G"},
                "width_bucket needs a number, two different finite bounds and a positive count");
  }
  if (low < high ? x < low : x > low) {
    return 0;
  }
  if (low < high ? x >= high : x <= high) {
    return int64_t{count} + 1;
  }
  const long double place = static_cast<long double>(x - low) * count / (high - low);
  return std::min<int64_t>(static_cast<int64_t>(static_cast<double>(place)) + 1, count);
}

void add_unary(Library& library, const Manual& manual, double (*function)(double),
               FailureTest can_fail = may_fail) {
  library.add(manual, {{{TypeId::Float64}, TypeId::Float64, per_row(function), can_fail}});
}

void add_powers(Library& library) {
  using enum TypeId;
  library.add({"^ power pow", "x ^ y", "x to the power y."},
              {{{Float64, Float64}, Float64, per_row(power), may_fail}});
  add_unary(library, {"sqrt |/", "sqrt(x)", "The square root."}, square_root);
  add_unary(
      library, {"cbrt ||/", "cbrt(x)", "The cube root."}, [](double x) { return std::cbrt(x); },
      never_fails);
  add_unary(library, {"exp", "exp(x)", "e to the power x."},
            [](double x) { return finite_unless(std::exp(x), std::isinf(x)); });
  add_unary(library, {"ln", "ln(x)", "The natural logarithm."},
            [](double x) { return std::log(positive(x)); });
  add_unary(library, {"log2", "log2(x)", "The logarithm to base 2."},
            [](double x) { return std::log2(positive(x)); });
  library.add({"log log10", "log([base,] x)", "The logarithm, to base 10 by default."},
              {{{Float64}, Float64, per_row(common_logarithm), may_fail},
               {{Float64, Float64}, Float64, per_row(logarithm), may_fail}});
}

void add_trigonometry(Library& library) {
  using enum TypeId;
  static constexpr double degree = std::numbers::pi / 180;
  library.add(
      {"pi", "pi()", "3.14159.."},
      {{{}, Float64, stateless(constant_kernel(Value::floating(Float64, std::numbers::pi)))}});
  add_unary(library, {"degrees", "degrees(x)", "Radians as degrees."},
            [](double x) { return finite_unless(x / degree, std::isinf(x)); });
  add_unary(
      library, {"radians", "radians(x)", "Degrees as radians."},
      [](double x) { return x * degree; }, never_fails);
  add_unary(library, {"sin", "sin(x)", "The sine."},
            [](double x) { return within_domain(std::sin(x), x); });
  add_unary(library, {"cos", "cos(x)", "The cosine."},
            [](double x) { return within_domain(std::cos(x), x); });
  add_unary(library, {"tan", "tan(x)", "The tangent."},
            [](double x) { return within_domain(std::tan(x), x); });
  add_unary(library, {"asin", "asin(x)", "The inverse sine."},
            [](double x) { return within_domain(std::asin(x), x); });
  add_unary(library, {"acos", "acos(x)", "The inverse cosine."},
            [](double x) { return within_domain(std::acos(x), x); });
  add_unary(
      library, {"atan", "atan(x)", "The inverse tangent."}, [](double x) { return std::atan(x); },
      never_fails);
  library.add({"atan2", "atan2(y, x)", "The angle of the point (x, y)."},
              {{{Float64, Float64}, Float64, per_row(+[](double y, double x) {
                  return std::atan2(y, x);
                })}});
  add_unary(
      library, {"tanh", "tanh(x)", "The hyperbolic tangent."},
      [](double x) { return std::tanh(x); }, never_fails);
}

}  // namespace

void add_mathematics(Library& library) {
  using enum TypeId;
  add_unary(
      library, {"sign", "sign(x)", "-1, 0 or 1."},
      [](double x) { return x > 0 ? 1.0 : (x < 0 ? -1.0 : 0.0); }, never_fails);
  add_powers(library);
  add_trigonometry(library);
  library.add({"isnan", "isnan(x)", "Whether x is NaN."},
              {{{Float64}, Boolean, per_row(+[](double x) { return std::isnan(x); })}});
  library.add({"isinf", "isinf(x)", "Whether x is infinite."},
              {{{Float64}, Boolean, per_row(+[](double x) { return std::isinf(x); })}});
  library.add({"isfinite", "isfinite(x)", "Whether x is neither."},
              {{{Float64}, Boolean, per_row(+[](double x) { return std::isfinite(x); })}});
  library.add({"gcd", "gcd(integer, integer)", "The greatest common divisor."},
              {{{Int64, Int64}, Int64, per_row(greatest_common_divisor), may_fail}});
  library.add({"lcm", "lcm(integer, integer)", "The least common multiple."},
              {{{Int64, Int64}, Int64, per_row(least_common_multiple), may_fail}});
  library.add({"width_bucket", "width_bucket(x, low, high, count)",
               "Which of `count` equal buckets x is in, from 1; outside them, 0 or count + 1."},
              {{{Float64, Float64, Float64, Int32}, Int64, per_row(width_bucket), may_fail}});
}

}  // namespace trawl
