// A query as stages. A stage is a plan that each of its tasks runs on its own part of the rows.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace trawl::cluster {

// Which tasks of the stage that reads them get a stage's rows.
enum class Route : uint8_t {
  Result,     // none: they are the query's
  Gather,     // its only task
  Broadcast,  // all, by the scheduler's broadcast
  Copy,       // all, by a message to each: for rows too large for that
  // Any, but not by turns: a second attempt at a task may meet its rows in another order, when some
  // receivers have already taken those of the first. So all columns are keys.
  Deal,
  Hash,  // the one that the keys choose
  // The same, but all get a row with a NULL key if there is one, and some row if there is one. So
  // each knows the two facts about the whole that NOT IN needs.
  HashWithWitnesses,
};

struct Routing {
  Route route = Route::Result;
  // Rows are sent without the columns after these, which are only keys.
  size_t sent_columns = 0;
  // Positions of columns.
  std::vector<size_t> keys;
  size_t receiver_count = 1;
};

struct Stage {
  // The source of each of its scans is a StageInput.
  Plan plan;
  Routing routing;
  // False for one task.
  bool is_spread = false;
  size_t task_count = 1;
  // An estimate of what it sends.
  double bytes = 0;
  // For the explanation: why something runs in one task, or a hint is not followed.
  std::vector<std::string> notes;
};

enum class Reading : uint8_t {
  Whole,     // each task reads all of a table
  Divided,   // each reads its share
  Frame,     // each reads what the scheduler gives it
  Received,  // each reads its messages from an earlier stage
};

// Stands for what a task will read. It cannot be scanned.
class StageInput final : public TableSource {
 public:
  // `bytes` are those that are read of it.
  StageInput(TableSourcePtr table, Reading reading, double bytes);
  StageInput(size_t stage, const Stage& sender);

  Reading reading() const { return reading_; }
  // Null for Received, and only then is there a stage.
  const TableSourcePtr& table() const { return table_; }
  size_t stage() const { return stage_; }
  double bytes() const { return bytes_; }

  std::string describe() const override;
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return std::nullopt; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }
  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override;

 private:
  Reading reading_;
  TableSourcePtr table_;
  size_t stage_ = 0;
  double bytes_;
  Schema schema_;
};

const StageInput& input_of(const plan::Scan& scan);
// Those of a stage's plan. They live as long as it does.
std::vector<const plan::Scan*> scans_in(const Plan& plan);

// c0, c1 and so on: for columns whose own names need not be distinct.
std::string positional_name(size_t position);

}  // namespace trawl::cluster
