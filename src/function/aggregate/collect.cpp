// Aggregates that need all of a group's values, in their order: array_agg, string_agg, median.

#include <cmath>
#include <numeric>

#include "function/aggregate/aggregate_library.h"

namespace trawl {
namespace {

// Keeps the rows as they arrive, chained by group. A group's state is a list for each argument,
// NULL if it has no rows, and a finisher turns those into its result.
class Collector final : public GroupwiseAccumulator {
 public:
  Collector(const ResolvedCall& call, Finisher finish, const QueryContext& context)
      : finish_(std::move(finish)),
        cancellation_(context.cancellation),
        account_(context.memory),
        last_(account_),
        previous_(account_) {
    for (const Argument& argument : call.arguments) {
      columns_.emplace_back(argument.type, account_);
    }
  }

  void resize(size_t groups) override {
    last_.resize(groups, none);
    if (groups == 0) {
      previous_ = Array<Row>(account_);
      for (VectorBuilder& column : columns_) {
        column = VectorBuilder(column.type(), account_);
      }
    }
  }

  void update(Groups groups, Vectors arguments) override {
    for (const GroupId group : groups) {
      link(group);
    }
    for (size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].append(arguments[i], 0, groups.size());
    }
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    WorkMeter meter(cancellation_);
    Array<Row> rows(account_);
    Array<ListEntry> entries(count);
    for (size_t i = 0; i < count; ++i) {
      const size_t start = rows.size();
      for (Row row = last_[first + i]; row != none; row = previous_[row]) {
        rows.push_back(row);
        meter.add();
      }
      std::reverse(rows.begin() + start, rows.end());
      entries[i] = {static_cast<Row>(start), static_cast<Row>(rows.size() - start)};
    }
    std::vector<Vector> states;
    for (const VectorBuilder& column : columns_) {
      VectorBuilder elements(column.type(), account_);
      elements.reserve(rows.size());
      append_rows(elements, column.view(), rows);
      Vector& lists =
          states.emplace_back(copy_states(Type::list(column.type()), entries, 0, count));
      lists.set_children({elements.finish()});
      std::ranges::transform(entries, lists.mutable_validity(),
                             [](ListEntry entry) { return entry.length != 0; });
    }
    return states;
  }

  void merge(Groups groups, Vectors states) override {
    WorkMeter meter(cancellation_);
    for_each_valid(states[0], groups.size(), [&](size_t row) {
      for (uint32_t left = value_at<ListEntry>(states[0], row).length; left > 0; --left) {
        link(groups[row]);
        meter.add();
      }
    });
    for (size_t i = 0; i < columns_.size(); ++i) {
      Array<Row> elements(account_);
      for_each_valid(states[i], groups.size(), [&](size_t row) {
        const auto entry = value_at<ListEntry>(states[i], row);
        Row* added = elements.extend(entry.length);
        std::iota(added, added + entry.length, entry.offset);
      });
      cancellation_->check();
      columns_[i].reserve(previous_.size());
      append_rows(columns_[i], states[i].child(), elements);
    }
  }

  Vector results(GroupId first, size_t count) const override {
    WorkMeter meter(cancellation_);
    return finish_(export_states(first, count), count, meter);
  }

 private:
  static constexpr Row none = UINT32_MAX;

  void link(GroupId group) {
    if (previous_.size() == none) {
      throw error(sqlstate::limit_exceeded, "too many values to collect in one aggregate");
    }
    previous_.push_back(std::exchange(last_[group], static_cast<Row>(previous_.size())));
  }

  // One group can hold every row of the query.
  void append_rows(VectorBuilder& target, const Vector& source, std::span<const Row> rows) const {
    constexpr size_t step = size_t{1} << 16U;
    for (size_t first = 0; first < rows.size(); first += step) {
      cancellation_->check();
      target.append(source, rows.subspan(first, std::min(step, rows.size() - first)));
    }
  }

