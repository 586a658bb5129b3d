#include "index/table_indexes.h"

#include <algorithm>

#include "index/read/row_sets.h"

namespace trawl::indexing {

ColumnIndex::ColumnIndex(const TableIndexes& table, Definition definition, Loader loader)
    : table_(table), definition_(std::move(definition)), loader_(std::move(loader)) {}

const Field& ColumnIndex::column() const {
  return table_.source()->schema().fields[definition_.field];
}

SegmentSignature ColumnIndex::signature() const {
  const IndexKind& kind = *definition_.kind;
  return {std::string(kind.name()), kind.version(definition_.options), definition_.options,
          table_.storage().column_key(definition_.field), column().type.to_string()};
}

const ColumnIndex::Loaded& ColumnIndex::load(const QueryContext& context) const {
  const std::scoped_lock lock(load_mutex_);
  if (!loaded_) {
    auto loaded = std::make_unique<Loaded>();
    loaded->segments = loader_(*this, loaded->problems, context);
    loaded->coverage = table_.coverage_by(loaded->segments, context);
    loaded_ = std::move(loaded);
  }
  return *loaded_;
}

const Coverage& ColumnIndex::coverage(const QueryContext& context) const {
  return load(context).coverage;
}

const std::vector<SegmentPtr>& ColumnIndex::segments(const QueryContext& context) const {
  return load(context).segments;
}

const std::vector<std::string>& ColumnIndex::problems(const QueryContext& context) const {
  return load(context).problems;
}

bool ColumnIndex::is_intact() const {
  const std::scoped_lock lock(load_mutex_);
  return !loaded_ || std::ranges::all_of(loaded_->segments, &Segment::is_intact);
}

bool TableIndexes::can_index(const TableSource& source) {
  const auto* storage = dynamic_cast<const FileBacked*>(&source);
  return storage != nullptr && storage->offset_field() &&
         (storage->deleted_field() || !storage->has_deletes());
}

TableIndexes::TableIndexes(std::string name, TableSourcePtr source, AccountPtr account,
                           FileCache& cache, std::optional<RowRange> share)
    : name_(std::move(name)),
      source_(std::move(source)),
      storage_(dynamic_cast<const FileBacked&>(*source_)),
      offset_field_(storage_.offset_field().value_or(SIZE_MAX)),
      account_(std::move(account)),
      cache_(cache),
      share_(share) {}

void TableIndexes::add(ColumnIndex::Definition definition, ColumnIndex::Loader loader) {
  indexes_.push_back(
      std::make_unique<ColumnIndex>(*this, std::move(definition), std::move(loader)));
}

const std::vector<SourceFile>& TableIndexes::files(const QueryContext& context) const {
  const std::scoped_lock lock(files_mutex_);
  if (!files_) {
    std::vector<SourceFile> files = storage_.files(context);
    std::erase_if(files, [&](const SourceFile& file) {
      return share_ &&
             (file.first_row >= share_->end() || file.first_row + file.row_count <= share_->first);
    });
    files_ = std::make_unique<const std::vector<SourceFile>>(std::move(files));
  }
  return *files_;
}

Coverage TableIndexes::coverage_by(std::span<const SegmentPtr> segments,
                                   const QueryContext& context) const {
  return cover(files(context), segments, share_.value_or(RowRange{0, INT64_MAX}));
}

int64_t TableIndexes::row_end(const QueryContext& context) const {
  const std::vector<SourceFile>& all = files(context);
  return all.empty() ? 0 : all.back().first_row + all.back().row_count;
}

const TableIndexes::Liveness& TableIndexes::liveness(const QueryContext& context) const {
  const std::scoped_lock lock(liveness_mutex_);
  if (liveness_) {
    return *liveness_;
  }
  Liveness found{RowBitmap(account_), RowBitmap(account_)};
  if (const auto field = storage_.deleted_field(); field && storage_.has_deletes()) {
    constexpr ColumnId is_deleted{1};
    const auto rows = storage_.scan_stored(
        {.columns = {{ColumnId{0}, offset_field_}, {is_deleted, *field}},
         .output_count = 1,
         .filters = {make_compare(CompareOp::Equal, make_column(is_deleted, TypeId::Boolean),
                                  make_boolean(true))}},
        context);
    found.deleted = collect_rows(*rows, account_, context);
  }
  // In runs, so that the whole blocks within them take no room.
  RowRange run;
  for (const SourceFile& file : files(context)) {
    if (file.first_row != run.end()) {
      found.live.add(run);
      run = {file.first_row, 0};
    }
    run.count += file.row_count;
  }
  found.live.add(run);
  found.live -= found.deleted;
  if (share_) {
    RowBitmap own(account_);
    own.add(*share_);
    found.live &= own;
  }
  liveness_ = std::make_unique<const Liveness>(std::move(found));
  return *liveness_;
}

const RowBitmap& TableIndexes::deleted_rows(const QueryContext& context) const {
  return liveness(context).deleted;
}

const RowBitmap& TableIndexes::live_rows(const QueryContext& context) const {
  return liveness(context).live;
}

}  // namespace trawl::indexing
