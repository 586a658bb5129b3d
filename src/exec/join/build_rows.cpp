#include "exec/join/build_rows.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "column/vector_builder.h"
#include "exec/concatenate.h"
#include "exec/join/build_gate.h"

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
class Pieces {
 public:
  explicit Pieces(const AccountPtr& account)
      : strings_(std::make_shared<Arena>(account)), charge_(account) {}

  void add(Batch batch, MorselPosition position) {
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

// Holds a thread's rows until the gate closes, and then passes them all to the overflow.
class BuildSink final : public Sink {
 public:
  BuildSink(BuildGate& gate, Collection& overflowing, const AccountPtr& account)
      : gate_(gate), overflowing_(overflowing), held_(std::in_place, account) {}

  void consume(Batch batch, MorselPosition position) override {
    gate_.weigh(batch);
    if (gate_.is_closed()) {
      overflowed()->consume(std::move(batch), position);
    } else {
      held_->add(std::move(batch), position);
    }
  }

  // While the gate is open.
  Pieces& held() { return *held_; }

  std::unique_ptr<Collection::Part>& overflowed() {
    if (held_) {
      overflowed_ = std::make_unique<Collection::Part>(overflowing_);
      for (Piece& piece : held_->pieces()) {
        overflowed_->consume(std::move(piece.batch), piece.position);
      }
      held_.reset();
    }
    return overflowed_;
  }

 private:
  BuildGate& gate_;
  Collection& overflowing_;
  std::optional<Pieces> held_;
  std::unique_ptr<Collection::Part> overflowed_;
};

using BuildSinks = std::vector<std::unique_ptr<BuildSink>>;

// The sinks' batches in order. They are no longer charged, since joining them frees them one by one
// and charges the result. Their strings are in `arenas`.
std::vector<Batch> release_batches(BuildSinks sinks, std::vector<Owner>& arenas) {
  std::vector<Piece> pieces;
  for (const auto& sink : sinks) {
    std::ranges::move(sink->held().pieces(), std::back_inserter(pieces));
    arenas.push_back(sink->held().strings());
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

std::optional<BuildRows> BuildRows::read(Stream stream, std::span<const Type> types,
                                         const Overflow& overflow, Lowering& lowering) {
  const QueryContext& context = lowering.context();
  BuildGate gate(*lowering.spill_space());
  Collection overflowing(overflow, Overflowing::Always, *lowering.spill_space(), context);
  BuildSinks sinks = lowering.drain(std::move(stream), [&] {
    return std::make_unique<BuildSink>(gate, overflowing, context.memory);
  });
  if (gate.is_closed()) {
    std::vector<std::unique_ptr<Collection::Part>> parts;
    for (const std::unique_ptr<BuildSink>& sink : sinks) {
      parts.push_back(std::move(sink->overflowed()));
    }
    overflowing.finish(std::move(parts));
    return std::nullopt;
  }
  std::vector<Owner> arenas;
  std::vector<Batch> batches = release_batches(std::exchange(sinks, {}), arenas);
  return BuildRows(std::move(batches), std::move(arenas), types, context);
}

BuildRows::BuildRows(std::vector<Batch> batches, std::vector<Owner> arenas,
                     std::span<const Type> types, const QueryContext& context) {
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
  const auto strings = std::make_shared<std::vector<Owner>>(std::move(arenas));
  for (Vector& column : concatenate(std::move(batches), context).columns) {
    if (column.type().physical() == PhysicalType::String) {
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
