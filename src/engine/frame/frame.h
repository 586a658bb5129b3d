// Steps that have been checked, as a relation holds them.
//
// A new step is checked over stand-ins for its inputs. So that costs the same however many steps
// came before, asks no catalog about its inputs, and keeps no table alive. The exception is a step
// that needs_tables().

#pragma once

#include <memory>

#include "engine/frame/step.h"

namespace trawl::frame {

struct Frame {
  StepPtr step;
  // Its rows, over a plan with the same columns and no table.
  StepRows stand_in;
};
using FramePtr = std::shared_ptr<const Frame>;

// `inputs` are the frames of the step's inputs. Errors leave as trawl::Error.
FramePtr check_step(Session& session, const StepPtr& step, std::span<const FramePtr> inputs);
// For a query that has been checked, and has these columns.
FramePtr frame_of_query(std::shared_ptr<const LazyQuery> query, const Schema& schema);

std::shared_ptr<const LazyQuery> make_frame_query(std::shared_ptr<Session> session, StepPtr step);

}  // namespace trawl::frame
