#include "function/search/text_query.h"

#include <array>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/names.h"
#include "function/search/analyzer.h"

namespace trawl {
namespace {

using Form = QueryForm::Kind;

// Each costs a pass over a column's words. What they match has no limit, as only an index would
// know of it, and a refusal must not depend on there being one.
constexpr size_t max_open_leaves = 1024;
// Each step through a document looks at all of them.
constexpr size_t max_sloppy_words = 1024;
constexpr size_t usual_words = 4;

QueryClause weighted(QueryClause clause, double factor) {
  clause.weight *= factor;
  return clause;
}

// A clause with one child is that child, and one with none is nothing.
QueryClause simplified(QueryClause clause) {
  if (clause.must_not.empty() && clause.must.size() + clause.should.size() == 1) {
    return std::move(clause.must.empty() ? clause.should.front() : clause.must.front());
  }
  return clause.must.empty() && clause.should.empty() && clause.must_not.empty()
             ? QueryClause()
             : std::move(clause);
}

class QueryAnalyzer {
 public:
  QueryAnalyzer(std::span<const QueryForm> columns, size_t least_columns) {
    const size_t count = std::max(columns.size(), least_columns);
    query_.columns.resize(count);
    columns_.reserve(count);
    query_.terms.reserve(usual_words);
    query_.leaves.reserve(usual_words);
    for (size_t i = 0; i < count; ++i) {
      const QueryForm* column = i < columns.size() ? &columns[i] : nullptr;
      if (column != nullptr && !column->children.empty()) {
        query_.columns[i] = parse_text_options(column->children.front().text);
      }
      columns_.push_back({column != nullptr ? column->text : "",
                          column != nullptr ? column->number : 1, Analyzer(query_.columns[i])});
    }
  }

  TextQuery finish(const QueryForm& form) && {
    std::vector<size_t> all(columns_.size());
    std::iota(all.begin(), all.end(), 0);
    query_.root = analyze(form, all);
    return std::move(query_);
  }

 private:
  struct Column {
    std::string name;
    double weight = 1;
    Analyzer analyzer;
  };
  using Scope = std::span<const size_t>;

  QueryClause analyze(const QueryForm& form, Scope scope) {
    switch (form.kind) {
      case Form::Any:
      case Form::All:
        return match(form, scope);
      case Form::Phrase:
        return best_of(scope, [&](size_t column) { return phrase(form, column); });
      case Form::Prefix:
        return best_of(scope, [&](size_t column) { return prefix(form.text, column); });
      case Form::Term:
        return best_of(scope, [&](size_t column) {
          return word(column, columns_[column].analyzer.fold(form.text), 0);
        });
      case Form::Boost:
        return weighted(analyze(form.children[0], scope), form.number);
      case Form::Demote:
        return demote(form, scope);
      case Form::Bool:
      case Form::Group:
        return combine(form, scope);
      case Form::Field:
        return analyze(form.children[0], std::array{find_column(form.text)});
      case Form::Over:
        return analyze(form.children.back(), scope);
      case Form::Column:
      case Form::Options:
        return {};
    }
    unreachable();
  }

  size_t find_column(const std::string& name) const {
    std::vector<std::string> names;
    for (const Column& column : columns_) {
      if (same_name(column.name, name)) {
        return names.size();
      }
      names.push_back(column.name);
    }
    throw error(sqlstate::undefined_column,
                "the text query names \"{}\", which is not among the searched columns", name)
        .with_hint(suggest_name(name, names));
  }

  uint32_t add_term(size_t column, std::string_view word) {
    const auto [entry, is_new] =
        term_numbers_.try_emplace({column, std::string(word)}, query_.terms.size());
    if (is_new) {
      query_.terms.push_back(entry->first);
    }
    return entry->second;
  }

  QueryClause add_leaf(QueryLeaf leaf) {
    if (leaf.terms.empty() && ++open_leaves_ > max_open_leaves) {
      throw error(sqlstate::limit_exceeded,
                  "the text query has more than {} fuzzy words and prefixes", max_open_leaves)
          .with_hint("Each counts once for each searched column. Exact words have no limit.");
    }
    if (leaf.distance > 0 && leaf.terms.size() > max_sloppy_words) {
      throw error(sqlstate::limit_exceeded, "a phrase with a slop has more than {} words",
                  max_sloppy_words);
    }
    const double weight = columns_[leaf.column].weight;
    query_.leaves.push_back(std::move(leaf));
    return {QueryClause::Kind::Leaf, weight, query_.leaves.size() - 1};
  }

  QueryClause word(size_t column, std::string_view text, uint32_t edits) {
    if (text.empty()) {
      return {};
    }
    return add_leaf(
        edits > 0 ? QueryLeaf{QueryLeaf::Kind::Fuzzy, column, {}, {}, std::string(text), edits}
                  : QueryLeaf{QueryLeaf::Kind::Term, column, {add_term(column, text)}});
  }

  template <class Make>
  static QueryClause best_of(Scope scope, const Make& make) {
    if (scope.size() == 1) {
      return make(scope[0]);
    }
    QueryClause best{QueryClause::Kind::Best};
    for (const size_t column : scope) {
      if (QueryClause clause = make(column); !clause.is_nothing()) {
        best.should.push_back(std::move(clause));
      }
    }
    return simplified(std::move(best));
  }