  Finisher finish_;
  std::shared_ptr<Cancellation> cancellation_;
  AccountPtr account_;
  std::vector<VectorBuilder> columns_;
  Array<Row> last_;      // by group
  Array<Row> previous_;  // by row
};

std::optional<Signature> resolve_array_agg(Arguments arguments) {
  if (arguments.size() != 1) {
    return std::nullopt;
  }
  const Type type = is_untyped(arguments[0].type) ? TypeId::Text : arguments[0].type;
  return Signature{{type}, Type::list(type)};
}

std::optional<Signature> resolve_string_agg(Arguments arguments) {
  if (arguments.size() != 1 && arguments.size() != 2) {
    return std::nullopt;
  }
  const Type type = arguments[0].type.id() == TypeId::Binary ? TypeId::Binary : TypeId::Text;
  return fixed_signature(std::vector(arguments.size(), type), type)(arguments);
}

Vector keep_lists(Vectors lists, size_t /*size*/, WorkMeter& /*meter*/) {
  return lists[0];
}

// Calls `visit` for each piece of a group's joined text, and returns whether it has any value. Each
// value but the first is preceded by its own row's separator.
template <class Visitor>
bool for_each_piece(Vectors lists, size_t group, WorkMeter& meter, const Visitor& visit) {
  const Vector& values = lists[0].child();
  const auto entry = value_at<ListEntry>(lists[0], group);
  bool has_value = false;
  for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
    meter.add();
    if (values.is_null(i)) {
      continue;
    }
    if (has_value && lists.size() == 1) {
      visit(",");
    } else if (has_value && !lists[1].child().is_null(i)) {
      visit(value_at<std::string_view>(lists[1].child(), i));
    }
    visit(value_at<std::string_view>(values, i));
    has_value = true;
  }
  return has_value;
}

// It measures first, so that no long text is ever moved in one step.
Vector join_strings(Vectors lists, size_t size, WorkMeter& meter) {
  Output output(lists[0].child().type(), lists, size);
  output.for_each_row([&](size_t row) {
    size_t length = 0;
    if (!for_each_piece(lists, row, meter, [&](std::string_view text) { length += text.size(); })) {
      output.set_null(row);
      return;
    }
    check_string_size(length);
    char* joined = output.allocate_text(length);
    char* next = joined;
    for_each_piece(lists, row, meter, [&](std::string_view text) {
      next = std::ranges::copy(text, next).out;
      meter.add(text.size());
    });
    output.set(row, std::string_view(joined, length));
  });
  return output.finish();
}

std::optional<double> median_of(Array<double>& values, WorkMeter& meter) {
  if (values.empty()) {
    return std::nullopt;
  }
  double* upper = values.begin() + (values.size() / 2);
  std::nth_element(values.begin(), upper, values.end(), [&](double a, double b) {
    meter.add();
    return sql_less(a, b);
  });
  if (values.size() % 2 == 1) {
    return *upper;
  }
  return std::midpoint(*std::max_element(values.begin(), upper, sql_less<double>), *upper);
}

Vector take_medians(Vectors lists, size_t size, WorkMeter& meter, const AccountPtr& account) {
  Output output(TypeId::Float64, lists, size);
  Array<double> values(account);
  output.for_each_row([&](size_t row) {
    const auto entry = value_at<ListEntry>(lists[0], row);
    values.clear();
    values.reserve(entry.length);
    for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
      meter.add();
      if (!lists[0].child().is_null(i)) {
        values.push_back(value_at<double>(lists[0].child(), i));
      }
    }
    output.set(row, median_of(values, meter));
  });
  return output.finish();
}

AccumulatorPtr make_median(const ResolvedCall& call, const QueryContext& context) {
  return collecting([account = context.memory](Vectors lists, size_t size, WorkMeter& meter) {
    return take_medians(lists, size, meter, account);
  })(call, context);
}

}  // namespace

AccumulatorFactory collecting(Finisher finish) {
  return [finish = std::move(finish)](const ResolvedCall& call, const QueryContext& context) {
    return std::make_unique<Collector>(call, finish, context);
  };
}

void add_collections(AggregateLibrary& library) {
  library.add({"array_agg list", "array_agg(x)", "A list of the values, NULLs included."},
              resolve_array_agg, collecting(keep_lists));
  library.add({"string_agg", "string_agg(text [, separator])",
               "The values joined, by commas unless a separator is given."},
              resolve_string_agg, collecting(join_strings));
  library.add({"median", "median(number)",
               "The middle value, or the mean of the two middle ones, as a DOUBLE."},
              fixed_signature({TypeId::Float64}, TypeId::Float64), make_median);
}

}  // namespace trawl
