// A query that comes from a serialized plan.

#include "bind/statement_state.h"
#include "engine/current_error.h"
#include "engine/frame/binding.h"
#include "engine/lazy_query.h"
#include "engine/name_resolver.h"
#include "plan/serialize/serialize.h"

namespace trawl {
namespace {

class StoredQuery final : public LazyQuery {
 public:
  StoredQuery(std::shared_ptr<Session> session, std::string bytes)
      : session_(std::move(session)), bytes_(std::move(bytes)) {}

  void bind(Watch& watch, const Use& use) const override {
    try {
      StatementContext context(*session_, watch, {});
      use(read(context), context);
    } catch (...) {
      throw current_error();
    }
  }

  Plan bind_within(frame::Binding& binding) const override {
    return binding.adopt(read(binding.context()));
  }

 private:
  Plan read(StatementContext& context) const {
    context.names().need_latest();
    Plan plan = deserialize_plan(bytes_, context.sources());
    // The optimizer counts on the binder's limit of depth.
    binding::StatementState::measure(plan.is<plan::Hints>() ? plan.input() : plan);
    return plan;
  }

  std::shared_ptr<Session> session_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<LazyQuery> make_stored_query(std::shared_ptr<Session> session, std::string bytes) {
  return std::make_unique<StoredQuery>(std::move(session), std::move(bytes));
}

}  // namespace trawl
