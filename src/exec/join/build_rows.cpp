#include "exec/join/build_rows.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/scheduler.h"
#include "column/vector_builder.h"
#include "exec/join/row_set.h"

namespace trawl::join {
namespace {

// Up to this many rows, strings are output as codes into the build column, so that the operators
// above work once for each build row.
constexpr size_t max_dictionary_rows = 4096;

struct Piece {
  MorselPosition position{};
  Batch batch;
  size_t first_row = 0;
};

// One thread's batches. Strings are copied, since a few of them can keep whole pages alive.
class PieceSink final : public Sink {
 public:
  explicit PieceSink(const AccountPtr& account)
      : strings_(std::make_shared<Arena>(account)), charge_(account) {}

  void consume(Batch batch, MorselPosition position) override {
    for (Vector& column : batch.columns) {
      const PhysicalType physical = column.type().physical();
      column = physical == PhysicalType::String ? own_strings(column.flatten()) : column.flatten();
      charge_.grow(column.type().is_nested() ? column.byte_size()
                                             : batch.size * value_size(physical));
    }
    pieces_.push_back({position, std::move(batch)});
  }

  std::vector<Piece>& pieces() { return pieces_; }
  const std::shared_ptr<Arena>& strings() const { return strings_; }

 private:
  Vector own_strings(const Vector& flat) {
    Vector owned = Vector::allocate(flat.type(), flat.size());
    const auto* source = flat.values<StringView>();
    auto* target = owned.mutable_values<StringView>();
    const uint8_t* validity = flat.validity();
    for (size_t row = 0; row < flat.size(); ++row) {
      const bool valid = validity == nullptr || validity[row] != 0;
      target[row] = valid ? copy_string(source[row], *strings_) : StringView();
    }
    owned.share_validity(flat);
    return owned;
  }

  std::vector<Piece> pieces_;
  std::shared_ptr<Arena> strings_;
  MemoryCharge charge_;
};

Vector concatenate_nested(std::span<Piece> pieces, size_t position, const Type& type,
                          const QueryContext& context) {
  VectorBuilder builder(type, context.memory);
  for (Piece& piece : pieces) {
    context.cancellation->check();
    builder.append(std::exchange(piece.batch.columns[position], {}));
  }
  return builder.finish();
}

Vector concatenate_scalars(std::span<Piece> pieces, size_t position, const Type& type, size_t rows,
                           const QueryContext& context) {
  const size_t width = value_size(type.physical());
  const bool has_nulls = std::ranges::any_of(
      pieces, [&](const Piece& piece) { return piece.batch.columns[position].may_have_nulls(); });
  Buffer values(rows * width, context.memory);
  Array<uint8_t> validity(has_nulls ? rows : 0, context.memory);

  // A chunk copies the pieces that begin in it.
  for_each_chunk(context, rows, [&](size_t first, size_t count) {
    auto piece = std::ranges::lower_bound(pieces, first, {}, &Piece::first_row);
    for (; piece != pieces.end() && piece->first_row < first + count; ++piece) {
      const Vector source = std::exchange(piece->batch.columns[position], {});
      std::memcpy(values.data() + (piece->first_row * width), source.values<std::byte>(),
                  source.size() * width);
      if (source.may_have_nulls()) {
        std::copy_n(source.validity(), source.size(), &validity[piece->first_row]);
      } else if (has_nulls) {
        std::fill_n(&validity[piece->first_row], source.size(), 1);
      }
    }
  });

  Vector column = Vector::wrap(type, rows, std::move(values));
  if (has_nulls) {
    column.set_validity(std::move(validity));
  }
  return column;
}

}  // namespace

BuildRows::BuildRows(Stream stream, std::span<const Type> types, Lowering& lowering) {
  const QueryContext& context = lowering.context();
  const auto sinks = lowering.drain(std::move(stream),
                                    [&] { return std::make_unique<PieceSink>(context.memory); });

  std::vector<Piece> pieces;
  auto strings = std::make_shared<std::vector<Owner>>();
  for (const auto& sink : sinks) {
    std::ranges::move(sink->pieces(), std::back_inserter(pieces));
    strings->push_back(sink->strings());
  }
  std::ranges::stable_sort(pieces, {}, &Piece::position);
  for (Piece& piece : pieces) {
    piece.first_row = std::exchange(size_, size_ + piece.batch.size);
  }
  if (constexpr size_t limit = std::numeric_limits<Row>::max() - 1; size_ > limit) {
    throw error(sqlstate::limit_exceeded, "a join cannot hold more than {} rows in memory", limit)
        .with_hint("Filter the inputs further, or make the smaller one the build side.");
  }

  for (size_t position = 0; position < types.size(); ++position) {
    const Type& type = types[position];
    Vector column = type.is_nested() ? concatenate_nested(pieces, position, type, context)
                                     : concatenate_scalars(pieces, position, type, size_, context);
    if (type.physical() == PhysicalType::String) {
      column.keep_alive(strings);
    }
    columns_.push_back(std::make_shared<const Vector>(std::move(column)));
  }
}

Vector BuildRows::gather(size_t position, Rows rows) const {
  const Vector& source = column(position);
  if (size_ == 1) {
    return Vector::repeat(source, 0, rows.size());
  }
  if (size_ <= max_dictionary_rows && source.type().physical() == PhysicalType::String) {
    Array<Row> codes;
    codes.append(rows);
    return Vector::with_codes(columns_[position], std::move(codes));
  }
  return source.take(rows);
}

}  // namespace trawl::join
