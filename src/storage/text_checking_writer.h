// Keeps invalid text out of files. Text from files and from SQL is checked on its way in, but a
// caller's Arrow data is used in place and unread, so it may hold any bytes.

#pragma once

#include <memory>

#include "storage/table_writer.h"

namespace trawl {

// Passes rows on to `writer`, and throws invalid_encoding for TEXT, at any depth, that is not
// UTF-8.
std::unique_ptr<TableWriter> checking_text(std::unique_ptr<TableWriter> writer, Schema schema);

}  // namespace trawl
