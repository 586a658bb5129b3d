// snippet(): the part of a text that best shows why it matched, as HTML.

#include <set>

#include "function/characters.h"
#include "function/search/document_matcher.h"
#include "function/search/text_search.h"

namespace trawl {
namespace {

constexpr size_t first_query_argument = 4;

struct Mark {
  TextSpan span;
  std::string word;
};

void append_escaped(std::string_view text, std::string& out) {
  for (const char c : text) {
    constexpr std::string_view special = "&<>\"'";
    constexpr std::array<std::string_view, 5> entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const size_t place = special.find(c);
    out += place == std::string_view::npos ? std::string_view(&c, 1) : entities.at(place);
  }
}

void collect_wanted_leaves(const QueryClause& clause, std::vector<size_t>& leaves) {
  if (clause.kind == QueryClause::Kind::Leaf) {
    leaves.push_back(clause.leaf);
  }
  for (const auto* children : {&clause.must, &clause.should}) {
    for (const QueryClause& child : *children) {
      collect_wanted_leaves(child, leaves);
    }
  }
}

// A word of an exact phrase counts only where the whole phrase stands.
bool is_marked(const Token& token, const QueryLeaf& leaf, const DocumentMatcher& matcher) {
  if (leaf.terms.empty()) {
    return leaf.closeness(token.text).has_value();
  }
  const auto stands_at = [&](int64_t start) {
    for (size_t i = 0; i < leaf.terms.size(); ++i) {
      if (!std::ranges::binary_search(matcher.positions(leaf.terms[i]), start + leaf.offsets[i],
                                      std::less())) {
        return false;
      }
    }
    return true;
  };
  for (size_t i = 0; i < leaf.terms.size(); ++i) {
    if (matcher.query().terms[leaf.terms[i]].word == token.text &&
        (leaf.kind == QueryLeaf::Kind::Term || leaf.distance > 0 ||
         stands_at(int64_t{token.position} - leaf.offsets[i]))) {
      return true;
    }
  }
  return false;
}

void add_marks(DocumentMatcher& matcher, size_t column, const Vector& texts, size_t row,
               std::vector<Mark>& marks) {
  matcher.read(column, texts, row);
  std::vector<size_t> leaves;
  collect_wanted_leaves(matcher.query().root, leaves);
  std::erase_if(leaves, [&](size_t number) {
    const QueryLeaf& leaf = matcher.query().leaves[number];
    return leaf.column != column || (!leaf.terms.empty() && matcher.frequency(leaf) == 0);
  });
  for (Token& token : matcher.analyzer(column).tokens(value_at<std::string_view>(texts, row))) {
    if (std::ranges::any_of(leaves, [&](size_t leaf) {
          return is_marked(token, matcher.query().leaves[leaf], matcher);
        })) {
      marks.push_back({token.span, std::move(token.text)});
    }
  }
}

// Chooses at most `most` characters of a text.
class WindowChooser {
 public:
  WindowChooser(std::string_view text, size_t most) : text_(text), most_(most) {}

  // The marks ascend. The window has the most different words among them, then the most marks.
  TextSpan choose(std::span<const Mark> marks) const {
    TextSpan core;
    std::pair<size_t, size_t> best;
    std::multiset<std::string_view> within;
    size_t different = 0;
    for (size_t first = 0, end = 0; first < marks.size(); ++first) {
      const size_t limit = forward(marks[first].span.begin, most_);
      for (; end < marks.size() && (end == first || marks[end].span.end <= limit); ++end) {
        different += within.contains(marks[end].word) ? 0 : 1;
        within.insert(marks[end].word);
      }
      if (std::pair(different, end - first) > best) {
        best = {different, end - first};
        core = {marks[first].span.begin,
                static_cast<uint32_t>(std::min<size_t>(marks[end - 1].span.end, limit))};
      }
      within.erase(within.find(marks[first].word));
      different -= within.contains(marks[first].word) ? 0 : 1;
    }
    return widen(core);
  }

 private:
  size_t forward(size_t from, size_t count) const {
    return from + first_characters(text_.substr(from), count).size();
  }

  size_t backward(size_t from, size_t count) const {
    for (; count > 0 && from > 0; count -= is_continuation_byte(text_[from]) ? 0 : 1) {
      --from;
    }
    return from;
  }

  bool is_space(size_t place) const {
    return std::string_view(" \t\r\n").find(text_[place]) != std::string_view::npos;
  }

