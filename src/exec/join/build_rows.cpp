#include "exec/join/build_rows.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "column/vector_builder.h"
#include "exec/concatenate.h"

namespace trawl::join {
namespace {

// Up to this many rows, strings are output as codes into the build column, so that the operators
// above work once for each build row.
constexpr size_t max_dictionary_rows = 4096;

struct Piece {
  MorselPosition position{};
  Batch batch;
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

// The batches of `stream` in order. They are no longer charged, since joining them frees them one
// by one and charges the result. Their strings are in `arenas`.
std::vector<Batch> read_batches(Stream stream, Lowering& lowering, std::vector<Owner>& arenas) {
  const auto sinks = lowering.drain(
      std::move(stream), [&] { return std::make_unique<PieceSink>(lowering.context().memory); });
  std::vector<Piece> pieces;
  for (const auto& sink : sinks) {
    std::ranges::move(sink->pieces(), std::back_inserter(pieces));
    arenas.push_back(sink->strings());
  }
  std::ranges::stable_sort(pieces, {}, &Piece::position);
  std::vector<Batch> batches;
  batches.reserve(pieces.size());
  for (Piece& piece : pieces) {
    batches.push_back(std::move(piece.batch));
  }
  return batches;
}

}  // namespace

BuildRows::BuildRows(Stream stream, std::span<const Type> types, Lowering& lowering) {
  const auto arenas = std::make_shared<std::vector<Owner>>();
  std::vector<Batch> batches = read_batches(std::move(stream), lowering, *arenas);
  for (const Batch& batch : batches) {
    size_ += batch.size;
  }
  if (constexpr size_t limit = std::numeric_limits<Row>::max() - 1; size_ > limit) {
    throw error(sqlstate::limit_exceeded, "a join cannot hold more than {} rows in memory", limit)
        .with_hint("Filter the inputs further, or make the smaller one the build side.");
  }
  if (batches.empty()) {
    for (const Type& type : types) {
      columns_.push_back(std::make_shared<const Vector>(VectorBuilder(type).finish()));
    }
    return;
  }
  for (Vector& column : concatenate(std::move(batches), lowering.context()).columns) {
    if (column.type().physical() == PhysicalType::String) {
      column.keep_alive(arenas);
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
