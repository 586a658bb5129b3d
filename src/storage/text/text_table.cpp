#include "storage/text/text_table.h"

#include "base/scheduler.h"
#include "storage/file_system.h"
#include "storage/text/chunk_reader.h"
#include "storage/text/sample.h"
#include "storage/text/text_scan.h"

namespace trawl::text {
namespace {

class TextTable final : public TableSource {
 public:
  TextTable(const FileList& list, const DetectDialect& detect, TextOptions options,
            const QueryContext& context)
      : name_(list.description), files_{.options = std::move(options)} {
    files_.table = choose_readings(open_files(list.paths, detect, context), files_.options);
    if (files_.table.children.empty()) {
      throw error(sqlstate::bad_file_format, "\"{}\" has no columns: it is empty{}", name_,
                  files_.options.on_error == OnError::Skip ? ", or all its lines are bad" : "");
    }
    // The evidence has united the files already, so each is given all the columns.
    std::vector<Field> fields;
    for (const Reading& column : files_.table.children) {
      fields.push_back({column.name, column.type});
    }
    std::vector<const Field*> columns;
    std::ranges::transform(fields, std::back_inserter(columns),
                           [](Field& field) { return &field; });
    constexpr HiddenColumn hidden[] = {HiddenColumn::File, HiddenColumn::Position,
                                       HiddenColumn::RowOffset};
    files_.layout = unite_files(list, [&](size_t) { return columns; }, hidden, context);
  }

  std::string describe() const override { return name_; }
  const Schema& schema() const override { return files_.layout.table.schema; }
  size_t hidden_field_count() const override { return files_.layout.table.hidden.size(); }
  std::optional<double> estimated_rows() const override { return estimated_rows_; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    return scan_text(files_, std::move(request), context);
  }

 private:
  Evidence open_files(const std::vector<std::string>& paths, const DetectDialect& detect,
                      const QueryContext& context) {
    const TextOptions& options = files_.options;
    std::vector<Sample> samples(paths.size());
    files_.files.resize(paths.size());
    parallel_for(context, paths.size(), [&](size_t i) {
      const std::shared_ptr<const InputFile> input = open_file(paths[i], context);
      files_.files[i] = {input->identity(), detect(read_head(input, options), options)};
      samples[i] =
          sample_file(files_.files[i], options.sample_size / paths.size(), options, context);
    });
    Evidence table;
    for (size_t i = 0; i < paths.size(); ++i) {
      table.merge(std::move(samples[i].table));
      estimated_rows_ += samples[i].estimated_rows;
    }
    if (table.is_map) {
      throw error(sqlstate::limit_exceeded, "\"{}\" has more than {} columns", name_, max_columns)
          .with_hint("In JSON, records => false reads each record as one value.");
    }
    return table;
  }

  std::string name_;
  TextFiles files_;
  double estimated_rows_ = 0;
};

}  // namespace

TableSourcePtr open_text(const FileList& files, const DetectDialect& detect, TextOptions options,
                         const QueryContext& context) {
  return std::make_shared<TextTable>(files, detect, std::move(options), context);
}

}  // namespace trawl::text