  // Shares the room between both sides, and cuts at spaces where there are any.
  TextSpan widen(TextSpan core) const {
    const size_t room = most_ - count_characters(text_.substr(core.begin, core.end - core.begin));
    const size_t end_at_most = forward(backward(core.begin, room / 2), most_);
    size_t begin = backward(end_at_most, most_);
    size_t end = end_at_most;
    while (begin > 0 && begin < core.begin && !is_space(begin - 1)) {
      ++begin;
    }
    while (end < text_.size() && end > core.end && !is_space(end)) {
      --end;
    }
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end > begin ? end : end_at_most)};
  }

  std::string_view text_;
  size_t most_;
};

// Marks that overlap, as grams do, become one.
std::string render(std::string_view text, TextSpan window, std::span<const Mark> marks,
                   std::string_view start_tag, std::string_view end_tag) {
  std::string html;
  uint32_t done = window.begin;
  for (size_t i = 0; i < marks.size();) {
    TextSpan span = marks[i].span;
    for (++i; i < marks.size() && marks[i].span.begin < span.end; ++i) {
      span.end = std::max(span.end, marks[i].span.end);
    }
    span = {std::max(span.begin, done), std::min(span.end, window.end)};
    if (span.begin < span.end) {
      append_escaped(text.substr(done, span.begin - done), html);
      html += start_tag;
      append_escaped(text.substr(span.begin, span.end - span.begin), html);
      html += end_tag;
      done = span.end;
    }
  }
  append_escaped(text.substr(done, window.end - done), html);
  return html;
}

class Highlighter {
 public:
  Highlighter(const ResolvedCall& call, const QueryContext& context) {
    for (size_t i = first_query_argument; i < call.arguments.size(); i += 2) {
      matchers_.emplace_back(context);
    }
  }

  Vector operator()(Vectors arguments, size_t size) {
    Output output(TypeId::Text, arguments.first(first_query_argument), size);
    output.for_each_row([&](size_t row) { output.set(row, highlight(arguments, row)); });
    return output.finish();
  }

 private:
  std::string highlight(Vectors arguments, size_t row) {
    const auto text = value_at<std::string_view>(arguments[0], row);
    const auto most = value_at<int64_t>(arguments[1], row);
    if (most < 1) {
      throw error(sqlstate::invalid_parameter_value, "max_chars must be positive, not {}", most);
    }
    std::vector<Mark> marks;
    for (size_t i = 0; i < matchers_.size(); ++i) {
      const Vectors pair = arguments.subspan(first_query_argument + (2 * i), 2);
      if (!pair[0].is_null(row) && !pair[1].is_null(row)) {
        matchers_[i].set_query(QueryText(pair[0], row), 1);
        const size_t column = std::clamp<int64_t>(value_at<int64_t>(pair[1], row), 0,
                                                  std::ssize(matchers_[i].query().columns) - 1);
        add_marks(matchers_[i], column, arguments[0], row, marks);
      }
    }
    for (Mark& mark : marks) {
      for (uint32_t* edge : {&mark.span.begin, &mark.span.end}) {
        while (*edge < text.size() && is_continuation_byte(text[*edge])) {
          ++*edge;
        }
      }
    }
    std::ranges::sort(marks, {},
                      [](const Mark& mark) { return std::pair(mark.span.begin, mark.span.end); });
    return render(text, WindowChooser(text, most).choose(marks), marks,
                  value_at<std::string_view>(arguments[2], row),
                  value_at<std::string_view>(arguments[3], row));
  }

  std::vector<DocumentMatcher> matchers_;
};

std::optional<Signature> resolve_highlight(Arguments arguments) {
  if (arguments.size() < first_query_argument || arguments.size() % 2 != 0) {
    return std::nullopt;
  }
  std::vector<Type> types{TypeId::Text, TypeId::Int64, TypeId::Text, TypeId::Text};
  for (size_t i = first_query_argument; i < arguments.size(); i += 2) {
    types.insert(types.end(),
                 {as_query_type(arguments[i].type).value_or(TypeId::Text), TypeId::Int64});
  }
  return fixed_signature(types, TypeId::Text)(arguments);
}

}  // namespace

void add_highlight(Library& library) {
  const auto make_kernel = [](const ResolvedCall& call, const QueryContext& context) {
    return shared_kernel(std::make_shared<Highlighter>(call, context));
  };
  const auto can_fail = [](const ResolvedCall& call) {
    const Value* most = literal_argument(call, 1);
    return most == nullptr || most->as_integer() < 1;
  };
  library.add({"highlight", "highlight(text, max_chars, start_tag, end_tag [, query, column ..])",
               "The best part of the text as HTML, with the queries' words marked. `snippet()` is "
               "built on it."},
              Definition{resolve_highlight, make_kernel, can_fail, NullHandling::Custom});
}

}  // namespace trawl
