#include "exec/spill/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "exec/spill/row_block.h"

namespace trawl {
namespace {

// Repeats pread or pwrite until all is done. Returns 0 or an errno.
template <class Transfer, class Byte>
int transfer_all(const Transfer& transfer, int descriptor, std::span<Byte> bytes, uint64_t offset) {
  while (!bytes.empty()) {
    const ssize_t done =
        transfer(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done > 0) {
      bytes = bytes.subspan(done);
      offset += done;
    } else if (done == 0 || errno != EINTR) {
      return done == 0 ? EIO : errno;
    }
  }
  return 0;
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

void SpillFile::open(const Batch& first) {
  descriptor_ = ::open(directory_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor_ < 0 && errno == EOPNOTSUPP) {
    std::string path = directory_ + "/trawl-spill-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ >= 0) {
      unlink(path.c_str());
    }
  }
  if (descriptor_ < 0) {
    fail("make", errno);
  }
  std::ranges::transform(first.columns, std::back_inserter(types_), &Vector::type);
}

void SpillFile::fail(std::string_view action, int cause) const {
  const bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw error(is_full ? sqlstate::disk_full : sqlstate::io_error,
              "cannot {} a spill file in \"{}\": {}", action, directory_,
              std::generic_category().message(cause))
      .with_hint("Set temp_directory to a folder with room, or raise memory_limit.");
}

std::vector<SpillFile::Block> SpillFile::write(const Batch& rows, Rows cuts) {
  std::call_once(opened_, [&] { open(rows); });
  constexpr size_t bytes_per_write = 256 << 10;
  std::vector<Block> blocks;
  while (blocks.size() + 1 < cuts.size()) {
    const size_t first_block = blocks.size();
    Array<std::byte> bytes;
    for (size_t i = first_block; i + 1 < cuts.size() && bytes.size() < bytes_per_write; ++i) {
      const size_t start = bytes.size();
      if (const size_t count = cuts[i + 1] - cuts[i]; count > 0) {
        append_block(rows, cuts[i], count, bytes);
      }
      blocks.push_back({start, bytes.size() - start});
    }
    const uint64_t offset = size_.fetch_add(bytes.size());
    if (const int cause =
            transfer_all(pwrite, descriptor_, std::span(std::as_const(bytes)), offset)) {
      fail("write", cause);
    }
    for (Block& block : std::span(blocks).subspan(first_block)) {
      block.offset += offset;
    }
  }
  return blocks;
}

SpillFile::Block SpillFile::write(const Batch& rows) {
  return write(rows, std::array{Row{0}, static_cast<Row>(rows.size)}).front();
}

Batch SpillFile::read(Block block, std::span<const Type> types, const AccountPtr& account) const {
  Buffer bytes(block.size, account);
  if (const int cause =
          transfer_all(pread, descriptor_, std::span(bytes.data(), block.size), block.offset)) {
    fail("read", cause);
  }
  return read_block(std::move(bytes), types, account);
}

}  // namespace trawl
