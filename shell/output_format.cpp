#include "shell/output_format.h"

namespace trawl::shell {
namespace {

// A plan has a layout of its own, which a box would cut and crowd.
class PlanWriter final : public RowWriter {
 public:
  void write(std::span<const Cell> row, std::string& out) override {
    out += row.back().value_or("");
    out += '\n';
  }

  void finish(std::string& /*out*/) override {}
};

}  // namespace

std::optional<OutputFormat> output_format_named(std::string_view name) {
  constexpr std::pair<std::string_view, OutputFormat> formats[] = {
      {"table", OutputFormat::Table},
      {"csv", OutputFormat::Csv},
      {"json", OutputFormat::Json},
      {"markdown", OutputFormat::Markdown},
  };
  for (const auto& [known, format] : formats) {
    if (name == known) {
      return format;
    }
  }
  return std::nullopt;
}

std::unique_ptr<RowWriter> make_writer(OutputFormat format, const Result& result,
                                       TableLimits limits) {
  switch (format) {
    case OutputFormat::Table:
      return result.command() == "EXPLAIN" ? std::make_unique<PlanWriter>()
                                           : make_table_writer(result.columns(), limits);
    case OutputFormat::Csv:
      return make_csv_writer(result.columns());
    case OutputFormat::Json:
      return make_json_writer(result.columns());
    case OutputFormat::Markdown:
      return make_markdown_writer(result.columns());
  }
  __builtin_unreachable();
}

}  // namespace trawl::shell
