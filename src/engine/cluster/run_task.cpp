// A task's part: from a fragment and its input to messages, or to rows of the result.

#include <algorithm>
#include <map>

#include "distribute/aggregate_phases.h"
#include "distribute/block_table.h"
#include "distribute/indexed_statistics.h"
#include "distribute/messages.h"
#include "distribute/outbox.h"
#include "engine/cluster/index_tasks.h"
#include "engine/cluster/stored_table.h"
#include "engine/current_error.h"
#include "engine/result_state.h"
#include "index/plan/index_planner.h"
#include "index/store/index_store.h"
#include "plan/serialize/serialize.h"
#include "storage/memory/arrow_table.h"

namespace trawl::cluster {
namespace {

// The driver has chosen all but how to read the tables, which depends on the task's share. Scores
// stay computed from the statistics of the whole table, which an earlier stage has gathered.
constexpr std::string_view rules_of_a_task[] = {"index_scan", "index_nearest", "take",
                                                "column_pruning"};

class QueryTask final : private SourceFinder {
 public:
  QueryTask(const QueryWork& work, size_t task, size_t task_count, StatementContext& context)
      : work_(work), task_(task), task_count_(task_count), context_(context) {}

  Outcome start(ArrowStream stream) && {
    const TableSourcePtr given = make_one_shot_arrow_table("a task's input", std::move(stream));
    for (const FragmentInput& input : work_.inputs) {
      sources_.push_back(std::visit(
          [&](const auto& rows) { return open(rows, input.is_divided, given); }, input.rows));
    }
    if (!inboxes_.empty()) {
      receive(given);
    }
    Plan plan = deserialize_plan(work_.plan, *this, find_aggregate_or_phase);
    if (context_.settings().use_index) {
      plan = indexed_statistics(plan, context_.indexes(), context_.query());
    }
    plan = choose_access(with_shares(plan));
    if (work_.routing.route != Route::Result) {
      return {"SELECT",
              {{message::schema(), as_messages(std::move(plan), work_.routing, {work_.stage, task_},
                                               context_.settings().temp_directory)}}};
    }
    Schema schema;
    for (const Column& column : plan.columns()) {
      schema.fields.push_back({positional_name(schema.fields.size()), column.type});
    }
    return {"SELECT", {{std::move(schema), std::move(plan)}}};
  }

 private:
  TableSourcePtr open(const StoredTable& table, bool is_divided, const TableSourcePtr& /*given*/) {
    TableSourcePtr source = open_table(table, context_);
    indexing::IndexedTable indexed{"", source->describe(), source};
    if (is_divided) {
      TableShare share = share_of(source, task_, task_count_, context_.query());
      indexed.share = share.addresses;
      shares_.emplace(source.get(), std::move(share));
    }
    if (!table.indexes.empty()) {
      indexing::IndexRecords records;
      std::ranges::transform(table.indexes, std::back_inserter(records), as_record);
      if (auto opened = context_.database().indexes()->open(indexed, records)) {
        context_.indexes().push_back(std::move(opened));
      }
    }
    return source;
  }

  TableSourcePtr open(const CarriedTable& table, bool is_divided, const TableSourcePtr& /*given*/) {
    auto rows = std::make_shared<BlockTable>(table.schema, context_.settings().temp_directory);
    const size_t blocks = table.blocks.size();
    const uint64_t end = is_divided ? share_start(blocks, task_ + 1, task_count_) : blocks;
    for (uint64_t i = is_divided ? share_start(blocks, task_, task_count_) : 0; i < end; ++i) {
      rows->add({0, static_cast<int32_t>(i)}, table.blocks[i], context_.query());
    }
    return rows;
  }

  TableSourcePtr open(const ReceivedRows& rows, bool /*is_divided*/,
                      const TableSourcePtr& /*given*/) {
    return inboxes_[rows.stage] =
               std::make_shared<BlockTable>(rows.schema, context_.settings().temp_directory);
  }

  static TableSourcePtr open(const FrameRows& /*rows*/, bool /*is_divided*/,
                             const TableSourcePtr& given) {
    return given;
  }

  void receive(const TableSourcePtr& given) {
    const std::vector<Field> fields = message::schema().fields;
    const std::vector<Field>& found = given->schema().fields;
    if (!std::ranges::equal(fields, std::span(found).first(found.size() - 1), {}, &Field::type,
                            &Field::type)) {
      throw error(sqlstate::datatype_mismatch, "a task's input has not the columns of messages");
    }
    ScanRequest request{.output_count = fields.size()};
    for (uint32_t field = 0; field < fields.size(); ++field) {
      request.columns.push_back({ColumnId{field}, field});
    }
    const std::unique_ptr<BatchSource> source = given->scan(std::move(request), context_.query());
    for (const auto cursor = source->open_cursor(); cursor->next_morsel();) {
      while (std::optional<Batch> messages = cursor->next_batch()) {
        context_.query().cancellation->check();
        std::ranges::transform(messages->columns, messages->columns.begin(), &Vector::flatten);
        for (size_t row = 0; row < messages->size; ++row) {
          deliver(*messages, row);
        }
      }
    }
  }

