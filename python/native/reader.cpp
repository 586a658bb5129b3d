#include "python/native/reader.h"

#include <algorithm>
#include <cerrno>
#include <limits>

namespace trawl::python {
namespace {

Error read_twice() {
  return Error("55000", "the result has been read already, and can be read only once")
      .with_hint("A relation from sql() can be read any number of times.");
}

// The columns are moved on instead of the batch, since Arrow refuses a batch that has an offset.
void drop_first_rows(ArrowArray& batch, int64_t count) {
  batch.length -= count;
  for (int64_t i = 0; i < batch.n_children; ++i) {
    ArrowArray& column = *batch.children[i];
    column.offset += count;
    column.length -= count;
    column.null_count = column.null_count == 0 ? 0 : -1;
  }
}

// Takes Python's lock if there are any. Throws if the program has made warnings errors.
void issue_warnings(Result& result) {
  for (const std::string& message : result.take_warnings()) {
    const nb::gil_scoped_acquire lock;
    nb::module_::import_("trawl._errors").attr("warn")(nb::bytes(message.data(), message.size()));
  }
}

// What an exported ArrowArrayStream points to.
class ExportedBacklog {
 public:
  static Owned<ArrowArrayStream> wrap(std::unique_ptr<Backlog, BacklogDeleter> backlog) {
    Owned<ArrowArrayStream> stream;
    *stream.get() = {get_schema, get_next, get_last_error, release,
                     new ExportedBacklog(std::move(backlog))};
    return stream;
  }

 private:
  explicit ExportedBacklog(std::unique_ptr<Backlog, BacklogDeleter> backlog)
      : backlog_(std::move(backlog)) {}

  static ExportedBacklog& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedBacklog*>(stream->private_data);
  }

  template <typename Work>
  int status_of(const Work& work) {
    int status = 0;
    try {
      const ReleasedLock released;
      work(*backlog_);
    } catch (const std::exception& error) {
      last_error_ = error.what();
      status = EIO;
    }
    defer_interrupt();
    return status;
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return of(stream).status_of([&](Backlog& backlog) { backlog.result.export_schema(out); });
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    *out = {};
    return of(stream).status_of([&](Backlog& backlog) {
      if (!backlog.batches.empty() || backlog.pull()) {
        *out = backlog.batches.front().take();
        backlog.batches.pop_front();
        if (backlog.rows_read_of_first > 0) {
          drop_first_rows(*out, std::exchange(backlog.rows_read_of_first, 0));
        }
      }
    });
  }

  static const char* get_last_error(ArrowArrayStream* stream) {
    return of(stream).last_error_.c_str();
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }

  std::unique_ptr<Backlog, BacklogDeleter> backlog_;
  std::string last_error_;
};

}  // namespace

bool Backlog::pull() {
  Owned<ArrowArray> batch;
  has_ended = has_ended || !result.next(batch.get());
  if (!has_ended) {
    batches.push_back(std::move(batch));
  }
  issue_warnings(result);
  return !has_ended;
}

void BacklogDeleter::operator()(Backlog* backlog) const {
  const ReleasedLock released;
  delete backlog;
}

// The exclusive use of a reader for one call, during which other threads may run.
class Reader::Turn {
 public:
  explicit Turn(Reader& reader) : reader_(reader) {
    if (reader.is_in_use_) {
      throw Error("55006", "another thread is reading this result");
    }
    if (!reader.backlog_) {
      throw read_twice();
    }
    reader.is_in_use_ = true;
  }
  ~Turn() { reader_.is_in_use_ = false; }

 private:
  Reader& reader_;
};

Reader::Reader(Result result)
    : columns_(result.columns()),
      rows_affected_(result.rows_affected()),
      backlog_(new Backlog(std::move(result))) {
  backlog_->has_ended = columns_.empty();
  issue_warnings(backlog_->result);
}

bool Reader::pull() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
  if (!backlog_->has_ended) {
    call_engine([&] { backlog_->pull(); });
  }
  return !backlog_->has_ended;
}

const RowConverter& Reader::converter() {
  if (!converter_) {
    Owned<ArrowSchema> schema;
    backlog_->result.export_schema(schema.get());
    converter_.emplace(*schema);
  }
  return *converter_;
}

void Reader::start() {
  const Turn turn(*this);
  pull();
}

void Reader::finish() {
  const Turn turn(*this);
  call_engine([&] {
    while (backlog_->pull()) {
    }
  });
}

nb::list Reader::fetch(std::optional<size_t> limit) {
  const Turn turn(*this);
  nb::list rows;
  for (size_t wanted = limit.value_or(std::numeric_limits<size_t>::max()); wanted > 0;) {
    if (backlog_->batches.empty() && !pull()) {
      was_fetched_to_end_ = true;
      break;
    }
    const ArrowArray& batch = *backlog_->batches.front();
    int64_t& first = backlog_->rows_read_of_first;
    const auto count = static_cast<int64_t>(std::min<size_t>(wanted, batch.length - first));
    converter().append_rows(batch, first, count, rows);
    wanted -= count;
    first += count;
    if (first == batch.length) {
      backlog_->batches.pop_front();
      first = 0;
    }
  }
  return rows;
}

nb::list Reader::peek() {
  finish();
  const Turn turn(*this);
  nb::list rows;
  for (const Owned<ArrowArray>& batch : backlog_->batches) {
    converter().append_rows(*batch, 0, batch->length, rows);
  }
  return rows;
}

nb::object Reader::take_batch() {
  const Turn turn(*this);
  if (backlog_->batches.empty() && !pull()) {
    return nb::none();
  }
  Owned<ArrowSchema> schema;
  backlog_->result.export_schema(schema.get());
  Owned<ArrowArray> batch = std::move(backlog_->batches.front());
  backlog_->batches.pop_front();
  return nb::make_tuple(to_capsule(std::move(schema)), to_capsule(std::move(batch)));
}

nb::capsule Reader::take_stream() {
  const Turn turn(*this);
  if (was_fetched_to_end_) {
    throw read_twice();
  }
  return to_capsule(ExportedBacklog::wrap(std::move(backlog_)));
}

}  // namespace trawl::python
