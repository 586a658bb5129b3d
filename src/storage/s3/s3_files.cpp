#include "storage/s3/s3_files.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "storage/s3/s3_client.h"

namespace trawl::s3 {
namespace {

// Parts are sent in the background, and held until then.
constexpr size_t most_unsent_bytes = 64 << 20;

// Arrow completes an upload whose stream is destroyed while it is open.
class Upload {
 public:
  explicit Upload(std::shared_ptr<arrow::io::OutputStream> stream) : stream_(std::move(stream)) {}
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload() {
    if (!stream_->closed() && !stream_->Abort().ok()) {
      // The server could not be told, so the stream must live on.
      static_cast<void>(new std::shared_ptr(stream_));
    }
  }

  arrow::io::OutputStream& stream() const { return *stream_; }

 private:
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

// An object appears whole when its upload is completed, and not at all before.
class ObjectOutput final : public OutputFile {
 public:
  explicit ObjectOutput(Location location)
      : location_(std::move(location)),
        upload_(location_.call("create",
                               [store = location_.store(), name = location_.name()]()
                                   -> arrow::Result<std::shared_ptr<Upload>> {
                                 ARROW_ASSIGN_OR_RAISE(auto stream, store->OpenOutputStream(name));
                                 return std::make_shared<Upload>(std::move(stream));
                               })) {}

  const std::string& path() const override { return location_.path(); }

  void append(std::string_view bytes) override {
    constexpr size_t least_handed_over = 1 << 20;
    pending_ += bytes;
    if (pending_.size() >= least_handed_over) {
      hand_over();
    }
  }

  void commit() override {
    hand_over();
    location_.await("write", Request([upload = upload_] { return upload->stream().Close(); }));
  }

 private:
  void hand_over() {
    unsent_ += pending_.size();
    const bool waits = unsent_ >= most_unsent_bytes;
    unsent_ = waits ? 0 : unsent_;
    const auto bytes = arrow::Buffer::FromString(std::exchange(pending_, {}));
    location_.await("write", Request([upload = upload_, bytes, waits] {
                      ARROW_RETURN_NOT_OK(upload->stream().Write(bytes));
                      return waits ? upload->stream().Flush() : arrow::Status::OK();
                    }));
  }

  Location location_;
  std::shared_ptr<Upload> upload_;
  std::string pending_;
  size_t unsent_ = 0;
};

}  // namespace

std::unique_ptr<OutputFile> create_object(const std::string& path, const QueryContext& context) {
  return std::make_unique<ObjectOutput>(Location(path, context));
}

void remove_object(const std::string& path, const QueryContext& context) {
  const Location location(path, context);
  location.await("remove", Request([store = location.store(), name = location.name()] {
                   return store->DeleteFile(name);
                 }));
}

bool is_object(const std::string& path, const QueryContext& context) {
  const Location location(path, context);
  const auto describe = [store = location.store(), name = location.name()] {
    return store->GetFileInfo(name);
  };
  return location.call("open", describe).IsFile();
}

std::vector<std::string> list_objects(const std::string& folder, const QueryContext& context) {
  const Location location(folder, context);
  arrow::fs::FileSelector selector;
  selector.base_dir = location.name();
  selector.base_dir.pop_back();
  selector.recursive = true;
  selector.allow_not_found = true;
  std::vector<std::string> keys;
  for (const arrow::fs::FileInfo& entry : location.call(
           "list", [store = location.store(), selector] { return store->GetFileInfo(selector); })) {
    if (entry.IsFile()) {
      keys.push_back(entry.path().substr(selector.base_dir.size() + 1));
    }
  }
  return keys;
}

}  // namespace trawl::s3
