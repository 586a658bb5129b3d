#include "engine/cluster/fragment.h"

#include "engine/statement_context.h"
#include "plan/serialize/struct_reader.h"
#include "plan/serialize/struct_writer.h"
#include "trawl/database.h"

namespace trawl::cluster {
namespace {

constexpr std::string_view passed_settings[] = {"batch_size",    "disabled_rules", "nprobes",
                                                "refine_factor", "row_filter",     "s3_endpoint",
                                                "s3_region",     "timezone",       "use_index"};

struct FragmentWriter : serial::StructWriter<FragmentWriter> {};

struct FragmentReader : serial::StructReader<FragmentReader> {
  using StructReader::StructReader;
};

}  // namespace

std::string write_fragment(std::variant<QueryWork, IndexWork> work, size_t task_count,
                           const StatementContext& context) {
  Fragment fragment{{}, context.query().start_time, task_count, std::move(work)};
  for (const std::string_view name : passed_settings) {
    if (std::string value = find_setting(name).show(context.settings()); !value.empty()) {
      fragment.settings.emplace_back(name, std::move(value));
    }
  }
  FragmentWriter writer;
  writer.write(std::string(version()));
  writer.write(fragment);
  return std::move(writer).finish();
}

Fragment read_fragment(std::string_view bytes) {
  FragmentReader reader(bytes);
  if (const auto release = reader.read<std::string>(); release != version()) {
    throw error(sqlstate::feature_not_supported,
                "the task was planned by Trawl {}, and this is Trawl {}", release, version())
        .with_hint(fmt::format("Install trawldb=={} on every machine.", release));
  }
  return reader.read<Fragment>();
}

SourceLocator locate_input(size_t place) {
  return {LocatorKind::Function, {"input"}, {Value::bigint(static_cast<int64_t>(place))}};
}

}  // namespace trawl::cluster
