// Reading lists, structs and maps from text. The outermost level is split into pieces of text,
// and a nested cast does the rest. Besides the forms of to_text.cpp, PostgreSQL's {1,2} is a
// list and its (1,a) a struct.

#include <algorithm>

#include "base/names.h"
#include "function/cast/conversions.h"
#include "function/cast/float_list_cast.h"
#include "function/cast/map_keys.h"

namespace trawl {
namespace {

// Empty for NULL.
using Piece = std::optional<std::string>;

bool is_quote(char c) {
  return c == '\'' || c == '"';
}

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool read_quoted(TextScanner& scanner, std::string& text) {
  const char quote = scanner.take(1).front();
  while (!scanner.at_end()) {
    if (scanner.accept(quote) && scanner.peek() != quote) {
      return true;
    }
    scanner.accept('\\');
    text += scanner.take(1);
  }
  return false;
}

// Passes over anything up to a delimiter outside brackets and quotes.
bool skip_unquoted(TextScanner& scanner, char delimiter) {
  int depth = 0;
  bool at_piece_start = true;
  while (!scanner.at_end() &&
         (depth > 0 || (scanner.peek() != delimiter && scanner.peek() != ','))) {
    const char c = scanner.peek();
    std::string ignored;
    if (!at_piece_start || !is_quote(c)) {
      scanner.take(1);
    } else if (!read_quoted(scanner, ignored)) {
      return false;
    }
    depth += is_one_of(c, "[{(") ? 1 : (is_one_of(c, "]})") ? -1 : 0);
    at_piece_start = is_one_of(c, "[{(,:=") || (at_piece_start && is_space(c));
  }
  return depth == 0;
}

// `blank` says whether nothing at all stands for NULL.
bool read_piece(TextScanner& scanner, char delimiter, bool blank, std::vector<Piece>& pieces) {
  scanner.skip_spaces();
  Piece& piece = pieces.emplace_back("");
  if (is_quote(scanner.peek())) {
    const bool closed = read_quoted(scanner, *piece);
    scanner.skip_spaces();
    return closed;
  }
  const std::string_view start = scanner.rest();
  if (!skip_unquoted(scanner, delimiter)) {
    return false;
  }
  const std::string_view text = trim_spaces(start.substr(0, start.size() - scanner.rest().size()));
  piece = text.empty() || equal_ignoring_case(text, "null") ? std::nullopt : Piece(text);
  return blank || !text.empty();
}

// The pieces between `brackets`. With a `pairing` sign they are keys and values in turn.
std::optional<std::vector<Piece>> split(std::string_view text, std::string_view brackets,
                                        std::optional<char> pairing = std::nullopt) {
  if (!text.starts_with(brackets[0]) || !text.ends_with(brackets[1])) {
    return std::nullopt;
  }
  std::vector<Piece> pieces;
  TextScanner scanner(trim_spaces(text.substr(1, text.size() - 2)));
  if (scanner.at_end()) {
    return pieces;
  }
  do {
    if (pairing && !(read_piece(scanner, *pairing, false, pieces) && pieces.back() &&
                     scanner.accept(*pairing))) {
      return std::nullopt;
    }
    if (!read_piece(scanner, ',', brackets == "()", pieces)) {
      return std::nullopt;
    }
  } while (scanner.accept(','));
  return scanner.at_end() ? std::optional(std::move(pieces)) : std::nullopt;
}

std::optional<std::vector<Piece>> split_struct(std::string_view text,
                                               std::span<const Field> fields) {
  if (text.starts_with('(')) {
    std::optional<std::vector<Piece>> pieces = split(text, "()");
    return pieces && pieces->size() == fields.size() ? pieces : std::nullopt;
  }
  const std::optional<std::vector<Piece>> pairs = split(text, "{}", ':');
  if (!pairs) {
    return std::nullopt;
  }
  std::vector<Piece> pieces(fields.size());
  for (size_t i = 0; i < pairs->size(); i += 2) {
    const auto field = std::ranges::find_if(fields, [&](const Field& candidate) {
      return same_name(candidate.name, (*pairs)[i].value_or(""));
    });
    if (field == fields.end()) {
      return std::nullopt;
    }
    pieces[field - fields.begin()] = (*pairs)[i + 1];
  }
  return pieces;
}

std::optional<std::vector<Piece>> split_value(std::string_view text, const Type& type) {
  if (type.is_list()) {
    return split(text, text.starts_with('{') ? "{}" : "[]");
  }
  return type.id() == TypeId::Map ? split(text, "{}", '=') : split_struct(text, type.fields());
}

void append_piece(VectorBuilder& builder, const Piece& piece) {
  if (piece) {
    builder.append_string(*piece);
  } else {
    builder.append_nulls();
  }
}

void append_pieces(VectorBuilder& builder, const std::vector<Piece>& pieces) {
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (builder.type().id() == TypeId::Map) {
      append_piece(builder.child().child(i % 2), pieces[i]);
      if (i % 2 == 1) {
        builder.child().close_row();
      }
    } else {
      append_piece(builder.child(builder.type().is_list() ? 0 : i), pieces[i]);
    }
  }
  builder.close_row();
}

Type with_text_children(const Type& type) {
  if (type.id() != TypeId::Struct) {
    return type.is_list() ? Type::list(TypeId::Text) : Type::map(TypeId::Text, TypeId::Text);
  }
  std::vector<Field> fields;
  for (const Field& field : type.fields()) {
    fields.push_back({field.name, TypeId::Text});
  }
  return Type::structure(std::move(fields));
}

}  // namespace

Kernel make_nested_cast_from_text(const Conversion& conversion, const QueryContext& context) {
  const Type pieces_type = with_text_children(conversion.to);
  Kernel split_rows = builder_kernel(
      pieces_type, NullHandling::Strict,
      [conversion](Vectors arguments, size_t row, VectorBuilder& result) {
        const std::string_view text = trim_spaces(value_at<std::string_view>(arguments[0], row));
        if (const std::optional<std::vector<Piece>> pieces = split_value(text, conversion.to)) {
          append_pieces(result, *pieces);
        } else {
          conversion.fail(arguments[0], row, Fault::Malformed);
          result.append_nulls();
        }
      });
  Kernel convert = make_cast_kernel(pieces_type, conversion.to, conversion.failure, context);
  // Where it changes the keys, the nested cast checks them.
  const bool checks_keys =
      conversion.to.id() == TypeId::Map && !can_merge_keys(pieces_type, conversion.to);
  Kernel general = [split_rows = std::move(split_rows), convert = std::move(convert), checks_keys,
                    failure = conversion.failure](Vectors arguments, size_t size) {
    const Vector pieces = split_rows(arguments, size);
    Vector result = convert({&pieces, 1}, size);
    if (checks_keys) {
      require_distinct_keys(result, failure);
    }
    return result;
  };
  return with_float_list_forms(conversion, std::move(general));
}

}  // namespace trawl
