#include <cerrno>

#include "column/arrow_export.h"
#include "column/arrow_schema.h"
#include "engine/cast_columns.h"
#include "engine/current_error.h"
#include "engine/result_schema.h"
#include "engine/result_state.h"

namespace trawl {
namespace {

// The producer's side of an Arrow C stream.
class ExportedStream {
 public:
  explicit ExportedStream(std::unique_ptr<ResultState> result) : result_(std::move(result)) {}

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return of(stream).guard([&](ResultState& result) { export_schema(result.schema(), out); });
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    out->release = nullptr;
    return of(stream).guard([&](ResultState& result) { result.next(out); });
  }

  static const char* get_last_error(ArrowArrayStream* stream) {
    const std::optional<Error>& failure = of(stream).failure_;
    return failure ? failure->what() : nullptr;
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }

 private:
  static ExportedStream& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  template <class Action>
  int guard(const Action& action) noexcept {
    try {
      try {
        action(*result_);
        return 0;
      } catch (...) {
        failure_ = current_error();
        return failure_->sqlstate() == sqlstate::out_of_memory.code ? ENOMEM : EIO;
      }
    } catch (...) {
      return ENOMEM;
    }
  }

  std::unique_ptr<ResultState> result_;
  std::optional<Error> failure_;
};

}  // namespace

Result::Impl::Impl(Outcome outcome, ResultFormat format, const QueryContext& context,
                   std::string temp_directory, std::unique_ptr<Watch> watch)
    : command_(std::move(outcome.command)), rows_affected_(outcome.rows_affected) {
  if (watch) {
    warnings_ = watch->warnings();
  }
  if (!outcome.rows) {
    return;
  }
  schema_ = std::move(outcome.rows->schema);
  columns_ = describe_columns(schema_.fields);
  Plan plan = std::move(outcome.rows->executable);
  if (format == ResultFormat::Text) {
    plan = cast_to_text(plan);
    schema_.metadata.clear();
    for (Field& field : schema_.fields) {
      field = {field.name, TypeId::Text};
    }
  }
  watch_ = std::move(watch);
  memory_ = context.memory;
  execution_ = std::make_unique<Execution>(std::move(plan), context, std::move(temp_directory));
}

bool Result::Impl::next(ArrowArray* out) {
  if (failure_) {
    throw Error(*failure_);
  }
  try {
    std::optional<Batch> batch = std::exchange(pending_, std::nullopt);
    if (!batch && execution_) {
      const auto compute = [&] { return watch_->next(*execution_); };
      batch = resizer_ ? resizer_->next(compute) : compute();
    }
    if (!batch) {
      stop();
      return false;
    }
    if (const size_t exported = export_batch(*batch, out); exported < batch->size) {
      pending_ = batch->slice(exported, batch->size - exported);
    }
    return true;
  } catch (...) {
    stop();
    failure_ = current_error();
    throw Error(*failure_);
  }
}

std::vector<std::string> Result::Impl::take_warnings() {
  return warnings_ ? warnings_->take() : std::vector<std::string>();
}

void Result::Impl::stop() {
  resizer_.reset();
  execution_.reset();
  watch_.reset();
}

Result::Result(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

const std::string& Result::command() const {
  return impl_->command();
}

const std::vector<ResultColumn>& Result::columns() const {
  return impl_->columns();
}

std::optional<uint64_t> Result::rows_affected() const {
  return impl_->rows_affected();
}

std::vector<std::string> Result::take_warnings() {
  return impl_->take_warnings();
}

void Result::export_schema(ArrowSchema* out) const {
  trawl::export_schema(impl_->schema(), out);
}

bool Result::next(ArrowArray* out) {
  return impl_->next(out);
}

void Result::export_stream(ArrowArrayStream* out) && {
  *out = {.get_schema = ExportedStream::get_schema,
          .get_next = ExportedStream::get_next,
          .get_last_error = ExportedStream::get_last_error,
          .release = ExportedStream::release,
          .private_data = new ExportedStream(std::move(impl_))};
}

}  // namespace trawl
