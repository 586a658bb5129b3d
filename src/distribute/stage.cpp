#include "distribute/stage.h"

#include "base/error.h"

namespace trawl::cluster {
namespace {

void collect_scans(const Plan& plan, std::vector<const plan::Scan*>& scans) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    scans.push_back(scan);
  }
  for (const Plan& input : plan.inputs()) {
    collect_scans(input, scans);
  }
}

}  // namespace

StageInput::StageInput(TableSourcePtr table, Reading reading, double bytes)
    : reading_(reading), table_(std::move(table)), bytes_(bytes), schema_(table_->schema()) {
  const size_t stored = schema_.fields.size() - table_->hidden_field_count();
  for (size_t i = 0; reading == Reading::Frame && i < stored; ++i) {
    schema_.fields[i] = {positional_name(i), schema_.fields[i].type};
  }
}

StageInput::StageInput(size_t stage, const Stage& sender)
    : reading_(Reading::Received), stage_(stage), bytes_(sender.bytes) {
  for (size_t i = 0; i < sender.routing.sent_columns; ++i) {
    schema_.fields.push_back({positional_name(i), sender.plan.columns()[i].type});
  }
}

std::string StageInput::describe() const {
  if (reading_ == Reading::Received) {
    return fmt::format("stage {}", stage_ + 1);
  }
  return (reading_ == Reading::Whole ? "" : "a share of ") + table_->describe();
}

std::unique_ptr<BatchSource> StageInput::scan(ScanRequest /*request*/,
                                              const QueryContext& /*context*/) const {
  internal_error("a stage is run without its inputs");
}

const StageInput& input_of(const plan::Scan& scan) {
  return dynamic_cast<const StageInput&>(*scan.source);
}

std::vector<const plan::Scan*> scans_in(const Plan& plan) {
  std::vector<const plan::Scan*> scans;
  collect_scans(plan, scans);
  return scans;
}

std::string positional_name(size_t position) {
  return fmt::format("c{}", position);
}

}  // namespace trawl::cluster
