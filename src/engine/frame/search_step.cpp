// A search, with the filters next to it and its limit, since `prefilter` decides their order:
//
//   prefilter      rank, filter, top k
//   otherwise      rank, top k, filter
//
// A batch of query vectors runs either for each row of a table of them, as LATERAL does.

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/frame/ranking.h"
#include "engine/frame/read_options.h"

namespace trawl::frame {
namespace {

constexpr const char* query_index_name = "query_index";

void check_count(std::string_view name, std::optional<uint64_t> count, uint64_t least) {
  if (count && (*count < least || *count > INT64_MAX)) {
    throw error(sqlstate::invalid_parameter_value, "{} must be from {} to {}, not {}", name, least,
                INT64_MAX, *count);
  }
}

void check_options(const Search& search) {
  const SearchOptions& options = search.options;
  const bool is_hybrid = search.text && search.vector;
  const std::string_view kind = is_hybrid ? "hybrid" : search.text ? "search" : "nearest";
  const auto allow = [&](bool is_given, bool is_useful, std::string_view name) {
    if (is_given && !is_useful) {
      throw error(sqlstate::invalid_parameter_value, "{} has no option {}", kind, name);
    }
  };
  const auto& [at_least, below] = options.distance_range;
  allow(options.match != TextMatch::AnyWord, search.text.has_value(), "match");
  allow(options.metric.has_value(), search.vector.has_value(), "metric");
  allow(options.nprobes.has_value(), search.vector.has_value(), "nprobes");
  allow(options.refine_factor.has_value(), search.vector.has_value(), "refine_factor");
  allow(at_least || below, !search.text, "distance_range");
  allow(options.depth.has_value(), is_hybrid, "depth");
  check_count("k", options.k, 0);
  check_count("nprobes", options.nprobes, 1);
  check_count("refine_factor", options.refine_factor, 1);
  check_count("depth", options.depth, 1);
  if (!(at_least.value_or(-HUGE_VAL) <= below.value_or(HUGE_VAL))) {
    throw error(sqlstate::invalid_parameter_value,
                "distance_range must be two numbers, of which the lower comes first");
  }
  if (options.read.include_deleted) {
    fail_search_of_deleted_rows();
  }
  if (search.text && search.text->columns.empty()) {
    throw error(sqlstate::invalid_parameter_value, "{} needs at least one text column", kind);
  }
}

template <class Float>
bool has_nan(const Value& vector) {
  const std::optional<std::span<const Float>> elements = vector.as_floats<Float>();
  return elements && std::ranges::any_of(*elements, [](Float x) { return std::isnan(x); });
}

// Where the query is a row of a batch, no operator would know it for one.
void check_query(const Value& query) {
  if (query.is_null() ||
      (query.type().is_list() && (has_nan<float>(query) || has_nan<double>(query)))) {
    throw error(sqlstate::data_exception, "a query vector cannot {}",
                query.is_null() ? "be or hold NULL" : "hold NaN");
  }
  if (query.type().is_list() && !query.as_floats<float>() && !query.as_floats<double>()) {
    std::ranges::for_each(query.children(), check_query);
  }
}

// Then it cannot be bound before the search, or means something else there.
bool mentions_rank(const ConditionPtr& filter) {
  return std::ranges::any_of(std::array{score_name, distance_name, query_index_name, "score"},
                             [&](const char* name) { return filter->text.mentions(name); });
}

class SearchStep final : public Step {
 public:
  SearchStep(StepPtr input, Search search)
      : Step({std::move(input)}), search_(std::make_shared<const Search>(std::move(search))) {
    check_options(*search_);
    if (search_->vector) {
      check_query(search_->vector->query);
    }
    if (options().k) {
      limit_ = plan::Limit{options().k};
    }
  }

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    StepRows& rows = inputs[0];
    const std::vector<SearchedColumn> columns = bind_columns(binding, rows);
    const std::optional<VectorMetric> metric = prepare_search(binding, rows, columns, options());
    present_columns(binding, rows, options().read);
    if (search_->vector && is_batch(columns.back().value)) {
      search_batch(binding, rows, columns.back().value, metric);
    } else if (search_->vector && search_->text) {
      search_both(binding, rows, metric);
    } else if (search_->vector) {
      rank_by_vector(binding, rows, columns.back().value, make_literal(search_->vector->query),
                     metric, options().distance_range);
      filter_and_limit(binding, rows, filters_);
    } else {
      rank_by_text(binding, rows, *search_->text, options().match);
      filter_and_limit(binding, rows, filters_);
    }
    return std::move(rows);
  }

  bool needs_tables() const override {
    return has_deleted_rows() || options().segments || options().read.files ||
           !options().read.descriptors.empty();
  }

  const ReadOptions* read_options() const override { return &options().read; }