  // Each word may be in any column. Columns whose analyzers cut the text alike agree on what a word
  // is, however they spell it; the others are searched apart, and the best group counts.
  QueryClause match(const QueryForm& form, Scope scope) {
    if (scope.size() == 1) {
      return match_words(form, scope);
    }
    std::vector<std::vector<size_t>> groups;
    for (const size_t column : scope) {
      const auto cuts_alike = [&](const std::vector<size_t>& group) {
        const TextOptions& a = query_.columns[group.front()];
        const TextOptions& b = query_.columns[column];
        return a.tokenizer == b.tokenizer && a.tokenizer != Tokenizer::Ngram;
      };
      const auto group = std::ranges::find_if(groups, cuts_alike);
      (group != groups.end() ? *group : groups.emplace_back()).push_back(column);
    }
    std::vector<size_t> numbers(groups.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return best_of(numbers, [&](size_t group) { return match_words(form, groups[group]); });
  }

  QueryClause match_words(const QueryForm& form, Scope scope) {
    // For each word of the text, its spelling in each column, or "" where it is a stop word.
    std::vector<std::vector<std::string>> spellings;
    for (size_t i = 0; i < scope.size(); ++i) {
      const bool shares_positions = query_.columns[scope[i]].tokenizer == Tokenizer::Ngram;
      const Words words = columns_[scope[i]].analyzer.words(form.text);
      spellings.reserve(words.size());
      for (size_t k = 0; k < words.size(); ++k) {
        const size_t place = shares_positions ? k : words.position(k);
        while (spellings.size() <= place) {
          spellings.emplace_back(scope.size());
        }
        spellings[place][i] = words.texts[k];
      }
    }
    std::ranges::sort(spellings);
    QueryClause sum;
    std::vector<QueryClause>& parts = form.kind == Form::All ? sum.must : sum.should;
    parts.reserve(spellings.size());
    for (auto first = spellings.begin(); first != spellings.end();) {
      const auto end = std::upper_bound(first, spellings.end(), *first);
      size_t next = 0;
      QueryClause one = best_of(scope, [&](size_t column) {
        return word(column, (*first)[next++], static_cast<uint32_t>(form.number));
      });
      if (!one.is_nothing()) {
        parts.push_back(weighted(std::move(one), static_cast<double>(end - first)));
      }
      first = end;
    }
    return simplified(std::move(sum));
  }

  QueryClause phrase(const QueryForm& form, size_t column) {
    const Words words = columns_[column].analyzer.words(form.text);
    if (words.size() < 2) {
      return word(column, words.size() == 1 ? words.texts[0] : "", 0);
    }
    QueryLeaf leaf{.kind = QueryLeaf::Kind::Phrase,
                   .column = column,
                   .distance = static_cast<uint32_t>(form.number)};
    for (size_t i = 0; i < words.size(); ++i) {
      leaf.terms.push_back(add_term(column, words.texts[i]));
      leaf.offsets.push_back(words.position(i) - words.position(0));
    }
    return add_leaf(std::move(leaf));
  }

  // The last word is the prefix, and those before it are required.
  QueryClause prefix(const std::string& text, size_t column) {
    Analyzer& analyzer = columns_[column].analyzer;
    const bool is_grams = query_.columns[column].tokenizer == Tokenizer::Ngram;
    std::vector<Token> tokens = analyzer.plain_tokens(text);
    if (is_grams && tokens.empty() && !analyzer.fold(text).empty()) {
      tokens.push_back({analyzer.fold(text)});
    }
    if (tokens.empty()) {
      return {};
    }
    QueryClause all;
    QueryClause before =
        match_words({Form::All, is_grams ? text : text.substr(0, tokens.back().span.begin)},
                    std::array{column});
    if (!before.is_nothing()) {
      all.must.push_back(std::move(before));
    }
    all.must.push_back(
        add_leaf({.kind = QueryLeaf::Kind::Prefix, .column = column, .word = tokens.back().text}));
    return simplified(std::move(all));
  }

  QueryClause demote(const QueryForm& form, Scope scope) {
    QueryClause clause{.kind = QueryClause::Kind::Demote, .demotion = form.number};
    clause.must.push_back(analyze(form.children[0], scope));
    clause.must_not.push_back(analyze(form.children[1], scope));
    return clause;
  }

  QueryClause combine(const QueryForm& form, Scope scope) {
    QueryClause all;
    for (const QueryForm& child : form.children) {
      QueryClause clause = analyze(child, scope);
      if (form.kind == Form::Group && clause.is_nothing()) {
        continue;
      }
      if (child.role == QueryForm::Role::MustNot) {
        all.must_not.push_back(std::move(clause));
      } else {
        (child.role == QueryForm::Role::Must ? all.must : all.should).push_back(std::move(clause));
      }
    }
    return simplified(std::move(all));
  }

  TextQuery query_;
  std::vector<Column> columns_;
  std::map<QueryTerm, uint32_t> term_numbers_;
  size_t open_leaves_ = 0;
};

}  // namespace

TextQuery analyze_query(const QueryForm& form, size_t column_count) {
  const std::span<const QueryForm> children = form.children;
  const auto columns = children.first(form.kind == Form::Over ? children.size() - 1 : 0);
  return QueryAnalyzer(columns, column_count).finish(form);
}

}  // namespace trawl
