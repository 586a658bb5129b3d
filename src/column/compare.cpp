#include "column/compare.h"

#include <array>

#include "base/vectorize.h"
#include "column/selection.h"

namespace trawl {
namespace {

// SQL's order is total, so every operator is one of these two, with its operands perhaps swapped
// and its result perhaps inverted.
enum class Test : uint8_t { Equal, Less };

template <class T, Test Kind, size_t LeftStep, size_t RightStep>
TRAWL_VECTORIZED void test_values(const T* __restrict left, const T* __restrict right, size_t size,
                                  uint8_t inverted, uint8_t* __restrict result) {
  for (size_t i = 0; i < size; ++i) {
    const T& a = left[i * LeftStep];
    const T& b = right[i * RightStep];
    result[i] =
        static_cast<uint8_t>(Kind == Test::Equal ? sql_equal(a, b) : sql_less(a, b)) ^ inverted;
  }
}

// At most one side is constant, and neither is a dictionary.
template <Test Kind>
void test_vectors(const Vector& left, const Vector& right, bool inverted, uint8_t* result) {
  const size_t size = left.size();
  if (left.type().is_nested()) {
    for (size_t i = 0; i < size; ++i) {
      const int order = compare_rows(left, i, right, i);
      result[i] = (Kind == Test::Equal ? order == 0 : order < 0) != inverted;
    }
    return;
  }
  visit_scalar_type(left.type().physical(), [&]<class T>() {
    const T* a = left.values<T>();
    const T* b = right.values<T>();
    if (left.is_constant()) {
      test_values<T, Kind, 0, 1>(a, b, size, inverted, result);
    } else if (right.is_constant()) {
      test_values<T, Kind, 1, 0>(a, b, size, inverted, result);
    } else {
      test_values<T, Kind, 1, 1>(a, b, size, inverted, result);
    }
  });
}

void compare_ignoring_nulls(CompareOp op, const Vector& left, const Vector& right,
                            uint8_t* result) {
  switch (op) {
    case CompareOp::Equal:
    case CompareOp::NotDistinct:
      return test_vectors<Test::Equal>(left, right, false, result);
    case CompareOp::NotEqual:
    case CompareOp::Distinct:
      return test_vectors<Test::Equal>(left, right, true, result);
    case CompareOp::Less:
      return test_vectors<Test::Less>(left, right, false, result);
    case CompareOp::GreaterEqual:
      return test_vectors<Test::Less>(left, right, true, result);
    case CompareOp::Greater:
      return test_vectors<Test::Less>(right, left, false, result);
    case CompareOp::LessEqual:
      return test_vectors<Test::Less>(right, left, true, result);
  }
}

int compare_lists(const Vector& left, Row left_row, const Vector& right, Row right_row) {
  const ListEntry a = left.values<ListEntry>()[left_row];
  const ListEntry b = right.values<ListEntry>()[right_row];
  for (uint32_t i = 0; i < std::min(a.length, b.length); ++i) {
    const int order = compare_rows(left.child(), a.offset + i, right.child(), b.offset + i);
    if (order != 0) {
      return order;
    }
  }
  return int{a.length > b.length} - int{a.length < b.length};
}

struct OperatorFacts {
  std::string_view symbol;
  CompareOp mirrored;
  CompareOp negated;
};

OperatorFacts facts_of(CompareOp op) {
  using enum CompareOp;
  switch (op) {
    case Equal:
      return {"=", Equal, NotEqual};
    case NotEqual:
      return {"<>", NotEqual, Equal};
    case Less:
      return {"<", Greater, GreaterEqual};
    case LessEqual:
      return {"<=", GreaterEqual, Greater};
    case Greater:
      return {">", Less, LessEqual};
    case GreaterEqual:
      return {">=", LessEqual, Less};
    case NotDistinct:
      return {"IS NOT DISTINCT FROM", NotDistinct, Distinct};
    case Distinct:
      return {"IS DISTINCT FROM", Distinct, NotDistinct};
  }
  unreachable();
}

}  // namespace

CompareOp mirror(CompareOp op) {
  return facts_of(op).mirrored;
}

CompareOp negate(CompareOp op) {
  return facts_of(op).negated;
}

std::string_view to_string(CompareOp op) {
  return facts_of(op).symbol;
}

Vector compare(CompareOp op, const Vector& left, const Vector& right) {
  check(left.type().physical() == right.type().physical(), "compared vectors have one type");
  const size_t size = left.size();
  const std::array sides = {left.is_constant() ? left : left.flatten(),
                            right.is_constant() && !left.is_constant() ? right : right.flatten()};
  Vector result = Vector::allocate(TypeId::Boolean, size);
  auto* values = result.mutable_values<uint8_t>();
  compare_ignoring_nulls(op, sides[0], sides[1], values);

  if (op != CompareOp::NotDistinct && op != CompareOp::Distinct) {
    propagate_nulls(sides, result);
  } else if (left.may_have_nulls() || right.may_have_nulls()) {
    for (size_t i = 0; i < size; ++i) {
      const bool left_null = sides[0].is_null(i);
      const bool right_null = sides[1].is_null(i);
      if (left_null || right_null) {
        values[i] = (left_null == right_null) == (op == CompareOp::NotDistinct);
      }
    }
  }
  return result;
}

int compare_rows(const Vector& left, size_t left_row, const Vector& right, size_t right_row) {
  const bool left_null = left.is_null(left_row);
  const bool right_null = right.is_null(right_row);
  if (left_null || right_null) {
    return int{left_null} - int{right_null};
  }
  const Vector& a = left.base();
  const Vector& b = right.base();
  const Row i = left.base_row(left_row);
  const Row j = right.base_row(right_row);
  if (a.type().physical() == PhysicalType::List) {
    return compare_lists(a, i, b, j);
  }
  if (a.type().physical() == PhysicalType::Struct) {
    for (size_t field = 0; field < a.children().size(); ++field) {
      if (const int order = compare_rows(a.child(field), i, b.child(field), j); order != 0) {
        return order;
      }
    }
    return 0;
  }
  return visit_scalar_type(a.type().physical(), [&]<class T>() {
    const T& x = a.values<T>()[i];
    const T& y = b.values<T>()[j];
    if (sql_equal(x, y)) {
      return 0;
    }
    return sql_less(x, y) ? -1 : 1;
  });
}

}  // namespace trawl
