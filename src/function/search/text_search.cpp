#include "function/search/text_search.h"

#include "function/search/corpus_statistics.h"
#include "function/search/document_matcher.h"

namespace trawl {
namespace {

class Matcher {
 public:
  explicit Matcher(const QueryContext& context) : matcher_(context) {}

  Vector operator()(Vectors arguments, size_t size) {
    const Vector& queries = arguments.back();
    const Vectors columns = arguments.first(arguments.size() - 1);
    VectorBuilder result(TypeId::Boolean);
    for (size_t row = 0; row < size; ++row) {
      const auto is_null = [&](const Vector& column) { return column.is_null(row); };
      if (is_null(queries) || std::ranges::all_of(columns, is_null)) {
        result.append_nulls();
        continue;
      }
      set_query(QueryText(queries, row), columns.size());
      for (size_t column = 0; column < columns.size(); ++column) {
        matcher_.read(column, columns[column], row);
      }
      result.append_scalar<uint8_t>(matcher_.matches() ? 1 : 0);
    }
    return result.finish();
  }

  // Plain words then mean all of them.
  bool needs_all_words = false;

 private:
  void set_query(QueryText query, size_t columns) {
    if (needs_all_words) {
      spelled_ = to_string(QueryForm{QueryForm::Kind::All, std::string(query.text)});
      query.text = spelled_;
      query.is_spelled_form = true;
    }
    matcher_.set_query(query, columns);
  }

  DocumentMatcher matcher_;
  std::string spelled_;
};

class Scorer {
 public:
  explicit Scorer(const QueryContext& context) : matcher_(context) {}

  Vector operator()(Vectors arguments, size_t size) {
    Vector result = Vector::allocate(TypeId::Float64, size);
    for (size_t row = 0; row < size; ++row) {
      result.mutable_values<double>()[row] =
          arguments.back().is_null(row) ? 0 : score(arguments, row);
    }
    return result;
  }

 private:
  double score(Vectors arguments, size_t row) {
    const size_t columns = arguments.size() / 2;
    matcher_.set_query(QueryText(arguments.back(), row), columns);
    statistics_.clear();
    for (size_t column = 0; column < columns; ++column) {
      matcher_.read(column, arguments[2 * column], row);
      statistics_.emplace_back(arguments[(2 * column) + 1], row);
    }
    return evaluate(matcher_.query().root, [&](size_t leaf) { return score_leaf(leaf); })
        .value_or(0);
  }

  std::optional<double> score_leaf(size_t number) const {
    const QueryLeaf& leaf = matcher_.query().leaves[number];
    const double frequency = leaf.terms.empty()
                                 ? static_cast<double>(matcher_.near_words(number).size())
                                 : matcher_.frequency(leaf);
    if (frequency == 0) {
      return std::nullopt;
    }
    if (leaf.kind == QueryLeaf::Kind::Prefix) {
      return 1;
    }
    const DocumentMatcher::Column& column = matcher_.column(leaf.column);
    const CorpusStatistics& corpus = statistics_[leaf.column];
    if (corpus.documents == 0 || corpus.with_term.size() != column.terms.size()) {
      return 0;
    }
    const ColumnScoring scoring(matcher_.query().columns[leaf.column].bm25, corpus.documents,
                                corpus.words);
    double sum = 0;
    if (leaf.kind == QueryLeaf::Kind::Fuzzy) {
      const double rarity = scoring.inverse_frequency(corpus.with_near_word(number));
      for (const auto& [word, near] : matcher_.near_words(number)) {
        sum += near.closeness * rarity * scoring.saturation(near.frequency, column.length);
      }
      return sum;
    }
    for (const uint32_t term : leaf.terms) {
      sum += scoring.inverse_frequency(
          corpus.with_term[std::ranges::find(column.terms, term) - column.terms.begin()]);
    }
    return sum * scoring.saturation(frequency, column.length);
  }

  DocumentMatcher matcher_;
  std::vector<CorpusStatistics> statistics_;
};

class ElementMatcher {
 public:
  explicit ElementMatcher(const QueryContext& context) : matcher_(context) {}

