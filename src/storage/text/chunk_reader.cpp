#include "storage/text/chunk_reader.h"

#include "storage/file_system.h"
#include "storage/text/byte_finder.h"

namespace trawl::text {
namespace {

// With its index, a chunk fits a core's cache.
constexpr size_t chunk_size = size_t{1} << 19U;
constexpr size_t head_size = size_t{1} << 17U;
constexpr size_t max_head_size = size_t{1} << 22U;
constexpr size_t least_head_lines = 8;

}  // namespace

ChunkReader::ChunkReader(const OpenedFile& file, const TextOptions& options,
                         const QueryContext& context)
    : file_(file),
      context_(context),
      stream_(reopen_file(file.identity, context), options.encoding),
      pending_(context.memory) {
  skip_lines(file.format->leading_lines());
}

void ChunkReader::skip_lines(uint64_t count) {
  for (bool has_more = true; has_more && line_ <= count;) {
    context_.cancellation->check();
    has_more = stream_.fill(pending_, pending_.size() + head_size);
    const std::string_view text(pending_.data(), pending_.size());
    size_t start = 0;
    while (line_ <= count && start < text.size()) {
      const size_t next = next_line(text, start);
      if (next == text.size() && has_more) {
        break;
      }
      start = next;
      ++line_;
    }
    std::copy(text.begin() + start, text.end(), pending_.data());
    pending_.resize(text.size() - start);
  }
}

ChunkPtr ChunkReader::next() {
  if (has_ended_) {
    return nullptr;
  }
  size_t end = 0;
  for (size_t size = chunk_size; end == 0 && !has_ended_; size *= 2) {
    context_.cancellation->check();
    if (size > file_.format->max_record_size()) {
      throw error_at_line(
          file_.identity.path, line_, sqlstate::limit_exceeded,
          fmt::format("a record is longer than {} MB, or has a quote that is never closed",
                      file_.format->max_record_size() >> 20U));
    }
    has_ended_ = !stream_.fill(pending_, size - Buffer::padding);
    end = has_ended_ ? pending_.size()
                     : file_.format->last_boundary(
                           {pending_.data(), pending_.size() - least_last_size}, is_first_);
  }
  if (!has_ended_ && pending_[end - 1] == '\r' && pending_[end] == '\n') {
    ++end;
  }

  auto chunk = std::make_shared<Chunk>();
  chunk->bytes = std::exchange(pending_, Array<char>(context_.memory));
  pending_.reserve(has_ended_ ? 0 : chunk_size - Buffer::padding);
  pending_.append(chunk->text().substr(end));
  chunk->bytes.resize(end);
  chunk->path = file_.identity.path;
  chunk->first_line = line_;
  chunk->is_first = std::exchange(is_first_, false);
  chunk->is_last = has_ended_;
  chunk->is_encoding_known = stream_.is_encoding_known();
  line_ += count_line_breaks(chunk->text());
  return chunk;
}

Chunk read_head(std::shared_ptr<const InputFile> file, const TextOptions& options) {
  Chunk head;
  head.path = file->identity().path;
  head.is_first = true;
  TextStream stream(std::move(file), options.encoding);
  head.is_encoding_known = stream.is_encoding_known();
  for (size_t size = head_size; !head.is_last && size <= max_head_size; size *= 2) {
    head.is_last = !stream.fill(head.bytes, size);
    if (!head.is_last && count_line_breaks(head.text()) >= least_head_lines) {
      head.bytes.resize(last_line(head.text()));
      break;
    }
  }
  head.decode();
  return head;
}

}  // namespace trawl::text
