#include "expr/conditional.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "column/gather.h"
#include "column/selection.h"
#include "column/vector_builder.h"
#include "expr/program.h"

namespace trawl {
namespace {

using Programs = std::vector<std::unique_ptr<Program>>;

Programs compile_arguments(const Expr& expression, Layout layout, const QueryContext& context) {
  Programs programs;
  for (const Expr& argument : expression.arguments()) {
    programs.push_back(std::make_unique<Program>(argument, layout, context));
  }
  return programs;
}

// Whether computing it for all rows costs less than picking out some.
bool is_cheap(const Expr& expression) {
  return !expression.is<expr::Call>() && !expression.can_fail() &&
         std::ranges::all_of(expression.arguments(), is_cheap);
}

// AND or OR. One value decides the result: false for AND, true for OR. Without it, the result is
// NULL if any argument was.
class Connective final : public Conditional {
 public:
  Connective(const Expr& expression, Programs arguments)
      : arguments_(std::move(arguments)), deciding_(expression.is<expr::Or>() ? 1 : 0) {
    for (const Expr& argument : expression.arguments()) {
      cheap_.push_back(is_cheap(argument));
    }
  }

  Vector evaluate(const Batch& input) override {
    open_.assign(input.size, 1);
    known_.assign(input.size, 1);
    rows_.resize(input.size);
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const size_t open_rows = i == 0 ? input.size : count_set(open_.data(), input.size);
      if (open_rows == 0) {
        break;
      }
      if (open_rows == input.size || (cheap_[i] && open_rows > input.size / 8)) {
        absorb(arguments_[i]->evaluate(input).flatten(), [](size_t at) { return at; });
      } else {
        const Rows rows = rows_.first(select_set(open_.data(), input.size, rows_.data()));
        absorb(arguments_[i]->evaluate(input, rows).flatten(), [=](size_t at) { return rows[at]; });
      }
    }
    return conclude(input.size);
  }

 private:
  template <class RowAt>
  void absorb(const Vector& argument, RowAt row_at) {
    const uint8_t* __restrict values = argument.values<uint8_t>();
    const uint8_t* __restrict validity = argument.validity();
    uint8_t* __restrict open = open_.data();
    uint8_t* __restrict known = known_.data();
    const uint8_t deciding = deciding_;
    const size_t size = argument.size();
    if (validity == nullptr) {
      for (size_t i = 0; i < size; ++i) {
        open[row_at(i)] &= values[i] ^ deciding;
      }
      return;
    }
    for (size_t i = 0; i < size; ++i) {
      open[row_at(i)] &= (values[i] ^ deciding) | (validity[i] ^ 1U);
      known[row_at(i)] &= validity[i];
    }
  }

  Vector conclude(size_t size) {
    Vector result = Vector::allocate(TypeId::Boolean, size);
    std::ranges::transform(open_, result.mutable_values<uint8_t>(),
                           [deciding = deciding_](uint8_t open) { return open ^ deciding; });
    if (count_set(known_.data(), size) < size) {
      std::ranges::transform(open_, known_, result.mutable_validity(),
                             [](uint8_t open, uint8_t known) { return (open ^ 1U) | known; });
    }
    return result;
  }

  Programs arguments_;
  std::vector<bool> cheap_;
  uint8_t deciding_;
  Array<uint8_t> open_;
  Array<uint8_t> known_;
  Array<Row> rows_;
};

// Puts a result together from values for disjoint sets of rows.
class Assembly {
 public:
  Assembly(const Type& type, size_t size) : type_(type), open_(size) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  // The rows that have no value yet.
  Rows open_rows() const { return open_; }

  // Closes the open rows at these ascending positions, and returns them.
  Array<Row> close(Rows positions) {
    Array<Row> closed(positions.size());
    gather(open_.data(), sizeof(Row), positions, closed.data());
    constexpr Row gone = ~Row{0};
    for (const Row position : positions) {
      open_[position] = gone;
    }
    size_t kept = 0;
    for (const Row row : open_) {
      open_[kept] = row;
      kept += row != gone ? 1 : 0;
    }
    open_.resize(kept);
    return closed;
  }

