// The body of a stored plan is a list of StoredSource, then a StoredPlan (see stored_forms.h). Each
// part is written by its C++ type, in the terms of wire.cpp:
//
//   bool, integer, id   an unsigned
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

#include "base/reflect_names.h"
#include "plan/field_walk.h"
#include "plan/serialize/serialize.h"
#include "plan/serialize/stored_forms.h"
#include "plan/serialize/wire.h"

namespace trawl {
namespace serial {
namespace {

class PlanWriter {
 public:
  explicit PlanWriter(const SourceFinder& finder) : finder_(finder) {}

  std::string write_all(const Plan& plan) && {
    collect_sources(plan);
    write(sources_);
    write(plan);
    return std::move(wire_).finish();
  }

 private:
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

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_unsigned_v<T>) {
      wire_.put_unsigned(value);
    } else if constexpr (std::is_enum_v<T>) {
      write_enum(value);
    } else if constexpr (is_instance_of<T, std::optional>) {
      write(value.has_value());
      if (value) {
        write(*value);
      }
    } else if constexpr (is_instance_of<T, std::vector>) {
      write(value.size());
      for (const auto& element : value) {
        write(element);
      }
    } else if constexpr (is_instance_of<T, std::pair>) {
      write(value.first);
      write(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      wire_.put_symbol(alternative_names<T>[value.index()]);
      std::visit([&](const auto& alternative) { write(alternative); }, value);
    } else {
      static_assert(std::is_aggregate_v<T>, "the format has no form for this type");
      write(std::tuple_size_v<decltype(fields_of(value))>);
      for_each_field(value, [&](const auto& field) { write(field); });
    }
  }

  template <class Enum>
  void write_enum(Enum value) {
    const auto number = static_cast<size_t>(value);
    if constexpr (enumerator_names<Enum>.empty()) {
      write(number);
    } else {
      check(number < enumerator_names<Enum>.size(), "stored enumerators count from 0");
      wire_.put_symbol(enumerator_names<Enum>[number]);
    }
  }

  void write(double number) { wire_.put_double(number); }
  void write(const std::string& bytes) { wire_.put_string(bytes); }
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

  void write(const Type& type) {
    const Nesting nesting(depth_);
    write(StoredType{type.id(), static_cast<uint8_t>(type.precision()),
                     static_cast<uint8_t>(type.scale()), type.unit(), type.width(),
                     std::vector(type.fields().begin(), type.fields().end())});
  }

  void write(const Value& value) {
    write(value.type());
    write_untyped(value);
  }

  void write_untyped(const Value& value) {
    write(!value.is_null());
    if (value.is_null()) {
      return;
    }
    switch (value.type().physical()) {
      case PhysicalType::Bool:
      case PhysicalType::Int32:
      case PhysicalType::Int64:
      case PhysicalType::Int128:
        wire_.put_signed(value.as_integer());
        break;
      case PhysicalType::Float:
      case PhysicalType::Double:
        write(value.as_double());
        break;
      case PhysicalType::Interval:
        wire_.put_signed(value.as_interval().months);
        wire_.put_signed(value.as_interval().days);
        wire_.put_signed(value.as_interval().nanoseconds);
        break;
      case PhysicalType::String:
        write(value.as_string());
        break;
      case PhysicalType::List:
      case PhysicalType::Struct:
        write(value.children().size());
        for (const Value& child : value.children()) {
          write_untyped(child);
        }
        break;
    }
  }

  const SourceFinder& finder_;
  WireWriter wire_;
  std::vector<StoredSource> sources_;
  std::map<const TableSource*, size_t> source_indexes_;
  size_t depth_ = 0;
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
