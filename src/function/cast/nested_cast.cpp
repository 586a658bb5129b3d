// Casts between lists, maps and structs. Only the children of live rows are converted, since the
// others must not raise. TRY_CAST makes NULL the innermost value that fails.

#include <numeric>

#include "column/selection.h"
#include "function/cast/conversions.h"

namespace trawl {
namespace {

Vector cast_child(const Kernel& cast, const Vector& child) {
  return cast({&child, 1}, child.size()).flatten();
}

bool has_allowed_length(const Conversion& conversion, ListEntry entry) {
  if (conversion.to.id() != TypeId::FixedList || entry.length == conversion.to.width()) {
    return true;
  }
  if (conversion.failure == CastFailure::Raise) {
    throw error(sqlstate::data_exception, "cannot cast a list of {} elements to {}", entry.length,
                conversion.to.to_string());
  }
  return false;
}

Kernel list_kernel(const Conversion& conversion, const QueryContext& context) {
  const Type& element = conversion.to.element();
  const bool keeps_elements = conversion.from.element() == element;
  Kernel cast = make_cast_kernel(conversion.from.element(), element, conversion.failure, context);
  return [conversion, keeps_elements, cast = std::move(cast)](Vectors arguments, size_t size) {
    const Vector& lists = arguments[0];
    Output output(conversion.to, arguments, size);
    Array<Row> elements;
    output.for_each_row([&](size_t row) {
      const auto entry = value_at<ListEntry>(lists, row);
      if (!has_allowed_length(conversion, entry)) {
        output.set_null(row);
      } else if (keeps_elements) {
        output.set(row, entry);
      } else {
        output.set(row, ListEntry{static_cast<uint32_t>(elements.size()), entry.length});
        Row* added = elements.extend(entry.length);
        std::iota(added, added + entry.length, entry.offset);
      }
    });
    Vector result = output.finish();
    result.set_children(
        {keeps_elements ? lists.child() : cast_child(cast, lists.child().take(elements))});
    return result;
  };
}

Kernel struct_kernel(const Conversion& conversion, const QueryContext& context) {
  const std::vector<size_t> sources = source_fields(conversion.from, conversion.to);
  std::vector<Kernel> casts;
  for (const Field& field : conversion.to.fields()) {
    const Type& from = conversion.from.fields()[sources[casts.size()]].type;
    casts.push_back(make_cast_kernel(from, field.type, conversion.failure, context));
  }
  return [to = conversion.to, sources, casts = std::move(casts)](Vectors arguments, size_t size) {
    std::vector<Vector> fields;
    for (size_t i = 0; i < casts.size(); ++i) {
      Vector field = arguments[0].child(sources[i]).slice(0, size);
      propagate_nulls(arguments, field);
      fields.push_back(cast_child(casts[i], field));
    }
    Vector result = Output(to, arguments, size).finish();
    result.set_children(std::move(fields));
    return result;
  };
}

}  // namespace

Kernel make_nested_cast(const Conversion& conversion, const QueryContext& context) {
  return conversion.to.id() == TypeId::Struct ? struct_kernel(conversion, context)
                                              : list_kernel(conversion, context);
}

}  // namespace trawl