  Array<Row> close_all() { return std::move(open_); }

  void add(Array<Row> rows, Vector values) {
    size_ += rows.size();
    pieces_.push_back({std::move(rows), std::move(values)});
  }

  Vector finish() const {
    if (pieces_.size() == 1) {
      return pieces_.front().values;
    }
    return type_.is_nested() ? concatenate_and_reorder() : scatter_pieces();
  }

 private:
  struct Piece {
    Array<Row> rows;
    Vector values;
  };

  Vector scatter_pieces() const {
    Vector result = Vector::allocate(type_, size_);
    uint8_t* validity = nullptr;
    for (const Piece& piece : pieces_) {
      const Vector flat = piece.values.flatten();
      scatter(flat.values<void>(), value_size(type_.physical()), piece.rows,
              result.mutable_values<void>());
      if (flat.may_have_nulls()) {
        validity = validity != nullptr ? validity : result.mutable_validity();
        scatter(flat.validity(), 1, piece.rows, validity);
      }
      result.keep_alive(flat.strings());
    }
    return result;
  }

  Vector concatenate_and_reorder() const {
    VectorBuilder all(type_);
    Array<Row> places(size_);
    for (const Piece& piece : pieces_) {
      for (size_t i = 0; i < piece.rows.size(); ++i) {
        places[piece.rows[i]] = static_cast<Row>(all.size() + i);
      }
      all.append(piece.values);
    }
    return all.finish().take(places);
  }

  const Type& type_;
  Array<Row> open_;
  std::vector<Piece> pieces_;
  size_t size_ = 0;
};

// CASE or COALESCE: each row takes its value from the first alternative that accepts it.
class Choice final : public Conditional {
 public:
  Choice(Expr expression, Programs arguments)
      : expression_(std::move(expression)), arguments_(std::move(arguments)) {}

  Vector evaluate(const Batch& input) override {
    Assembly assembly(expression_.type(), input.size);
    accepted_.resize(input.size);
    const bool is_case = expression_.is<expr::Case>();
    for (size_t i = 0; i + 1 < arguments_.size(); i += is_case ? 2 : 1) {
      const Vector tested = arguments_[i]->evaluate(input, assembly.open_rows());
      const Rows accepted = is_case ? true_rows(tested) : present_rows(tested);
      if (accepted.empty()) {
        continue;
      }
      Array<Row> rows = assembly.close(accepted);
      Vector values = is_case ? arguments_[i + 1]->evaluate(input, rows) : tested.take(accepted);
      assembly.add(std::move(rows), std::move(values));
      if (assembly.open_rows().empty()) {
        return assembly.finish();
      }
    }
    Vector rest = arguments_.back()->evaluate(input, assembly.open_rows());
    assembly.add(assembly.close_all(), std::move(rest));
    return assembly.finish();
  }

 private:
  Rows true_rows(const Vector& tests) {
    return accepted_.first(select_true(tests, accepted_.data()));
  }

  Rows present_rows(const Vector& values) {
    Array<uint8_t> validity(values.size());
    read_validity(values, validity.data());
    return accepted_.first(select_set(validity.data(), values.size(), accepted_.data()));
  }

  Expr expression_;
  Programs arguments_;
  Array<Row> accepted_;
};

}  // namespace

std::unique_ptr<Conditional> make_conditional(const Expr& expression, Layout layout,
                                              const QueryContext& context) {
  if (expression.is<expr::And>() || expression.is<expr::Or>()) {
    return std::make_unique<Connective>(expression, compile_arguments(expression, layout, context));
  }
  if (expression.is<expr::Case>() || expression.is<expr::Coalesce>()) {
    return std::make_unique<Choice>(expression, compile_arguments(expression, layout, context));
  }
  return nullptr;
}

}  // namespace trawl
