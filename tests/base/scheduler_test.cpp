#include "base/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>

#include "base/error.h"

namespace trawl {
namespace {

TEST(Scheduler, NestedCallsRunEveryTaskOnce) {
  const QueryContext context{.threads = 4};
  std::vector<std::atomic<int>> runs(400);
  parallel_for(context, 20, [&](size_t outer) {
    parallel_for(context, 20, [&](size_t inner) { ++runs[(outer * 20) + inner]; });
  });
  for (const auto& count : runs) {
    EXPECT_EQ(count, 1);
  }
}

TEST(Scheduler, OneThreadMeansTheCaller) {
  parallel_for(QueryContext{}, 8, [](size_t) { EXPECT_FALSE(on_scheduler_thread()); });
}

TEST(Scheduler, TheFirstErrorStopsTheOtherTasksAndIsTheOneThrown) {
  const QueryContext context{.threads = 4};
  try {
    parallel_for(context, 4, [&](size_t index) {
      if (index == 0) {
        throw error(sqlstate::division_by_zero, "division by zero");
      }
      while (true) {
        context.cancellation->check();
      }
    });
    FAIL();
  } catch (const Error& failure) {
    EXPECT_EQ(failure.sqlstate(), "22012");
  }
}

}  // namespace
}  // namespace trawl
