#include "exec/drain.h"

#include "base/scheduler.h"
#include "exec/driver.h"
#include "exec/profile.h"

namespace trawl {

void drain_stream(Stream stream, const QueryContext& context, NodeProfile* profile,
                  const std::function<Sink&(size_t thread)>& make_sink) {
  std::vector<Sink*> sinks(context.threads);
  const auto drain_morsel = [&](Driver& driver, size_t thread) {
    while (std::optional<Batch> batch = driver.next_batch()) {
      const ScopedTimer timer(profile);
      if (sinks[thread] == nullptr) {
        sinks[thread] = &make_sink(thread);
      }
      sinks[thread]->consume(std::move(*batch), driver.position());
    }
  };

  for (size_t next = 0; next < stream.pipelines.size();) {
    Stage stage(stream, next, context);
    Driver first(stage);
    bool has_more = true;
    if (stage.may_be_small()) {
      const int64_t solo_end = monotonic_nanoseconds() + solo_nanoseconds;
      while (monotonic_nanoseconds() < solo_end && (has_more = first.next_morsel())) {
        drain_morsel(first, 0);
      }
    }
    if (has_more) {
      parallel_for(context, stage.threads(), [&](size_t thread) {
        Driver driver = thread == 0 ? std::move(first) : Driver(stage);
        while (driver.next_morsel()) {
          drain_morsel(driver, thread);
        }
      });
    }
  }
}

}  // namespace trawl
