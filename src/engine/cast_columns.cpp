#include "engine/cast_columns.h"

namespace trawl {

Plan cast_columns(const Plan& plan, const std::function<Type(size_t)>& type_at) {
  IdAllocator ids(plan);
  plan::Project casts;
  for (const Column& column : plan.columns()) {
    const Type type = type_at(casts.columns.size());
    casts.columns.push_back(
        {ids.make_column(type, column.name), make_cast(column.reference(), type)});
  }
  return Plan(std::move(casts), {plan}, plan.estimated_rows());
}

Plan cast_to_text(const Plan& plan) {
  return cast_columns(plan, [](size_t /*position*/) -> Type { return TypeId::Text; });
}

}  // namespace trawl
