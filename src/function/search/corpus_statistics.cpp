#include "function/search/corpus_statistics.h"

#include <utility>

#include "base/hash.h"
#include "function/search/document_matcher.h"
#include "function/search/text_search.h"

namespace trawl {
namespace {

constexpr int64_t near_words_mark = -1;
constexpr size_t near_word_bytes = 64;

class StatisticsAccumulator final : public GroupwiseAccumulator {
 public:
  explicit StatisticsAccumulator(const QueryContext& context)
      : matcher_(context), charge_(context.memory) {}

  void resize(size_t groups) override {
    groups_.resize(groups);
    if (groups == 0) {
      charge_.resize(0);
    }
  }

  void update(Groups groups, Vectors arguments) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      if (std::ranges::none_of(arguments,
                               [&](const Vector& argument) { return argument.is_null(row); })) {
        add_document(groups_[groups[row]], arguments, row);
      }
    }
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {results(first, count)};
  }

  void merge(Groups groups, Vectors states) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      const CorpusStatistics added(states[0], row);
      Counts& counts = groups_[groups[row]];
      counts.documents += added.documents;
      counts.words += added.words;
      make_room(counts, added.with_term.size());
      std::transform(added.with_term.begin(), added.with_term.end(), counts.with_term.begin(),
                     counts.with_term.begin(), std::plus());
      for (size_t i = 0; i + 2 < added.near_words.size(); i += 3) {
        count_of(counts, {added.near_words[i], added.near_words[i + 1]}) += added.near_words[i + 2];
      }
    }
  }

  Vector results(GroupId first, size_t count) const override {
    VectorBuilder lists(Type::list(TypeId::Int64));
    const auto add = [&](std::initializer_list<int64_t> values) {
      std::ranges::for_each(values, [&](int64_t value) { lists.child().append_scalar(value); });
    };
    for (const Counts& counts : std::span(groups_).subspan(first, count)) {
      if (counts.documents > 0) {
        add({counts.documents, counts.words});
        std::ranges::for_each(counts.with_term, [&](int64_t documents) { add({documents}); });
      }
      if (!counts.near_words.empty()) {
        add({near_words_mark});
      }
      for (const auto& [word, documents] : counts.near_words) {
        add({word.first, word.second, documents});
      }
      lists.close_row();
    }
    return lists.finish();
  }

 private:
  using NearWord = std::pair<int64_t, int64_t>;
  struct Counts {
    int64_t documents = 0;
    int64_t words = 0;
    std::vector<int64_t> with_term;
    std::map<NearWord, int64_t> near_words;
  };

  void add_document(Counts& counts, Vectors arguments, size_t row) {
    const int32_t written =
        arguments.size() > 2 ? arguments[2].values<int32_t>()[arguments[2].base_row(row)] : 0;
    const size_t number = std::max(written, 0);
    matcher_.set_query(QueryText(arguments[1], row), 1);
    // Plain words have the same terms in every column.
    const size_t place = std::min(number, matcher_.query().columns.size() - 1);
    matcher_.read(place, arguments[0], row);
    const DocumentMatcher::Column& column = matcher_.column(place);
    ++counts.documents;
    counts.words += column.length;
    make_room(counts, column.terms.size());
    for (size_t i = 0; !column.found_terms.empty() && i < column.terms.size(); ++i) {
      counts.with_term[i] += matcher_.positions(column.terms[i]).empty() ? 0 : 1;
    }
    for (const size_t leaf : column.open_leaves) {
      if (matcher_.query().leaves[leaf].kind == QueryLeaf::Kind::Fuzzy) {
        for (const auto& [word, found] : matcher_.near_words(leaf)) {
          ++count_of(counts, {leaf, hash_bytes(word)});
        }
      }
    }
  }

  void make_room(Counts& counts, size_t terms) {
    if (counts.with_term.size() < terms) {
      charge_.grow((terms - counts.with_term.size()) * sizeof(int64_t));
      counts.with_term.resize(terms);
    }
  }

  int64_t& count_of(Counts& counts, NearWord word) {
    const auto [entry, is_new] = counts.near_words.try_emplace(word, 0);
    charge_.grow(is_new ? near_word_bytes : 0);
    return entry->second;
  }

  DocumentMatcher matcher_;
  std::vector<Counts> groups_;
  MemoryCharge charge_;
};

std::optional<Signature> resolve_statistics(Arguments arguments) {
  if (arguments.size() != 2 && (arguments.size() != 3 || !arguments[2].type.is_integer())) {
    return std::nullopt;
  }
  const std::optional<Type> document = as_document_type(arguments[0].type);
  const std::optional<Type> query = as_query_type(arguments[1].type);
  if (!document || !query) {
    return std::nullopt;
  }
  Signature signature{{*document, *query, TypeId::Int32}, Type::list(TypeId::Int64)};
  signature.arguments.resize(arguments.size());
  return signature;
}

}  // namespace

CorpusStatistics::CorpusStatistics(const Vector& lists, size_t row) {
  const ListEntry entry =
      lists.is_null(row) ? ListEntry() : lists.base().values<ListEntry>()[lists.base_row(row)];
  if (entry.length < 2) {
    return;
  }
  const std::span<const int64_t> counts(lists.base().child().values<int64_t>() + entry.offset,
                                        entry.length);
  documents = counts[0];
  words = counts[1];
  const auto mark = std::find(counts.begin() + 2, counts.end(), near_words_mark);
  with_term = {counts.begin() + 2, mark};
  near_words = {mark == counts.end() ? mark : mark + 1, counts.end()};
}

int64_t CorpusStatistics::with_near_word(size_t leaf) const {
  int64_t most = 0;
  for (size_t i = 0; i + 2 < near_words.size(); i += 3) {
    most = std::cmp_equal(near_words[i], leaf) ? std::max(most, near_words[i + 2]) : most;
  }
  return most;
}

void add_text_statistics(AggregateLibrary& library) {
  library.add({"bm25_statistics", "bm25_statistics(text, query [, column])",
               "A list of the number of documents, the number of words in them, and the number of "
               "documents with each of the query's words, in sorted order."},
              resolve_statistics, [](const ResolvedCall&, const QueryContext& context) {
                return std::make_unique<StatisticsAccumulator>(context);
              });
}

}  // namespace trawl
