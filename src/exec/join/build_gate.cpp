#include "exec/join/build_gate.h"

#include "exec/transform.h"

namespace trawl::join {
namespace {

// Codes and constants grow when they are copied, by what a few rows show.
size_t weight_as_copied(const Batch& rows) {
  const size_t sampled = std::min<size_t>(rows.size, 8);
  size_t weight = rows.size * working_bytes_per_row;
  for (const Vector& column : rows.columns) {
    weight += column.is_flat()
                  ? column.byte_size()
                  : column.slice(0, sampled).flatten().byte_size() * rows.size / sampled;
  }
  return weight;
}

}  // namespace

// Gives nothing more once the gate is closed.
class BuildGate::Source final : public BatchSource {
 public:
  Source(std::shared_ptr<BatchSource> rows, const BuildGate& gate)
      : rows_(std::move(rows)), gate_(gate) {}

  size_t max_cursors() const override { return rows_->max_cursors(); }
  std::unique_ptr<BatchCursor> open_cursor() override {
    return std::make_unique<Cursor>(rows_->open_cursor(), gate_);
  }
  Details details() const override { return rows_->details(); }

 private:
  class Cursor final : public BatchCursor {
   public:
    Cursor(std::unique_ptr<BatchCursor> rows, const BuildGate& gate)
        : rows_(std::move(rows)), gate_(gate) {}

    std::optional<size_t> next_morsel() override {
      return gate_.is_closed() ? std::nullopt : rows_->next_morsel();
    }
    std::optional<Batch> next_batch() override {
      return gate_.is_closed() ? std::nullopt : rows_->next_batch();
    }

   private:
    std::unique_ptr<BatchCursor> rows_;
    const BuildGate& gate_;
  };

  std::shared_ptr<BatchSource> rows_;
  const BuildGate& gate_;
};

// Weighs the rows that pass, and closes the gate.
class BuildGate::Scale final : public Transform {
 public:
  explicit Scale(BuildGate* gate) : gate_(*gate) {}

 private:
  Batch transform(Batch input) override {
    const size_t weight = gate_.weight_ += weight_as_copied(input);
    const size_t rows = gate_.rows_ += input.size;
    if (weight > gate_.space_->part_weight() &&
        gate_.space_->is_short(rows * working_bytes_per_row)) {
      gate_.is_closed_ = true;
    }
    return gate_.is_closed() ? Batch() : std::move(input);
  }

  BuildGate& gate_;
};

void BuildGate::install(Stream& stream) {
  for (Pipeline& pipeline : stream.pipelines) {
    pipeline.source = std::make_shared<Source>(std::move(pipeline.source), *this);
  }
  stream.add_operator(make_operator<Scale>(this));
}

}  // namespace trawl::join
