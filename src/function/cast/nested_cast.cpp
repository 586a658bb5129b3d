// Casts between lists, maps and structs. Only the children of live rows are converted, since the
// others must not raise. TRY_CAST gives NULL for a whole value if any part of it fails.

#include <numeric>

#include "column/selection.h"
#include "function/cast/conversions.h"
#include "function/cast/map_keys.h"

namespace trawl {
namespace {

Vector cast_child(const Kernel& cast, const Vector& child) {
  return cast({&child, 1}, child.size()).flatten();
}

bool has_failed(const Vector& before, const Vector& after, size_t row) {
  return after.is_null(row) && !before.is_null(row);
}

void nullify_failed_lists(const Vector& before, const Vector& after, Output& lists) {
  lists.for_each_row([&](size_t row) {
    const ListEntry entry = lists.values<ListEntry>()[row];
    for (Row element = entry.offset; element < entry.offset + entry.length; ++element) {
      if (has_failed(before, after, element)) {
        lists.set_null(row);
      }
    }
  });
}

Kernel list_kernel(const Conversion& conversion, const QueryContext& context) {
  const Type& element = conversion.to.element();
  const bool keeps_elements = conversion.from.element() == element;
  const bool checks_keys = can_merge_keys(conversion.from, conversion.to);
  Kernel cast = make_cast_kernel(conversion.from.element(), element, conversion.failure, context);
  return [conversion, keeps_elements, checks_keys, cast = std::move(cast)](Vectors arguments,
                                                                           size_t size) {
    const Vector& lists = arguments[0];
    Output output(conversion.to, arguments, size);
    Array<Row> elements;
    output.for_each_row([&](size_t row) {
      const auto entry = value_at<ListEntry>(lists, row);
      if (!has_allowed_length(conversion, entry.length)) {
        output.set_null(row);
      } else if (keeps_elements) {
        output.set(row, entry);
      } else {
        output.set(row, ListEntry{static_cast<uint32_t>(elements.size()), entry.length});
        Row* added = elements.extend(entry.length);
        std::iota(added, added + entry.length, entry.offset);
      }
    });
    Vector child = lists.child();
    if (!keeps_elements) {
      const Vector live = child.take(elements);
      child = cast_child(cast, live);
      if (conversion.failure == CastFailure::GiveNull) {
        nullify_failed_lists(live, child, output);
      }
    }
    Vector result = output.finish();
    result.set_children({std::move(child)});
    if (checks_keys) {
      require_distinct_keys(result, conversion.failure);
    }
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
  return [conversion, sources, casts = std::move(casts)](Vectors arguments, size_t size) {
    Output output(conversion.to, arguments, size);
    std::vector<Vector> fields;
    for (size_t i = 0; i < casts.size(); ++i) {
      Vector field = arguments[0].child(sources[i]).slice(0, size);
      propagate_nulls(arguments, field);
      fields.push_back(cast_child(casts[i], field));
      for (size_t row = 0; conversion.failure == CastFailure::GiveNull && row < size; ++row) {
        if (has_failed(field, fields.back(), row)) {
          output.set_null(row);
        }
      }
    }
    Vector result = output.finish();
    result.set_children(std::move(fields));
    return result;
  };
}

}  // namespace

bool has_allowed_length(const Conversion& conversion, size_t length) {
  if (conversion.to.id() != TypeId::FixedList || length == conversion.to.width()) {
    return true;
  }
  if (conversion.failure == CastFailure::Raise) {
    throw error(sqlstate::data_exception, "cannot cast a list of {} elements to {}", length,
                conversion.to.to_string());
  }
  return false;
}

Kernel make_nested_cast(const Conversion& conversion, const QueryContext& context) {
  return conversion.to.id() == TypeId::Struct ? struct_kernel(conversion, context)
                                              : list_kernel(conversion, context);
}

}  // namespace trawl
