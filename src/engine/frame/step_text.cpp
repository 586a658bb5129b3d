#include "engine/frame/step_text.h"

#include <algorithm>

#include "base/names.h"
#include "base/utf8.h"
#include "engine/frame/rows.h"
#include "engine/parameters.h"
#include "sql/grammar.h"
#include "sql/secrets.h"

namespace trawl::frame {
namespace {

using Form = StepText::Form;

bool is_name(const Expression& expression, const binding::Names& names) {
  return expression.is_name ||
         std::ranges::count(names.columns, expression.text, &binding::NamedColumn::name) > 0;
}

StepText::Parsed read(syntax::TokenStream& tokens, Form form) {
  StepText::Parsed parsed{form == Form::OrderKey ? syntax::read_order_key(tokens)
                                                 : syntax::OrderKey{syntax::read_expr(tokens)}};
  if (form == Form::SelectItem && tokens.accept("as")) {
    parsed.alias = tokens.take_label();
  }
  tokens.expect_end();
  return parsed;
}

void add_suffixes(StepText::Parsed& parsed, const Expression& expression, Form form) {
  if (expression.alias) {
    if (form != Form::SelectItem || parsed.alias) {
      throw error(sqlstate::syntax_error, "{} cannot be named \"{}\" here", expression.text,
                  *expression.alias);
    }
    if (expression.alias->empty() || !is_valid_utf8(*expression.alias)) {
      throw error(sqlstate::syntax_error, "a column's name must be UTF-8, and not empty");
    }
    parsed.alias = {*expression.alias, parsed.key.expr->offset};
  }
  if (expression.is_descending) {
    if (form != Form::OrderKey) {
      throw error(sqlstate::syntax_error, "only a key of order_by can be descending");
    }
    parsed.key.descending = parsed.key.nulls_first = true;
  }
}

void collect_words(const syntax::TokenStream& tokens, std::vector<std::string>& words) {
  using syntax::TokenKind;
  for (size_t ahead = 0; !tokens.at(TokenKind::End, ahead); ++ahead) {
    if (tokens.at(TokenKind::Word, ahead) || tokens.at(TokenKind::QuotedName, ahead)) {
      words.push_back(tokens.peek(ahead).value);
    }
  }
}

}  // namespace

std::vector<StepText::Parsed> StepText::parse(std::span<const Expression> expressions, Form form,
                                              const binding::Names& names,
                                              const Parameters& parameters) {
  parameters_ = to_values(parameters);
  std::vector<Parsed> all;
  syntax::TokenStream counter("");
  try {
    for (const Expression& expression : expressions) {
      text_ += all.empty() ? "" : ", ";
      const size_t offset = text_.size();
      text_ += expression.text;
      if (is_name(expression, names)) {
        all.push_back({{syntax::make_expr(column_called(names, expression.text), offset)}});
        words_.push_back(all.back().key.expr->as<syntax::ColumnName>()->parts.back());
      } else {
        const std::string in_place = std::string(offset, ' ') + expression.text;
        syntax::TokenStream tokens(in_place);
        tokens.continue_parameters(counter);
        collect_words(tokens, words_);
        all.push_back(read(tokens, form));
        counter.continue_parameters(tokens);
      }
      add_suffixes(all.back(), expression, form);
    }
  } catch (const Error& failure) {
    throw quote(failure);
  }
  // Too few are left to the binder, which points at the one that is missing.
  if (const size_t wanted = counter.parameter_count(); parameters.size() > wanted) {
    throw error(sqlstate::undefined_parameter, "the step takes {} parameter{}, but got {}", wanted,
                wanted == 1 ? "" : "s", parameters.size());
  }
  return all;
}

bool StepText::mentions(std::string_view word) const {
  return std::ranges::any_of(words_, [&](const std::string& own) { return same_name(own, word); });
}

Error StepText::quote(const Error& failure) const {
  return failure.position() ? failure.in_sql(syntax::mask_secrets(text_)) : failure;
}

}  // namespace trawl::frame
