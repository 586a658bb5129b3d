// A segment, in format version 1. Numbers are little-endian u64, and a text is its length and its
// bytes.
//
//   preamble  64 bytes: "TRAWLSEG", the version, zeros
//   body      the kind's own
//   header    the signature's five texts; the number of ranges; for each the file's path, size and
//             version, then the first position and the count
//   trailer   64 bytes: the body's size, zeros, and last the XXH3 of all bytes before it
//
// Every later version keeps the first sixteen bytes and the checksum as they are.

#include "index/segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/error.h"

namespace trawl::indexing {
namespace {

constexpr std::string_view magic = "TRAWLSEG";
constexpr uint64_t format_version = 1;
constexpr size_t edge_size = 64;
constexpr size_t number_size = sizeof(uint64_t);

void put(std::string& bytes, uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), number_size);
}

void put(std::string& bytes, std::string_view text) {
  put(bytes, text.size());
  bytes += text;
}

Error damaged(std::string_view how) {
  return error(sqlstate::data_corrupted, "it is damaged: {}", how);
}

class FieldReader {
 public:
  explicit FieldReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) {
      throw damaged("its header ends early");
    }
    const std::string_view taken(reinterpret_cast<const char*>(rest_.data()), size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  uint64_t number() {
    uint64_t value = 0;
    std::memcpy(&value, take(number_size).data(), number_size);
    return value;
  }

  std::string text() { return std::string(take(number())); }

 private:
  std::span<const std::byte> rest_;
};

std::string encode_header(const SegmentHeader& header) {
  std::string bytes;
  const auto& [kind, kind_version, options, column_key, column_type] = header.signature;
  for (const std::string* text : {&kind, &kind_version, &options, &column_key, &column_type}) {
    put(bytes, *text);
  }
  put(bytes, header.ranges.size());
  for (const FileRange& range : header.ranges) {
    put(bytes, range.file.path);
    put(bytes, range.file.size);
    put(bytes, range.file.version);
    put(bytes, range.first);
    put(bytes, range.count);
  }
  return bytes;
}

SegmentHeader decode_header(std::span<const std::byte> bytes) {
  FieldReader reader(bytes);
  SegmentHeader header{{reader.text(), reader.text(), reader.text(), reader.text(), reader.text()}};
  uint64_t entries = 0;
  for (uint64_t left = reader.number(); left > 0; --left) {
    FileIdentity file{reader.text(), reader.number(), reader.text()};
    const uint64_t first = reader.number();
    const uint64_t count = reader.number();
    if (first > INT64_MAX / 2 || count > max_entries - entries) {
      throw damaged("it lists too many rows");
    }
    entries += count;
    header.ranges.push_back(
        {std::move(file), static_cast<int64_t>(first), static_cast<int64_t>(count)});
  }
  return header;
}

void check_frame(std::span<const std::byte> bytes) {
  FieldReader preamble(bytes);
  if (bytes.size() < 2 * edge_size || preamble.take(magic.size()) != magic) {
    throw damaged("it does not begin as a segment does");
  }
  if (FieldReader(bytes.last(number_size)).number() !=
      XXH3_64bits(bytes.data(), bytes.size() - number_size)) {
    throw damaged("its checksum is wrong");
  }
  if (const uint64_t version = preamble.number(); version != format_version) {
    throw error(sqlstate::feature_not_supported, "it has the later format version {}", version);
  }
}

// Every statement asks, so these are bytes and not digits.
std::string version_of(const struct stat& status) {
  const int64_t parts[] = {static_cast<int64_t>(status.st_ino), status.st_size,
                           status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  return {reinterpret_cast<const char*>(parts), sizeof(parts)};
}

Error unreadable(int cause) {
  return error(cause == ENOENT ? sqlstate::undefined_file : sqlstate::io_error,
               "it cannot be read: {}", std::generic_category().message(cause));
}

}  // namespace

