#include "exec/aggregate/feed.h"

#include <algorithm>

namespace trawl {
namespace {

bool take_same_rows(const plan::AggregateCall& a, const plan::AggregateCall& b) {
  return a.filter == b.filter && !(a.filter && a.filter->is_volatile()) && a.order == b.order &&
         a.duplicates == b.duplicates &&
         (a.duplicates == plan::Duplicates::Keep ||
          (a.arguments == b.arguments && std::ranges::none_of(a.arguments, &Expr::is_volatile)));
}

std::shared_ptr<const AggregateShape> make_deduplication(const AggregateShape& shape,
                                                         const Feed& feed) {
  AggregateShape deduplication{shape.keys,
                               {},
                               shape.spill_space,
                               std::make_shared<SpillFile>(shape.spill_space->directory())};
  for (const Expr& value : feed.values.values()) {
    deduplication.keys.push_back(value.type());
  }
  return std::make_shared<const AggregateShape>(std::move(deduplication));
}

void prepare_sort(const AggregateShape& shape, Feed& feed, const QueryContext& context) {
  for (SortColumn& key : feed.order) {
    key.position += shape.keys.size();
  }
  const SpillSpace& space = *shape.spill_space;
  feed.external_sort = std::make_unique<ExternalSort>(
      feed.order, shape.keys.size() + feed.values.values().size(), space);
  feed.collection = std::make_unique<Collection>(feed.external_sort->overflow(),
                                                 Overflowing::IfShort, space, context);
}

}  // namespace

void Feed::update(Groups& target, std::span<const GroupId> groups, Batch batch) const {
  for (Vector& column : batch.columns) {
    if (!column.is_flat()) {
      column = column.flatten();
    }
  }
  std::vector<Vector> arguments;
  for (const Call& call : calls) {
    arguments.clear();
    for (const size_t position : call.arguments) {
      arguments.push_back(batch.columns[position]);
    }
    target.update(call.index, groups, arguments, batch.size);
  }
}

std::vector<Feed> make_feeds(const AggregateShape& shape, const QueryContext& context) {
  std::vector<Feed> feeds;
  for (size_t index = 0; index < shape.calls.size(); ++index) {
    const plan::AggregateCall& call = shape.calls[index];
    const auto shared = std::ranges::find_if(feeds, [&](const Feed& feed) {
      return take_same_rows(shape.calls[feed.calls.front().index], call);
    });
    const bool is_new = shared == feeds.end();
    Feed& feed = is_new ? feeds.emplace_back(call.filter) : *shared;

    feed.calls.push_back({index});
    for (const Expr& argument : call.arguments) {
      feed.calls.back().arguments.push_back(feed.values.add(argument));
    }
    if (is_new) {
      feed.order = add_sort_keys(call.order, feed.values);
      if (call.duplicates == plan::Duplicates::Remove) {
        feed.deduplication = make_deduplication(shape, feed);
      }
    }
  }
  for (Feed& feed : feeds) {
    if (!feed.order.empty()) {
      prepare_sort(shape, feed, context);
    }
  }
  return feeds;
}

}  // namespace trawl
