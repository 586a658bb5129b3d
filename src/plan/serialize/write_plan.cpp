// The body of a stored plan is a list of StoredSource, then a StoredPlan (see stored_forms.h). Each
// part is written by its C++ type, in the terms of wire.cpp:
//
//   bool, integer, id   an unsigned, or a signed
//   enumerator          a symbol: its name
//   optional            0; or 1, and the value
//   vector              an unsigned count, and the elements
//   pair                both parts
//   variant             a symbol: the name of the alternative's type; and the alternative
//   struct              an unsigned count of fields, and the fields in order
//   Plan, Expr, Type    a StoredPlan, a StoredExpr, a StoredType
//   function            a symbol: its name
//   table source        an unsigned index into the list of sources
//   Value               its type; then 0 for NULL, or 1 and by physical type: a signed, a double, a
//                       string, three signed for an interval, or a count and the children, untyped
//
// No node has code of its own here, and a field of any other type does not compile. A reader gives
// the fields after those that it finds their defaults, and refuses more fields than it knows.

#include <algorithm>
#include <map>
#include <unordered_set>

#include "plan/serialize/serialize.h"
#include "plan/serialize/struct_writer.h"

namespace trawl {
namespace serial {
namespace {

class PlanWriter : public StructWriter<PlanWriter> {
 public:
  explicit PlanWriter(const SourceFinder& finder) : finder_(finder) {}

  std::string write_all(const Plan& plan) && {
    collect_sources(plan);
    write(sources_);
    write(plan);
    return std::move(*this).finish();
  }

 private:
  friend StructWriter;
  using StructWriter::write;

  void collect_sources(const Plan& plan) {
    const Nesting nesting(depth_);
    for_each_within<TableSourcePtr>(
        plan.node(), [&](const TableSourcePtr& source) { add_source(*source, plan.node()); });
    for (const Plan& input : plan.inputs()) {
      collect_sources(input);
    }
  }

  void add_source(const TableSource& source, const plan::Node& reader) {
    const auto [entry, is_new] = source_indexes_.emplace(&source, sources_.size());
    if (is_new) {
      sources_.push_back({finder_.locate(source)});
    }
    std::vector<StoredColumn>& columns = sources_[entry->second].columns;
    for_each_within<plan::ScanColumn>(reader, [&](const plan::ScanColumn& column) {
      const auto place = std::ranges::lower_bound(columns, column.field, {}, &StoredColumn::field);
      if (place == columns.end() || place->field != column.field) {
        const Field& field = source.schema().fields[column.field];
        columns.insert(place, {column.field, field.name, field.type, field.nullable});
      }
    });
  }

  void write(const ScalarFunction* function) { wire_.put_symbol(function->name); }
  void write(const AggregateFunction* function) { wire_.put_symbol(function->name); }
  void write(const TableSourcePtr& source) { write(source_indexes_.at(source.get())); }

  void write(const Plan& plan) {
    const Nesting nesting(depth_);
    write(StoredPlan{plan.node(), plan.inputs(), plan.estimated_rows()});
  }

  void write(const Expr& expression) {
    const Nesting nesting(depth_);
    write(StoredExpr{expression.node(), expression.type(), expression.arguments()});
  }

  const SourceFinder& finder_;
  std::vector<StoredSource> sources_;
  std::map<const TableSource*, size_t> source_indexes_;
};

void collect_references(const Plan& plan, std::unordered_set<ColumnId>& used) {
  for_each_expression(plan, [&](const Expr& expression) {
    const ColumnSet columns = referenced_columns(expression);
    used.insert(columns.begin(), columns.end());
  });
  for (const Plan& input : plan.inputs()) {
    collect_references(input, used);
  }
}

}  // namespace
}  // namespace serial

std::string serialize_plan(const Plan& plan, const SourceFinder& sources) {
  return serial::PlanWriter(sources).write_all(plan);
}

Plan without_unread_columns(const Plan& plan) {
  std::unordered_set<ColumnId> used(plan.column_set().begin(), plan.column_set().end());
  serial::collect_references(plan, used);
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    if (!node.is<plan::Scan>()) {
      return node;
    }
    plan::Scan scan = *node.as<plan::Scan>();
    std::erase_if(scan.columns, [&](const auto& read) { return !used.contains(read.column.id); });
    return Plan(std::move(scan));
  });
}

}  // namespace trawl