void write_segment(const SegmentHeader& header, SegmentBuilder& builder, const ByteSink& write) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  if (!hash) {
    throw std::bad_alloc();
  }
  XXH3_64bits_reset(hash.get());
  uint64_t size = 0;
  const ByteSink add = [&](std::span<const std::byte> bytes) {
    XXH3_64bits_update(hash.get(), bytes.data(), bytes.size());
    size += bytes.size();
    write(bytes);
  };
  std::string preamble(magic);
  put(preamble, format_version);
  preamble.resize(edge_size);
  add(std::as_bytes(std::span(preamble)));

  builder.finish(add);

  std::string rest = encode_header(header);
  put(rest, size - edge_size);
  rest.append(edge_size - (2 * number_size), '\0');
  add(std::as_bytes(std::span(rest)));
  const std::array checksum{XXH3_64bits_digest(hash.get())};
  write(std::as_bytes(std::span(checksum)));
}

SegmentHeader peek_header(const InputFile& segment) {
  const uint64_t size = segment.identity().size;
  if (size < 2 * edge_size) {
    throw damaged("it is too short");
  }
  std::vector<std::byte> bytes(edge_size);
  segment.read(size - edge_size, bytes);
  const uint64_t body_size = FieldReader(bytes).number();
  if (body_size > size - (2 * edge_size)) {
    throw damaged("its body is larger than itself");
  }
  bytes.resize(size - (2 * edge_size) - body_size);
  segment.read(edge_size + body_size, bytes);
  return decode_header(bytes);
}

Segment::Segment(std::shared_ptr<const void> owner, std::span<const std::byte> bytes,
                 const SegmentSignature& signature, const IndexKind& kind, const Type& type)
    : owner_(std::move(owner)), bytes_(bytes) {
  check_frame(bytes);
  const auto inside = bytes.subspan(edge_size, bytes.size() - (2 * edge_size));
  const uint64_t body_size = FieldReader(bytes.last(edge_size)).number();
  if (body_size > inside.size()) {
    throw damaged("its body is larger than itself");
  }
  header_ = decode_header(inside.subspan(body_size));
  if (header_.signature != signature) {
    throw error(sqlstate::feature_not_supported, "it was made for {}",
                header_.signature.kind_version != signature.kind_version
                    ? "another version of its format or analyzer"
                    : "another definition of the index or its column");
  }
  for (const FileRange& range : header_.ranges) {
    entry_count_ += static_cast<Entry>(range.count);
  }
  body_ = kind.open(inside.first(body_size), type);
  if (body_->entry_count() != entry_count_) {
    throw damaged("its header and its body have different numbers of rows");
  }
}

SegmentPtr Segment::map(const std::string& path, const SegmentSignature& signature,
                        const IndexKind& kind, const Type& type) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) {
    throw unreadable(errno);
  }
  struct stat status{};
  void* const start = fstat(file, &status) == 0 ? mmap(nullptr, std::max<off_t>(status.st_size, 1),
                                                       PROT_READ, MAP_SHARED, file, 0)
                                                : MAP_FAILED;
  const int cause = errno;
  close(file);
  if (start == MAP_FAILED) {
    throw unreadable(cause);
  }
  const auto size = static_cast<size_t>(status.st_size);
  // Searches jump about, and with small pages each jump would miss the TLB too.
  madvise(start, size, MADV_HUGEPAGE);
  std::shared_ptr<void> mapping(
      start, [size](void* mapped) { munmap(mapped, std::max<size_t>(size, 1)); });
  const std::shared_ptr<Segment> segment(new Segment(
      std::move(mapping), {static_cast<const std::byte*>(start), size}, signature, kind, type));
  segment->file_ = {path, static_cast<uint64_t>(status.st_size), version_of(status)};
  return segment;
}

SegmentPtr Segment::hold(Buffer bytes, const SegmentSignature& signature, const IndexKind& kind,
                         const Type& type) {
  const std::span<const std::byte> held(bytes.data(), bytes.size());
  return SegmentPtr(new Segment(std::move(bytes).share(), held, signature, kind, type));
}

bool Segment::is_intact() const {
  struct stat status{};
  return file_.path.empty() ||
         (stat(file_.path.c_str(), &status) == 0 && version_of(status) == file_.version);
}

}  // namespace trawl::indexing
