#include "exec/window/place_list.h"

#include <algorithm>

namespace trawl {
namespace {

constexpr size_t places_per_sample = 2048;

Array<Row> copy_of(Rows places) {
  Array<Row> copy;
  copy.append(places);
  return copy;
}

Array<Row> places_in(const Batch& rows) {
  return copy_of({rows.columns[0].values<Row>(), rows.size});
}

size_t count_less(Rows places, size_t place) {
  return static_cast<size_t>(std::ranges::lower_bound(places, place) - places.begin());
}

}  // namespace

PlaceList::PlaceList(const std::shared_ptr<SpillFile>& file, AccountPtr account)
    : is_on_disk_(file != nullptr), held_(std::move(account)), stored_(file) {}

void PlaceList::append(Rows places) {
  if (is_on_disk_) {
    for (size_t i = (samples_.size() * places_per_sample) - size(); i < places.size();
         i += places_per_sample) {
      samples_.push_back(places[i]);
    }
    const Vector column = Vector::wrap(TypeId::Int32, places.size(), places.data(), nullptr);
    stored_.append({{column}, places.size()});
  } else {
    held_.append(places);
  }
}

Array<Row> PlaceList::take(Rows indexes) const {
  if (is_on_disk_ && !indexes.empty()) {
    return places_in(stored_.take(indexes));
  }
  Array<Row> places(indexes.size());
  std::ranges::transform(indexes, places.begin(), [&](Row index) { return held_[index]; });
  return places;
}

Array<Row> PlaceList::slice(size_t first, size_t count) const {
  return is_on_disk_ ? places_in(stored_.slice(first, count)) : copy_of({&held_[first], count});
}

size_t PlaceList::count_before(size_t place) const {
  if (!is_on_disk_) {
    return count_less(held_, place);
  }
  const size_t samples = count_less(samples_, place);
  if (samples == 0) {
    return 0;
  }
  const size_t first = (samples - 1) * places_per_sample;
  return first + count_less(slice(first, std::min(places_per_sample, size() - first)), place);
}

}  // namespace trawl
