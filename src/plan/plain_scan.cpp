#include "plan/plain_scan.h"

#include "plan/selective_source.h"

namespace trawl {

bool is_plain_scan(const Plan& plan) {
  const Plan* node = &plan;
  while (node->is<plan::Project>() || node->is<plan::Filter>()) {
    node = &node->input();
  }
  const auto* scan = node->as<plan::Scan>();
  return scan != nullptr && !scan->limit &&
         dynamic_cast<const SelectiveSource*>(scan->source.get()) == nullptr && !is_volatile(plan);
}

}  // namespace trawl
