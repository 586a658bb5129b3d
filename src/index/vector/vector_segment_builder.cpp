// Collects a segment's vectors, clusters and codes them, and writes what vector_segment.h
// describes.

#include "index/vector/vector_segment_builder.h"

#include <algorithm>
#include <cmath>

#include "base/scheduler.h"
#include "index/sections.h"
#include "index/vector/vector_rows.h"

namespace trawl::indexing {
namespace {

// Lists of about a block, until there are so many that ranking them costs as much as scanning some.
size_t list_count_for(size_t vectors) {
  return std::min(vectors / block_codes, static_cast<size_t>(4 * std::sqrt(vectors)));
}

double median(std::vector<double>& numbers) {
  const auto middle = numbers.begin() + (std::ssize(numbers) / 2);
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

// Vectors of one length. It grows without moving them.
class VectorStore {
 public:
  explicit VectorStore(AccountPtr account) : account_(std::move(account)) {}

  size_t size() const { return size_; }
  size_t dimensions() const { return dimensions_; }
  size_t byte_size() const { return chunks_.size() * per_chunk_ * vector_size_; }

  void add(const VectorView& vector) {
    const auto bytes = std::visit([](auto values) { return std::as_bytes(values); }, vector);
    if (size_ == 0) {
      dimensions_ = dimensions_of(vector);
      has_doubles_ = std::holds_alternative<std::span<const double>>(vector);
      vector_size_ = bytes.size();
      per_chunk_ = std::max<size_t>(chunk_bytes / vector_size_, 1);
    }
    if (size_ % per_chunk_ == 0) {
      chunks_.emplace_back(per_chunk_ * vector_size_, account_);
    }
    std::ranges::copy(bytes, place_of(size_++));
  }

  std::span<const std::byte> bytes_of(size_t number) const {
    return {place_of(number), vector_size_};
  }
  VectorView operator[](size_t number) const {
    if (has_doubles_) {
      return std::span(reinterpret_cast<const double*>(place_of(number)), dimensions_);
    }
    return std::span(reinterpret_cast<const float*>(place_of(number)), dimensions_);
  }

 private:
  static constexpr size_t chunk_bytes = 256 << 10;

  std::byte* place_of(size_t number) const {
    return chunks_[number / per_chunk_].data() + (number % per_chunk_ * vector_size_);
  }

  AccountPtr account_;
  std::vector<Buffer> chunks_;
  size_t size_ = 0;
  size_t dimensions_ = 0;
  bool has_doubles_ = false;
  size_t vector_size_ = 0;
  size_t per_chunk_ = 1;
};

class VectorSegmentBuilder final : public SegmentBuilder {
 public:
  VectorSegmentBuilder(Metric metric, const QueryContext& context)
      : space_{metric},
        context_(context),
        vectors_(context.memory),
        entry_starts_(context.memory),
        unranked_(context.memory),
        irregular_(context.memory),
        points_(context.memory),
        owners_(context.memory) {
    entry_starts_.push_back(0);
  }

  void add(const Vector& values) override { add_with_deleted(values, {}); }

  void add_with_deleted(const Vector& values, Rows deleted) override {
    std::vector<VectorView> vectors;
    for (Row row = 0; row < values.size(); ++row) {
      const Entry entry = entry_count();
      if (std::ranges::binary_search(deleted, row) || !read_vectors(values, row, vectors) ||
          !keep_ranked(vectors)) {
        irregular_.push_back(entry);
      } else if (vectors.empty()) {
        unranked_.push_back(entry);
      } else {
        std::ranges::for_each(vectors, [&](const VectorView& vector) { vectors_.add(vector); });
      }
      entry_starts_.push_back(static_cast<uint32_t>(vectors_.size()));
    }
  }

  size_t memory_size() const override {
    constexpr size_t numbers_per_vector = 8;
    const size_t code_bytes = block_bytes(rotated_dimensions(vectors_.dimensions())) / block_codes;
    return (vectors_.byte_size() * 9 / 8) + (entry_starts_.size() * 2 * sizeof(uint32_t)) +
           (vectors_.size() * (code_bytes + (numbers_per_vector * sizeof(uint32_t))));
  }

  void finish(const ByteSink& write) override {
    choose_space();
    choose_points();
    const size_t dimensions = vectors_.dimensions();
    const Points points{points_.size(), dimensions, [&](uint32_t point, float* placed) {
                          space_.place(vectors_[points_[point]], placed);
                        }};
    const Clusters lists = cluster(points, list_count_for(points.count), context_);
    const VectorSegmentHead head{
        .dimensions = static_cast<uint32_t>(dimensions),
        .entries = entry_count(),
        .slots = static_cast<uint32_t>(points.count),
        .lists = static_cast<uint32_t>(lists.size()),
        .unranked = static_cast<uint32_t>(unranked_.size()),
        .irregular = static_cast<uint32_t>(irregular_.size()),
        .scale = space_.scale,
        .metric = static_cast<uint32_t>(std::ranges::find(stored_metrics, space_.metric) -
                                        stored_metrics.begin()),
        .reach = measure_reach(points, lists, space_.cost(), context_)};
    const std::vector<uint32_t> steps = Rotation::make_steps(dimensions);
    write_section(std::span(&head, 1), write);
    write_codes(points, lists, Rotation(steps, dimensions), write);
    write_vectors(lists.members, write);
    write_section(lists.centroids.values(), write);
    write_section(space_.center, write);
    write_section<uint32_t>(steps, write);
    write_section<uint32_t>(lists.starts, write);
    write_slots(lists.members, write);
    write_section(unranked_, write);
    write_section(irregular_, write);
  }

 private:
  Entry entry_count() const { return static_cast<Entry>(entry_starts_.size() - 1); }

  // Drops the vectors whose distance is NaN from any query. False if the row is irregular.
  bool keep_ranked(std::vector<VectorView>& vectors) {
    bool is_regular = true;
    std::erase_if(vectors, [&](const VectorView& vector) {
      check_dimensions(dimensions_of(vector));
      const double length = length_of(vector);
      const bool is_cosine = space_.metric == Metric::Cosine;
      if (std::isnan(length) || (is_cosine && length == 0 && std::visit(is_zero_vector, vector))) {
        return true;
      }
      is_regular &= length < greatest_length && (!is_cosine || length > least_length);
      return false;
    });
    return is_regular;
  }

  void check_dimensions(size_t dimensions) {
    if (dimensions == 0) {
      throw error(sqlstate::data_exception, "a vector index cannot hold a vector of no numbers")
          .with_hint("Write NULL for a row that has no vector.");
    }
    if (dimensions_ != 0 && dimensions != dimensions_) {
      throw error(sqlstate::data_exception,
                  "a vector index cannot hold vectors of both {} and {} dimensions", dimensions_,
                  dimensions);
    }
    dimensions_ = dimensions;
  }

  // By medians of a sample, which outliers do not move.
  void choose_space() {
    constexpr size_t sample_size = 255;
    std::vector<std::vector<double>> sample;
    const size_t count = std::min(sample_size, vectors_.size());
    for (size_t i = 0; i < count; ++i) {
      const VectorView vector = vectors_[i * vectors_.size() / count];
      std::visit([&](auto values) { sample.emplace_back(values.begin(), values.end()); }, vector);
      const double length = space_.metric == Metric::Cosine ? length_of(vector) : 1;
      std::ranges::for_each(sample.back(), [&](double& value) { value /= length; });
    }
    std::vector<double> numbers(count);
    for (size_t i = 0; i < vectors_.dimensions(); ++i) {
      std::ranges::transform(sample, numbers.begin(), [&](const auto& one) { return one[i]; });
      center_.push_back(median(numbers));
    }
    space_.center = center_;
    std::ranges::transform(sample, numbers.begin(), [&](const std::vector<double>& one) {
      return distance(Metric::Euclidean, one.data(), center_.data(), one.size());
    });
    std::erase(numbers, 0);
    space_.scale = numbers.empty() ? 1 : 1 / median(numbers);
  }

  // All vectors but those of entries that do not fit into the space.
  void choose_points() {
    Array<float> placed(vectors_.dimensions());
    const auto fits = [&](uint32_t vector) {
      space_.place(vectors_[vector], placed.data());
      return std::sqrt(squared_length(placed.data(), placed.size())) < greatest_working_length;
    };
    for (Entry entry = 0, first = 0; entry < entry_count(); ++entry) {
      const uint32_t end = entry_starts_[entry + 1];
      const size_t before = points_.size();
      for (uint32_t vector = first; vector < end && fits(vector); ++vector) {
        points_.push_back(vector);
      }
      if (points_.size() - before < end - first) {
        points_.resize(before);
        irregular_.push_back(entry);
      }
      owners_.resize(points_.size(), entry);
      entry_starts_[entry + 1] = static_cast<uint32_t>(points_.size());
      first = end;
    }
    std::ranges::sort(irregular_);
  }

  Array<std::byte> make_blocks(size_t codes, const Rotation& rotation) const {
    Array<std::byte> blocks(context_.memory);
    blocks.assign(blocks_for(codes) * block_bytes(rotation.size()), std::byte{0});
    return blocks;
  }

  void write_codes(const Points& points, const Clusters& lists, const Rotation& rotation,
                   const ByteSink& write) const {
    const size_t size = rotation.size();
    Array<std::byte> codes = make_blocks(points.count, rotation);
    Array<std::byte> centroid_codes = make_blocks(lists.size(), rotation);
    const auto put = [&](Array<std::byte>& blocks, size_t code, const Array<float>& residual,
                         const float* centroid) {
      write_code(residual.first(size), centroid, space_.cost(),
                 &blocks[code / block_codes * block_bytes(size)], code % block_codes);
    };
    const std::vector<float> origin(size);
    parallel_for(context_, lists.size(), [&](size_t list) {
      Array<float> centroid(2 * size);
      rotation.apply(lists.centroids[list], centroid.data());
      put(centroid_codes, list, centroid, origin.data());
      Array<float> point(points.dimensions);
      Array<float> residual(2 * size);
      for (Slot slot = lists.starts[list]; slot < lists.starts[list + 1]; ++slot) {
        points.load(lists.members[slot], point.data());
        std::transform(point.begin(), point.end(), lists.centroids[list], point.begin(),
                       std::minus());
        rotation.apply(point.data(), residual.data());
        put(codes, slot, residual, centroid.data());
      }
    });
    write_section(codes, write);
    write_section(centroid_codes, write);
  }

  void write_vectors(std::span<const uint32_t> members, const ByteSink& write) const {
    // A multiple of 16 vectors needs no padding, so the pieces make one section.
    constexpr size_t piece_vectors = 256;
    Array<std::byte> piece;
    for (size_t slot = 0; slot < members.size(); ++slot) {
      piece.append(vectors_.bytes_of(points_[members[slot]]));
      if ((slot + 1) % piece_vectors == 0 || slot + 1 == members.size()) {
        context_.cancellation->check();
        write_section(piece, write);
        piece.clear();
      }
    }
  }

  void write_slots(std::span<const uint32_t> members, const ByteSink& write) const {
    Array<uint32_t> numbers(members.size(), context_.memory);
    std::ranges::transform(members, numbers.begin(),
                           [&](uint32_t point) { return owners_[point]; });
    write_section(numbers, write);
    write_section(entry_starts_, write);
    for (Slot slot = 0; slot < members.size(); ++slot) {
      numbers[members[slot]] = slot;
    }
    write_section(numbers, write);
  }

  WorkingSpace space_;
  const QueryContext& context_;
  size_t dimensions_ = 0;
  VectorStore vectors_;
  // Places in `vectors_`, and after choose_points() in `points_`.
  Array<uint32_t> entry_starts_;
  Array<Entry> unranked_;
  Array<Entry> irregular_;
  std::vector<double> center_;
  // The vectors that get a slot, and their entries.
  Array<uint32_t> points_;
  Array<Entry> owners_;
};

}  // namespace

std::unique_ptr<SegmentBuilder> make_vector_segment_builder(Metric metric,
                                                            const QueryContext& context) {
  return std::make_unique<VectorSegmentBuilder>(metric, context);
}

}  // namespace trawl::indexing