  Vector operator()(Vectors arguments, size_t size) {
    VectorBuilder result(Type::list(TypeId::Int32));
    for (size_t row = 0; row < size; ++row) {
      if (arguments[0].is_null(row) || arguments[1].is_null(row)) {
        result.append_nulls();
        continue;
      }
      matcher_.set_query(QueryText(arguments[1], row), 1);
      const auto list = value_at<ListEntry>(arguments[0], row);
      for (Row i = 0; i < list.length; ++i) {
        matcher_.read(0, arguments[0].child(), list.offset + i);
        if (!arguments[0].child().is_null(list.offset + i) && matcher_.matches()) {
          result.child().append_scalar(static_cast<int32_t>(i + 1));
        }
      }
      result.close_row();
    }
    return result.finish();
  }

 private:
  DocumentMatcher matcher_;
};

// `stride` is 2 where each document is followed by its statistics.
std::optional<Signature> resolve_search(Arguments arguments, size_t stride, const Type& result) {
  if (arguments.size() < 2 || (arguments.size() - 1) % stride != 0) {
    return std::nullopt;
  }
  Signature signature{.result = result};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& given = arguments[i].type;
    std::optional<Type> type =
        i + 1 == arguments.size() ? as_query_type(given) : as_document_type(given);
    if (i % stride != 0) {
      type = given == Type::list(TypeId::Int64) ? std::optional(given) : std::nullopt;
    }
    if (!type) {
      return std::nullopt;
    }
    signature.arguments.push_back(*type);
  }
  return signature;
}

std::optional<Signature> resolve_match(Arguments arguments) {
  return resolve_search(arguments, 1, TypeId::Boolean);
}

std::optional<Signature> resolve_all_words(Arguments arguments) {
  const std::optional<Signature> signature = resolve_match(arguments);
  return signature && signature->arguments.back().id() == TypeId::Text ? signature : std::nullopt;
}

std::optional<Signature> resolve_elements(Arguments arguments) {
  const bool fits = arguments.size() == 2 && arguments[0].type.is_list();
  return fits ? resolve_search(arguments, 1, Type::list(TypeId::Int32)) : std::nullopt;
}

template <class State>
Definition search_function(Resolver resolve, const std::function<void(State&)>& set_up = nullptr) {
  return {.resolve = std::move(resolve),
          .make_kernel =
              [set_up](const ResolvedCall&, const QueryContext& context) {
                const auto state = std::make_shared<State>(context);
                if (set_up) {
                  set_up(*state);
                }
                return shared_kernel(state);
              },
          .nulls = NullHandling::Custom};
}

}  // namespace

std::optional<Type> as_document_type(const Type& type) {
  if (type.is_list()) {
    return type.element().id() == TypeId::Text ? std::optional(type) : std::nullopt;
  }
  return type.id() == TypeId::Text || is_untyped(type) ? std::optional<Type>(TypeId::Text)
                                                       : std::nullopt;
}

std::optional<Type> as_query_type(const Type& type) {
  if (type == text_query_type()) {
    return type;
  }
  return type.is_list() ? std::nullopt : as_document_type(type);
}

void add_text_search(Library& library) {
  library.add({"@@@", "text @@@ query",
               "Whether the text, or a row of texts, matches. Plain words mean any of them."},
              search_function<Matcher>(resolve_match));
  library.add(
      {"&&&", "text &&& words", "Whether the text, or a row of texts, has all of the words."},
      search_function<Matcher>(resolve_all_words,
                               [](Matcher& matcher) { matcher.needs_all_words = true; }));
  library.add({"matching_elements", "matching_elements(list, query)",
               "The positions, from 1, of the elements that match the query each by itself."},
              search_function<ElementMatcher>(resolve_elements));
  add_query_builders(library);
  library.add({"bm25", "bm25(text, statistics [, text, statistics ..], query)",
               "The BM25 score under the given `bm25_statistics`. `score()` is built on it."},
              search_function<Scorer>([](Arguments arguments) {
                return resolve_search(arguments, 2, TypeId::Float64);
              }));
  add_highlight(library);
}

}  // namespace trawl
