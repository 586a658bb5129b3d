// Every operation on vectors, in every encoding, against the same operation on a list of values.

#include "column/vector.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "column/compare.h"
#include "column/hashing.h"
#include "column/value.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

struct Sample {
  Vector vector;
  std::vector<Value> model;
};

class Vectors : public testing::TestWithParam<Type> {
 protected:
  Value random_value(const Type& type) {
    const size_t pick = random_() % 5;
    if (pick == 4) {
      return Value::null(type);
    }
    if (type.is_nested()) {
      std::vector<Value> parts;
      const size_t count = type.is_list() ? pick * pick * 4 : type.fields().size();
      for (size_t i = 0; i < count; ++i) {
        parts.push_back(random_value(type.fields()[type.is_list() ? 0 : i].type));
      }
      return Value::nested(type, parts);
    }
    if (type.is_float()) {
      return Value::floating(type, std::array<double, 4>{0.0, -0.0, NAN, INFINITY}[pick]);
    }
    if (type.id() == TypeId::Text) {
      return Value::text(std::string(pick * 6, 'x') + (random_() % 2 == 0 ? "\xc3\xa9" : ""));
    }
    return Value::integer(type, static_cast<int>(pick) - 2);
  }

  Array<Row> random_rows(size_t count, size_t limit) {
    Array<Row> rows(count);
    std::ranges::generate(rows, [&] { return random_() % limit; });
    return rows;
  }

  static std::vector<Value> pick(const std::vector<Value>& values, Rows rows) {
    std::vector<Value> picked;
    for (const Row row : rows) {
      picked.push_back(values[row]);
    }
    return picked;
  }

  Sample random_sample(size_t size) {
    std::vector<Value> values;
    VectorBuilder builder(GetParam());
    for (size_t i = 0; i < size; ++i) {
      builder.append_value(values.emplace_back(random_value(GetParam())));
    }
    const Vector flat = builder.finish();
    const size_t encoding = random_() % 3;
    if (encoding == 0) {
      return {flat, values};
    }
    if (encoding == 1) {
      return {Vector::repeat(flat, 3, size), std::vector(size, values[3])};
    }
    Array<Row> codes = random_rows(size, 7);
    std::vector<Value> model = pick(values, codes);
    return {Vector::with_codes(std::make_shared<Vector>(flat.slice(0, 7)), std::move(codes)),
            model};
  }

  static std::vector<Value> values_of(const Vector& vector) {
    std::vector<Value> values;
    for (size_t row = 0; row < vector.size(); ++row) {
      values.push_back(vector.value(row));
    }
    return values;
  }

 private:
  std::mt19937 random_{7};
};

TEST_P(Vectors, TakeSliceFlattenAndAppendKeepValues) {
  VectorBuilder builder(GetParam());
  std::vector<Value> appended;
  for (int round = 0; round < 20; ++round) {
    const auto [vector, model] = random_sample(20);
    const Array<Row> rows = random_rows(9, 20);
    const std::vector middle(model.begin() + 5, model.begin() + 11);
    ASSERT_TRUE(values_of(vector.flatten()) == model);
    ASSERT_TRUE(values_of(vector.take(rows)) == pick(model, rows));
    ASSERT_TRUE(values_of(vector.slice(5, 6)) == middle);

    builder.append(vector, rows);
    builder.append(vector, 5, 6);
    std::ranges::copy(pick(model, rows), std::back_inserter(appended));
    std::ranges::copy(middle, std::back_inserter(appended));
  }
  EXPECT_TRUE(values_of(builder.view()) == appended);
  EXPECT_TRUE(values_of(builder.finish()) == appended);
}

TEST_P(Vectors, ComparisonsAndHashesFollowTheOrderOfValues) {
  for (int round = 0; round < 20; ++round) {
    const Sample left = random_sample(40);
    const Sample right = random_sample(40);
    const Vector at_most = compare(CompareOp::LessEqual, left.vector, right.vector);
    const Vector same = compare(CompareOp::NotDistinct, left.vector, right.vector);
    std::array<std::array<uint64_t, 40>, 2> hashes{};
    hash_rows({&left.vector, 1}, 40, hashes[0].data());
    hash_rows({&right.vector, 1}, 40, hashes[1].data());
    for (size_t row = 0; row < 40; ++row) {
      const int order = compare_values(left.model[row], right.model[row]);
      const bool unknown = left.model[row].is_null() || right.model[row].is_null();
      ASSERT_TRUE(at_most.value(row) ==
                  (unknown ? Value::null(TypeId::Boolean) : Value::boolean(order <= 0)));
      ASSERT_TRUE(same.value(row) == Value::boolean(order == 0));
      ASSERT_EQ(hashes[0][row] == hashes[1][row], order == 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    OfEachShape, Vectors,
    testing::Values(Type(TypeId::Int32), Type::decimal(30, 2), Type(TypeId::Float64),
                    Type(TypeId::Text), Type::list(TypeId::Text),
                    Type::structure({{"a", TypeId::Float32}, {"b", Type::list(TypeId::Int64)}})));

}  // namespace
}  // namespace trawl