  void deliver(const Batch& messages, size_t row) {
    const auto number = [&](message::Place place) {
      return messages.columns[place].values<int32_t>()[row];
    };
    if (number(message::stage) < 0) {
      return;
    }
    const auto inbox = inboxes_.find(number(message::stage));
    const std::string_view block = messages.columns[message::rows].values<StringView>()[row].text();
    if (inbox == inboxes_.end() || message::checksum_of(block, inbox->first) !=
                                       messages.columns[message::checksum].values<int64_t>()[row]) {
      throw error(sqlstate::data_corrupted, "a message is damaged, or is for another stage");
    }
    inbox->second->add({number(message::origin), number(message::sequence)}, block,
                       context_.query());
  }

  Plan with_shares(const Plan& plan) const {
    IdAllocator ids(plan);
    return rewrite_bottom_up(plan, [&](const Plan& node) {
      const auto* whole = node.as<plan::Scan>();
      const auto found = whole != nullptr ? shares_.find(whole->source.get()) : shares_.end();
      if (found == shares_.end()) {
        return node;
      }
      plan::Scan scan = *whole;
      const Substitution column{
          {ColumnId{0}, column_of(scan, found->second.field, ids).reference()}};
      for (const Expr& condition : found->second.conditions) {
        scan.filters.insert(scan.filters.begin(), substitute(condition, column));
      }
      return Plan(std::move(scan), {}, node.estimated_rows());
    });
  }

  static Column column_of(plan::Scan& scan, size_t field, IdAllocator& ids) {
    for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
      const auto found = std::ranges::find(*columns, field, &plan::ScanColumn::field);
      if (found != columns->end()) {
        return found->column;
      }
    }
    const Field& stored = scan.source->schema().fields[field];
    return scan.filter_columns.emplace_back(ids.make_column(stored.type, stored.name), field)
        .column;
  }

  Plan choose_access(const Plan& plan) const {
    const Settings& settings = context_.settings();
    OptimizerOptions options{settings.optimizer.disabled_rules};
    for (std::string& rule : optional_rule_names()) {
      if (std::ranges::count(rules_of_a_task, rule) == 0) {
        options.disabled_rules.push_back(std::move(rule));
      }
    }
    // Part of a query cannot tell which of its searches fast_search may cut short.
    const Plan exact = rewrite_bottom_up(plan, [](const Plan& node) {
      if (!node.is<plan::Scan>() || !node.as<plan::Scan>()->options.fast_search) {
        return node;
      }
      plan::Scan scan = *node.as<plan::Scan>();
      scan.options.fast_search.reset();
      return Plan(std::move(scan));
    });
    indexing::IndexPlanner planner(context_.indexes(),
                                   {settings.use_index, indexing::UncoveredRows::Search,
                                    settings.nprobes, settings.refine_factor},
                                   context_.query());
    return optimize(exact, options, context_.indexes().empty() ? nullptr : &planner,
                    context_.query());
  }

  SourceLocator locate(const TableSource& /*source*/) const override { unreachable(); }
  TableSourcePtr find(const SourceLocator& locator) override {
    return sources_.at(locator.positional.at(0).as<int64_t>());
  }

  const QueryWork& work_;
  size_t task_;
  size_t task_count_;
  StatementContext& context_;
  // For each of the work's inputs.
  std::vector<TableSourcePtr> sources_;
  std::map<const TableSource*, TableShare> shares_;
  // By the stage that sends to them.
  std::map<size_t, std::shared_ptr<BlockTable>> inboxes_;
};

}  // namespace
}  // namespace trawl::cluster

namespace trawl {

Result Connection::run_task(std::string_view fragment, size_t task, ArrowArrayStream* input,
                            const ExecuteOptions& options) {
  ArrowStream stream(input);
  try {
    const cluster::Fragment given = cluster::read_fragment(fragment);
    const auto* query = std::get_if<cluster::QueryWork>(&given.work);
    const auto is_frame = [](const cluster::FragmentInput& one) {
      return std::holds_alternative<cluster::FrameRows>(one.rows);
    };
    if (task >= given.task_count &&
        (query == nullptr || std::ranges::none_of(query->inputs, is_frame))) {
      throw error(sqlstate::invalid_parameter_value, "the fragment has no task {}", task);
    }
    const std::shared_ptr<Session> session = impl_->make_child();
    for (const auto& [name, value] : given.settings) {
      session->set(find_setting(name), value);
    }
    auto watch = std::make_unique<Watch>(*session, options);
    StatementContext context(*session, *watch, {});
    Outcome outcome =
        query != nullptr
            ? cluster::QueryTask(*query, task, given.task_count, context).start(std::move(stream))
            : cluster::build_share(std::get<cluster::IndexWork>(given.work), task, context);
    QueryContext running = context.query();
    running.start_time = given.start_time;
    return Result(std::make_unique<ResultState>(std::move(outcome), ResultFormat::Typed, running,
                                                context.settings().temp_directory,
                                                std::move(watch)));
  } catch (...) {
    throw current_error();
  }
}

}  // namespace trawl