  StepPtr merged_with_input() const override {
    if (options().prefilter) {
      return nullptr;
    }
    auto merged = std::make_shared<SearchStep>(*this);
    for (StepPtr input = inputs()[0]; input->condition() && !mentions_rank(input->condition());) {
      merged->filters_.insert(merged->filters_.begin(), input->condition());
      input = StepPtr(input->inputs()[0]);
      merged->replace_inputs({input});
    }
    return merged;
  }

  StepPtr followed_by(const ConditionPtr& filter) const override {
    if (is_closed_) {
      return nullptr;
    }
    auto merged = std::make_shared<SearchStep>(*this);
    merged->filters_.push_back(filter);
    return merged;
  }

  StepPtr followed_by(const plan::Limit& limit) const override {
    if (limit_) {
      return nullptr;
    }
    auto merged = std::make_shared<SearchStep>(*this);
    merged->limit_ = limit;
    merged->is_closed_ = true;
    return merged;
  }

 private:
  const SearchOptions& options() const { return search_->options; }

  // The vector column is the last.
  std::vector<SearchedColumn> bind_columns(Binding& binding, StepRows& rows) const {
    std::vector<SearchedColumn> columns;
    if (search_->text) {
      for (const TextColumns::Weighted& column : search_->text->columns) {
        columns.push_back({bind_name(binding.state(), rows, column.name), "bm25"});
      }
    }
    if (search_->vector) {
      const Expr value = bind_name(binding.state(), rows, search_->vector->column);
      const size_t depth = list_depth(value.type());
      if (depth == 0 || (search_->text && (depth > 1 || is_batch(value)))) {
        throw depth == 0
            ? error(sqlstate::datatype_mismatch, "column \"{}\" is of type {}, which is no vector",
                    search_->vector->column, value.type().to_string())
            : error(sqlstate::feature_not_supported,
                    "hybrid takes one query vector, and a column of single vectors");
      }
      columns.push_back({value, "vector"});
    }
    return columns;
  }

  bool is_batch(const Expr& column) const {
    return list_depth(search_->vector->query.type()) > list_depth(column.type());
  }

  void filter_and_limit(Binding& binding, StepRows& rows,
                        std::span<const ConditionPtr> filters) const {
    if (!options().prefilter && limit_) {
      apply_limit(rows, *limit_);
    } else if (!options().prefilter && !filters.empty() && binding.purpose() == Purpose::Use) {
      throw error(sqlstate::invalid_parameter_value,
                  "a search with prefilter off needs a number of hits to filter")
          .with_hint("Give it k, or a limit directly after it and its filters.");
    }
    for (const ConditionPtr& filter : filters) {
      filter->apply(binding, rows);
    }
    if (options().prefilter && limit_) {
      apply_limit(rows, *limit_);
    }
  }

  // The arms rank the rows that pass, so a filter goes below them if it can.
  void search_both(Binding& binding, StepRows& rows, std::optional<VectorMetric> metric) const {
    std::vector<ConditionPtr> later;
    for (const ConditionPtr& filter : filters_) {
      if (options().prefilter && !mentions_rank(filter)) {
        filter->apply(binding, rows);
      } else {
        later.push_back(filter);
      }
    }
    rank_by_fusion(binding, rows, *search_, metric, later.empty() ? limit_ : std::nullopt);
    if (!later.empty()) {
      filter_and_limit(binding, rows, later);
    }
  }

  void search_batch(Binding& binding, StepRows& rows, const Expr& column,
                    std::optional<VectorMetric> metric) const {
    const Value& batch = search_->vector->query;
    const Column index = binding.state().make_column(TypeId::Int32, query_index_name);
    const Column query = binding.state().make_column(batch.type().element(), "query");
    plan::Values queries{{index, query}};
    for (const Value& vector : batch.children()) {
      queries.rows.push_back(
          {make_literal(Value::integer(TypeId::Int32, queries.rows.size())), make_literal(vector)});
    }
    put_column(rows.names, query_index_name, index.reference());
    rank_by_vector(binding, rows, column, query.reference(), metric, options().distance_range);
    filter_and_limit(binding, rows, filters_);
    rows.plan = Plan(plan::DependentJoin{{JoinKind::Inner}},
                     {Plan(std::move(queries)), std::move(rows.plan)});
    rows.order.insert(rows.order.begin(), {index.reference()});
    rows.is_sorted = false;
  }

  std::shared_ptr<const Search> search_;
  std::vector<ConditionPtr> filters_;
  std::optional<plan::Limit> limit_;
  // A limit() has ended it, so further filters are about its hits.
  bool is_closed_ = false;
};

}  // namespace

StepPtr search_step(StepPtr input, Search search) {
  return std::make_shared<SearchStep>(std::move(input), std::move(search));
}

}  // namespace trawl::frame
