// read_csv and read_json: the names of their files, and their options.

#pragma once

#include "base/file.h"
#include "engine/file_formats.h"

namespace trawl {

inline constexpr std::string_view csv_extensions[] = {".csv", ".csv.gz", ".csv.zst", ".csv.bz2",
                                                      ".tsv", ".tsv.gz", ".tsv.zst", ".tsv.bz2"};
inline constexpr std::string_view json_extensions[] = {
    ".json",      ".json.gz",   ".json.zst", ".json.bz2",  ".jsonl",      ".jsonl.gz",
    ".jsonl.zst", ".jsonl.bz2", ".ndjson",   ".ndjson.gz", ".ndjson.zst", ".ndjson.bz2"};

TableSourcePtr read_csv(FileList files, const NamedArguments& arguments,
                        const StatementContext& context);
TableSourcePtr read_json(FileList files, const NamedArguments& arguments,
                         const StatementContext& context);

// The function for a file that is text, by how it starts. Empty if it is not text.
std::string_view guess_text_function(std::shared_ptr<const InputFile> file);

}  // namespace trawl
