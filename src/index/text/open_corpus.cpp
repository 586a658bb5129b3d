#include "index/text/open_corpus.h"

#include <algorithm>

#include "index/build.h"
#include "storage/file_cache.h"

namespace trawl::indexing {
namespace {

// Each append makes a segment, and each query visits all. Beyond this many, the small are made
// anew.
constexpr size_t most_loose_segments = 12;

// What the cache keeps under a data file.
struct LooseSegment {
  SegmentPtr segment;
};

struct CorpusState {
  std::mutex mutex;
  std::shared_ptr<const Corpus> covered;
  std::shared_ptr<const Corpus> complete;
  std::vector<std::weak_ptr<const Segment>> loose;
  bool overflows_cache = false;
};

class LooseSegments {
 public:
  LooseSegments(const ColumnIndex& index, const QueryContext& context)
      : index_(index), context_(context), signature_(index.signature()) {}

  bool would_fit() const {
    const Coverage& coverage = index_.coverage(context_);
    if (estimated_bytes(index_, coverage.uncovered_rows) >
        static_cast<double>(context_.memory->limit()) / 8) {
      return false;
    }
    const CachedFile probe = place_of(coverage.gaps.front().range);
    probe.insert(0, std::make_shared<const bool>(), 1);
    return probe.find<bool>(0) != nullptr;
  }

  // Those that the cache has for the gaps, the largest first.
  std::vector<SegmentPtr> find_kept() const {
    std::vector<SegmentPtr> kept;
    for (const Gap& gap : index_.coverage(context_).gaps) {
      for (int64_t position = gap.range.first; position < gap.range.first + gap.range.count;) {
        const auto found = place_of(gap.range).find<LooseSegment>(position);
        if (!found) {
          break;
        }
        if (std::ranges::count(kept, found->segment) == 0) {
          kept.push_back(found->segment);
        }
        position += rows_from(*found->segment, gap.range.file, position);
      }
    }
    std::ranges::stable_sort(kept, std::greater(), &Segment::entry_count);
    kept.resize(kept.size() > most_loose_segments ? most_loose_segments / 3 : kept.size());
    return kept;
  }

  // False if the cache had no room.
  bool keep(const SegmentPtr& segment) const {
    const auto entry = std::make_shared<const LooseSegment>(LooseSegment{segment});
    const double row_bytes = static_cast<double>(segment->size()) / segment->entry_count();
    return std::ranges::all_of(segment->ranges(), [&](const FileRange& range) {
      const CachedFile place = place_of(range);
      place.insert(range.first, entry,
                   static_cast<size_t>(row_bytes * static_cast<double>(range.count)));
      return place.find<LooseSegment>(range.first) != nullptr;
    });
  }

  // Of the index's segments and `loose`.
  Coverage cover_with(std::span<const SegmentPtr> loose) const {
    std::vector<SegmentPtr> all = index_.segments(context_);
    all.insert(all.end(), loose.begin(), loose.end());
    return index_.table().coverage_by(all, context_);
  }

  std::vector<SegmentPtr> build(std::span<const Gap> gaps,
                                const std::function<bool(std::string_view)>& keeps) const {
    std::vector<SegmentPtr> built;
    std::mutex mutex;
    const auto make_builder = [&] {
      return make_text_segment_builder(index_.definition().options, keeps, context_);
    };
    const auto store = [&](const SegmentHeader& header, SegmentBuilder& builder) {
      // The cache charges for the whole ones.
      SegmentPtr segment =
          finish_in_memory(index_, header, builder, keeps ? context_.memory : nullptr);
      const std::scoped_lock lock(mutex);
      built.push_back(std::move(segment));
    };
    build_segments(index_, {gaps, make_builder, store}, context_);
    return built;
  }

 private:
  static int64_t rows_from(const Segment& segment, const FileIdentity& file, int64_t position) {
    const auto range = std::ranges::find_if(segment.ranges(), [&](const FileRange& candidate) {
      return candidate.first == position && candidate.file == file;
    });
    return range != segment.ranges().end() ? range->count : INT32_MAX;
  }

  // The signature is part of the identity, so that no two indexes can be confused.
  CachedFile place_of(const FileRange& range) const {
    FileIdentity identity = range.file;
    identity.version += fmt::format("\n{}\n{}\n{}", signature_.column_key, signature_.column_type,
                                    signature_.options);
    return index_.table().cache().open(identity, Rewritten::Never);
  }

  const ColumnIndex& index_;
  const QueryContext& context_;
  SegmentSignature signature_;
};

// With no corpus if the cache has let a segment go.
HeldCorpus hold_complete(const CorpusState& state) {
  HeldCorpus held{state.complete};
  for (const std::weak_ptr<const Segment>& segment : state.loose) {
    if (!held.segments.emplace_back(segment.lock())) {
      return {};
    }
  }
  return held;
}

HeldCorpus make_complete(const ColumnIndex& index, const LooseSegments& loose, CorpusState& state,
                         const QueryContext& context) {
  std::vector<SegmentPtr> segments = loose.find_kept();
  for (SegmentPtr& built : loose.build(loose.cover_with(segments).gaps, nullptr)) {
    state.overflows_cache = !loose.keep(built) || state.overflows_cache;
    segments.push_back(std::move(built));
  }
  state.complete = std::make_shared<const Corpus>(index, loose.cover_with(segments).parts, context);
  state.loose.assign(segments.begin(), segments.end());
  return {state.complete, std::move(segments)};
}

}  // namespace

HeldCorpus open_corpus(const ColumnIndex& index, UncoveredRows uncovered,
                       const std::function<bool(std::string_view)>& is_sought,
                       const QueryContext& context) {
  const Coverage& coverage = index.coverage(context);
  const auto state = index.state<CorpusState>([] { return std::make_shared<CorpusState>(); });
  std::unique_lock lock(state->mutex);
  if (coverage.gaps.empty() || uncovered == UncoveredRows::Skip) {
    if (!state->covered) {
      state->covered = std::make_shared<const Corpus>(index, coverage.parts, context);
    }
    return {state->covered};
  }
  if (HeldCorpus held = hold_complete(*state); held.corpus) {
    return held;
  }
  const LooseSegments loose(index, context);
  if (!state->overflows_cache && loose.would_fit()) {
    return make_complete(index, loose, *state, context);
  }
  lock.unlock();
  std::vector<SegmentPtr> segments = loose.build(coverage.gaps, is_sought);
  return {std::make_shared<const Corpus>(index, loose.cover_with(segments).parts, context),
          std::move(segments)};
}

}  // namespace trawl::indexing
