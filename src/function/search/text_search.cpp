#include "function/search/text_search.h"

#include <algorithm>
#include <memory>

#include "column/vector_builder.h"
#include "function/search/bm25.h"
#include "function/search/word_counter.h"

namespace trawl {
namespace {

// The layout of what bm25_statistics returns.
constexpr size_t documents_slot = 0;
constexpr size_t length_slot = 1;
constexpr size_t first_word_slot = 2;

Type statistics_type() {
  return Type::list(TypeId::Int64);
}

bool is_text(const Argument& argument) {
  const TypeId id = argument.type.id();
  return id == TypeId::Text || id == TypeId::Unknown || id == TypeId::Null;
}

std::string_view text_at(const Vector& texts, size_t row) {
  return texts.values<StringView>()[texts.base_row(row)].text();
}

std::span<const int64_t> counts_at(const Vector& lists, size_t row) {
  if (lists.is_null(row)) {
    return {};
  }
  const ListEntry entry = lists.values<ListEntry>()[lists.base_row(row)];
  return {lists.child().values<int64_t>() + entry.offset, entry.length};
}

enum class Required : uint8_t { AnyWord, AllWords };

class Matcher {
 public:
  explicit Matcher(Required required) : required_(required) {}

  Vector operator()(std::span<const Vector> arguments, size_t size) {
    const Vector& queries = arguments.back();
    const auto columns = arguments.first(arguments.size() - 1);
    VectorBuilder result(TypeId::Boolean);
    for (size_t row = 0; row < size; ++row) {
      const auto is_null = [&](const Vector& column) { return column.is_null(row); };
      if (is_null(queries) || std::ranges::all_of(columns, is_null)) {
        result.append_nulls();
      } else {
        counter_.set_query(text_at(queries, row));
        result.append_scalar<uint8_t>(matches(columns, row) ? 1 : 0);
      }
    }
    return result.finish();
  }

 private:
  bool matches(std::span<const Vector> columns, size_t row) {
    const size_t needed = required_ == Required::AnyWord ? 1 : counter_.word_count();
    found_.clear();
    for (const Vector& column : columns) {
      if (column.is_null(row)) {
        continue;
      }
      counter_.count(text_at(column, row));
      found_.insert(found_.end(), counter_.found_words().begin(), counter_.found_words().end());
      std::ranges::sort(found_);
      found_.erase(std::ranges::unique(found_).begin(), found_.end());
      if (!found_.empty() && found_.size() >= needed) {
        return true;
      }
    }
    return false;
  }

  Required required_;
  WordCounter counter_;
  std::vector<uint32_t> found_;
};

class Scorer {
 public:
  Vector operator()(std::span<const Vector> arguments, size_t size) {
    const Vector& queries = arguments.back();
    Vector result = Vector::allocate(TypeId::Float64, size);
    for (size_t row = 0; row < size; ++row) {
      counter_.set_query(queries.is_null(row) ? std::string_view() : text_at(queries, row));
      best_.assign(counter_.word_count(), 0);
      for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
        if (!arguments[i].is_null(row)) {
          score_column(text_at(arguments[i], row), counts_at(arguments[i + 1], row));
        }
      }
      // Always in the words' order, so that equal documents get equal sums.
      double score = 0;
      for (size_t word = 0; word < best_.size(); ++word) {
        score += counter_.repeats(word) * best_[word];
      }
      result.mutable_values<double>()[row] = score;
    }
    return result;
  }

 private:
  void score_column(std::string_view document, std::span<const int64_t> statistics) {
    if (statistics.size() != first_word_slot + counter_.word_count()) {
      return;
    }
    const auto documents = static_cast<double>(statistics[documents_slot]);
    const double average_length = static_cast<double>(statistics[length_slot]) / documents;
    const uint32_t length = counter_.count(document);
    for (const uint32_t word : counter_.found_words()) {
      const auto with_word = static_cast<double>(statistics[first_word_slot + word]);
      const double score = Bm25::inverse_frequency(documents, with_word) *
                           Bm25().saturation(counter_.frequency(word), length, average_length);
      best_[word] = std::max(best_[word], score);
    }
  }

  WordCounter counter_;
  std::vector<double> best_;
};

// States and results are the same lists. A group with no document has an empty one.
class StatisticsAccumulator final : public Accumulator {
 public:
  explicit StatisticsAccumulator(const QueryContext& context) : charge_(context.memory) {}

  void resize(size_t groups) override {
    groups_.resize(groups);
    if (groups == 0) {
      charge_.resize(0);
    }
  }

