#include "engine/frame/read_options.h"

#include <algorithm>
#include <unordered_set>

#include "base/names.h"
#include "bind/lineage.h"
#include "engine/frame/descriptors.h"
#include "engine/frame/searched_indexes.h"
#include "storage/file_backed.h"

namespace trawl::frame {
namespace {

using RowRanges = std::vector<indexing::RowRange>;

Materialization to_materialization(Materialize when) {
  switch (when) {
    case Materialize::Automatic:
      return Materialization::Automatic;
    case Materialize::Early:
      return Materialization::Early;
    case Materialize::Late:
      return Materialization::Late;
  }
  unreachable();
}

// Has the scan output the column, unless it does already.
Expr output_hidden(Binding& binding, plan::Scan& scan, std::string_view name,
                   std::string_view option) {
  const std::optional<size_t> field = hidden_field(*scan.source, name);
  if (!field) {
    throw error(sqlstate::wrong_object_type,
                "the option {} needs the metadata column {}, which \"{}\" does not have", option,
                name, scan.alias);
  }
  const auto known = std::ranges::find(scan.columns, *field, &plan::ScanColumn::field);
  if (known != scan.columns.end()) {
    return known->column.reference();
  }
  const Field& wanted = scan.source->schema().fields[*field];
  scan.columns.push_back({binding.state().make_column(wanted.type, wanted.name), *field});
  return scan.columns.back().column.reference();
}

Expr is_in_files(Binding& binding, plan::Scan& scan, const std::vector<std::string>& paths) {
  const Expr file = output_hidden(binding, scan, "_file", "files");
  if (const auto* storage = dynamic_cast<const FileBacked*>(scan.source.get())) {
    std::unordered_set<std::string> known;
    for (SourceFile& listed : storage->files(binding.query())) {
      known.insert(std::move(listed.identity.path));
    }
    for (const std::string& path : paths) {
      if (!known.contains(path)) {
        throw error(sqlstate::undefined_file, "\"{}\" is not a data file of \"{}\"", path,
                    scan.alias)
            .with_hint("Name files as the metadata column _file does.");
      }
    }
  }
  std::vector<Value> values;
  std::ranges::transform(paths, std::back_inserter(values), Value::text);
  return values.empty() ? make_boolean(false) : make_in_list(file, std::move(values));
}

Expr is_in_ranges(Binding& binding, plan::Scan& scan, const RowRanges& ranges) {
  const Expr address = output_hidden(binding, scan, "_row_offset", "segments");
  std::vector<Expr> tests;
  for (const indexing::RowRange& range : ranges) {
    tests.push_back(make_and(
        {make_compare(CompareOp::GreaterEqual, address, make_literal(Value::bigint(range.first))),
         make_compare(CompareOp::Less, address, make_literal(Value::bigint(range.end())))}));
  }
  return make_or(std::move(tests));
}

Plan read_with(Binding& binding, plan::Scan scan, const SearchOptions& options,
               const std::optional<RowRanges>& covered) {
  const auto replace = [](auto& option, const auto& given) { option = given ? given : option; };
  replace(scan.options.use_index, options.read.use_index);
  replace(scan.options.fast_search, options.fast_search);
  replace(scan.options.nprobes, options.nprobes);
  replace(scan.options.refine_factor, options.refine_factor);
  if (options.read.materialization != Materialize::Automatic) {
    scan.options.materialization = to_materialization(options.read.materialization);
  }
  std::vector<Expr> tests;
  if (options.read.files) {
    tests.push_back(is_in_files(binding, scan, *options.read.files));
  }
  if (covered) {
    std::ranges::move(split_conjuncts(is_in_ranges(binding, scan, *covered)),
                      std::back_inserter(tests));
  }
  return make_filter(Plan(std::move(scan)), std::move(tests));
}

// Rewrites the scans whose rows reach the top one by one.
Plan rewrite_scans(const Plan& plan, const PlanRewriter& rewrite) {
  if (plan.is<plan::Scan>()) {
    return rewrite(plan);
  }
  if (plan.is<plan::Limit>() || plan.is<plan::TopK>() || plan.is<plan::Aggregate>()) {
    return plan;
  }
  return map_inputs(plan, [&](const Plan& input) { return rewrite_scans(input, rewrite); });
}

void reject_deleted_rows(const TableSource& source) {
  const auto* storage = dynamic_cast<const FileBacked*>(&source);
  const std::optional<size_t> marker = storage != nullptr ? storage->deleted_field() : std::nullopt;
  if (marker && *marker + source.hidden_field_count() < source.schema().fields.size()) {
    fail_search_of_deleted_rows();
  }
}

// The stored column that `value` is, or is a field of; or one for each input of a union.
std::vector<binding::BaseColumn> find_stored(Binding& binding, const Plan& plan, Expr value) {
  while (!value.arguments().empty()) {
    value = Expr(value.argument(0));
  }
  if (const auto base = binding::find_base_column(binding.state(), plan, value)) {
    return {*base};
  }
  const Plan provider = binding::find_provider(plan, referenced_columns(value));
  const size_t place =
      std::ranges::find(provider.columns(), value, &Column::reference) - provider.columns().begin();
  std::vector<binding::BaseColumn> found;
  if (place == provider.columns().size()) {
    return found;
  }
  const auto* aggregate = provider.as<plan::Aggregate>();
  if (const auto* all = provider.as<plan::UnionAll>()) {
    for (size_t i = 0; i < all->sources.size(); ++i) {
      std::ranges::move(find_stored(binding, provider.input(i), all->sources[i][place]),
                        std::back_inserter(found));
    }
  } else if (const auto* project = provider.as<plan::Project>();
             project != nullptr && project->columns[place].value.is<expr::ColumnRef>()) {
    found = find_stored(binding, provider.input(), project->columns[place].value);
  } else if (aggregate != nullptr && place < aggregate->groups.size()) {
    found = find_stored(binding, provider.input(), aggregate->groups[place].value);
  }
  return found;
}

}  // namespace

std::optional<size_t> hidden_field(const TableSource& source, std::string_view name) {
  const std::vector<Field>& fields = source.schema().fields;
  for (size_t field = fields.size() - source.hidden_field_count(); field < fields.size(); ++field) {
    if (fields[field].name == name) {
      return field;
    }
  }
  return std::nullopt;
}

const binding::NamedColumn& metadata_column(const binding::Names& names, std::string_view name) {
  if (const binding::NamedColumn* column = binding::find_column(names.columns, name)) {
    return *column;
  }
  std::string known;
  for (const binding::NamedColumn& column : names.columns) {
    known += column.hidden ? (known.empty() ? "" : ", ") + column.name : "";
  }
  throw error(sqlstate::undefined_column, "metadata column \"{}\" does not exist", name)
      .with_hint(known.empty()
                     ? "Only table() of a table gives them, and select, agg and union drop them."
                     : fmt::format("This relation has {}.", known));
}

void read_all_with(Binding& binding, StepRows& rows, const ReadOptions& options) {
  if (options.files && !rows.plan.is<plan::Scan>()) {
    throw error(sqlstate::wrong_object_type, "the option files needs a table, not a view");
  }
  if (!options.files && !options.use_index && options.materialization == Materialize::Automatic) {
    return;
  }
  rows.plan = rewrite_bottom_up(rows.plan, [&](const Plan& part) {
    const auto* scan = part.as<plan::Scan>();
    return scan != nullptr ? read_with(binding, *scan, {.read = options}, std::nullopt) : part;
  });
}

void present_columns(Binding& binding, StepRows& rows, const ReadOptions& options) {
  for (const std::string& name : options.descriptors) {
    describe_binary(binding, rows, name);
  }
  for (const std::string& name : options.metadata_columns) {
    const binding::NamedColumn column = metadata_column(rows.names, name);
    if (column.hidden) {
      put_column(rows.names, column.name, column.value);
    }
  }
}

std::optional<VectorMetric> prepare_search(Binding& binding, StepRows& rows,
                                           std::span<const SearchedColumn> columns,
                                           const SearchOptions& options) {
  if (binding.purpose() == Purpose::Check) {
    return options.metric;
  }
  std::vector<Plan> scans;
  SearchedIndexes indexes(binding.context());
  for (const auto& [value, method] : columns) {
    for (const binding::BaseColumn& base : find_stored(binding, rows.plan, value)) {
      const plan::Scan& scan = *base.scan.as<plan::Scan>();
      reject_deleted_rows(*scan.source);
      scans.push_back(base.scan);
      const auto stored = std::ranges::find(scan.columns, base.column, &plan::ScanColumn::column);
      indexes.add(*scan.source, stored->field, method);
    }
  }
  const std::optional<RowRanges> covered =
      options.segments ? std::optional(indexes.keep_segments(*options.segments, options.metric))
                       : std::nullopt;
  size_t reached = 0;
  rows.plan = rewrite_scans(rows.plan, [&](const Plan& scan) {
    // A column that is computed may come from any of them.
    const bool is_searched =
        scans.empty() || std::ranges::count(scans, scan.identity(), &Plan::identity) > 0;
    reached += is_searched ? 1 : 0;
    return is_searched ? read_with(binding, *scan.as<plan::Scan>(), options, covered) : scan;
  });
  if ((options.read.files || covered) && (reached != 1 || scans.empty())) {
    throw error(sqlstate::feature_not_supported,
                "the option {} needs a search of the stored columns of one table",
                covered ? "segments" : "files")
        .with_hint("Where searches are stacked, give it to the first.");
  }
  return options.metric ? options.metric : indexes.metric();
}

std::string_view to_string(VectorMetric metric) {
  switch (metric) {
    case VectorMetric::L2:
      return "l2";
    case VectorMetric::Cosine:
      return "cosine";
    case VectorMetric::Dot:
      return "dot";
  }
  unreachable();
}

void fail_search_of_deleted_rows() {
  throw error(sqlstate::feature_not_supported, "a search cannot include deleted rows")
      .with_hint("Indexes and scores are those of the live rows. Leave out include_deleted.");
}

}  // namespace trawl::frame
