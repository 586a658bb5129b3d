#pragma once

#include <functional>

#include "base/query_context.h"
#include "exec/stream.h"

namespace trawl {

// Runs `stream` to its end. `make_sink` is called at most once for each number below the context's
// threads, when that thread first has a row. The sinks' time goes to `profile`, if there is one.
void drain_stream(Stream stream, const QueryContext& context, NodeProfile* profile,
                  const std::function<Sink&(size_t thread)>& make_sink);

}  // namespace trawl