  void update(std::span<const GroupId> groups, std::span<const Vector> arguments) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      add_document(groups[row], arguments, row);
    }
  }

  void update_one(GroupId group, std::span<const Vector> arguments, size_t size) override {
    for (size_t row = 0; row < size; ++row) {
      add_document(group, arguments, row);
    }
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {results(first, count)};
  }

  void merge(std::span<const GroupId> groups, std::span<const Vector> states) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      const auto added = counts_at(states[0], row);
      std::vector<int64_t>& counts = counts_of(groups[row], added.size());
      std::transform(added.begin(), added.end(), counts.begin(), counts.begin(), std::plus());
    }
  }

  Vector results(GroupId first, size_t count) const override {
    VectorBuilder lists(statistics_type());
    for (const std::vector<int64_t>& counts : std::span(groups_).subspan(first, count)) {
      for (const int64_t value : counts) {
        lists.child().append_scalar(value);
      }
      lists.close_row();
    }
    return lists.finish();
  }

 private:
  void add_document(GroupId group, std::span<const Vector> arguments, size_t row) {
    if (arguments[0].is_null(row) || arguments[1].is_null(row)) {
      return;
    }
    counter_.set_query(text_at(arguments[1], row));
    std::vector<int64_t>& counts = counts_of(group, first_word_slot + counter_.word_count());
    ++counts[documents_slot];
    counts[length_slot] += counter_.count(text_at(arguments[0], row));
    for (const uint32_t word : counter_.found_words()) {
      ++counts[first_word_slot + word];
    }
  }

  std::vector<int64_t>& counts_of(GroupId group, size_t least_size) {
    std::vector<int64_t>& counts = groups_[group];
    if (counts.size() < least_size) {
      charge_.grow((least_size - counts.size()) * sizeof(int64_t));
      counts.resize(least_size);
    }
    return counts;
  }

  WordCounter counter_;
  std::vector<std::vector<int64_t>> groups_;
  MemoryCharge charge_;
};

// A Kernel must be copyable, and these are not.
template <class State>
Kernel as_kernel(std::shared_ptr<State> state) {
  return
      [state](std::span<const Vector> arguments, size_t size) { return (*state)(arguments, size); };
}

Definition match_operator(Required required) {
  return {
      .resolve = [](Arguments arguments) -> std::optional<Signature> {
        if (arguments.size() < 2 || !std::ranges::all_of(arguments, is_text)) {
          return std::nullopt;
        }
        return Signature{std::vector<Type>(arguments.size(), TypeId::Text), TypeId::Boolean};
      },
      .make_kernel =
          [=](const ResolvedCall&, const QueryContext&) {
            return as_kernel(std::make_shared<Matcher>(required));
          },
      .nulls = NullHandling::Custom,
  };
}

std::optional<Signature> resolve_bm25(std::span<const Argument> arguments) {
  if (arguments.size() < 3 || arguments.size() % 2 == 0) {
    return std::nullopt;
  }
  Signature signature{.result = TypeId::Float64};
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i % 2 == 0 ? !is_text(arguments[i]) : arguments[i].type != statistics_type()) {
      return std::nullopt;
    }
    signature.arguments.push_back(i % 2 == 0 ? TypeId::Text : statistics_type());
  }
  return signature;
}

}  // namespace

void add_text_search(Library& library) {
  library.add({"@@@", "text @@@ query",
               "Whether the text, or a row of texts, has any of the query's words."},
              match_operator(Required::AnyWord));
  library.add({"&&&", "text &&& query",
               "Whether the text, or a row of texts, has all of the query's words."},
              match_operator(Required::AllWords));
  const auto make_scorer = [](const ResolvedCall&, const QueryContext&) {
    return as_kernel(std::make_shared<Scorer>());
  };
  library.add(
      {"bm25", "bm25(text, statistics [, text, statistics ..], query)",
       "The BM25 score under the given `bm25_statistics`. `score()` is built on it."},
      Definition{
          .resolve = resolve_bm25, .make_kernel = make_scorer, .nulls = NullHandling::Custom});
}

void add_text_statistics(AggregateLibrary& library) {
  library.add({"bm25_statistics", "bm25_statistics(text, query)",
               "A list of the number of documents, the number of words in them, and the number of "
               "documents with each of the query's words, in sorted order."},
              fixed_signature({TypeId::Text, TypeId::Text}, statistics_type()),
              [](const ResolvedCall&, const QueryContext& context) {
                return std::make_unique<StatisticsAccumulator>(context);
              });
}

}  // namespace trawl
