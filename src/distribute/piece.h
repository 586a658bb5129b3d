// The state of cutting a plan: the stages that are finished, and pieces, which are not yet.

#pragma once

#include <set>
#include <span>

#include "distribute/stage.h"
#include "trawl/cluster.h"

namespace trawl::cluster {

// The top of a stage that may still grow, and where its rows lie.
struct Piece {
  Plan plan;
  // The columns that the rest of the query uses.
  ColumnSet needed;
  double rows = 0;

  // False if all rows are in one task.
  bool is_spread = false;
  // If not empty, a row's task follows from the hash of these keys. Each set holds columns that
  // have the key's value.
  std::vector<ColumnSet> keys;
  // It reads only small tables, and no other stage.
  bool is_self_contained = false;
  // Its tasks are the frame's parts, so they can have no other input.
  bool reads_frame = false;
  // The With and Recursion nodes above it whose rows it reads. It must stay in their task.
  std::set<SharedId> tied_to;
  std::vector<std::string> notes;

  double bytes() const;
  // Whether rows that agree in these values are in the same task.
  bool is_grouped_by(std::span<const Expr> values) const;
  // With a node that leaves each row in its task on top.
  Piece under(plan::Node node) &&;
};

// Roughly what a value takes in a message.
double typical_bytes(const Type& type);

// Whether a value can be computed once more, to route its row.
bool is_routable(const Expr& value);
// Whether two tasks that run the plan on the same inputs get the same rows.
bool is_repeatable(const Plan& plan, const ClusterOptions& options);

class StageList {
 public:
  StageList(const ClusterOptions& options, IdAllocator ids) : options_(options), ids_(ids) {}

  const ClusterOptions& options() const { return options_; }
  IdAllocator& ids() { return ids_; }

  // Ends the piece's stage, and begins the one that receives its rows.
  Piece send(Piece piece, Route route, std::span<const Expr> keys = {});
  // These send only what is not yet as wanted.
  Piece gathered(Piece piece);
  Piece grouped_by(Piece piece, std::span<const Expr> values);
  // Spread, and able to share its stage with another piece.
  Piece dealt(Piece piece);

  // `node` over pieces whose rows are where it needs them.
  static Piece combine(plan::Node node, std::vector<Piece> inputs);
  // `node` over all the rows. `reason` is noted if some were spread.
  Piece in_one_task(plan::Node node, std::vector<Piece> inputs, std::string_view reason);

  std::vector<Stage> finish(Piece result) &&;

 private:
  const ClusterOptions& options_;
  IdAllocator ids_;
  std::vector<Stage> stages_;
};

}  // namespace trawl::cluster
