// slt FILE|FOLDER.. [--set name=value]..
//
// Runs sqllogictest files through the public API, and exits with 1 if any fails.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "slt_runner/check_record.h"
#include "slt_runner/test_file.h"
#include "trawl/database.h"

namespace trawl::slt {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() : path_((fs::temp_directory_path() / "trawl-slt-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::runtime_error("cannot create " + path_);
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

TestFile load(const fs::path& path, const std::string& scratch) {
  const std::ifstream input(path);
  if (!input) {
    throw std::runtime_error("cannot read the file");
  }
  std::string text = (std::ostringstream() << input.rdbuf()).str();
  replace_all(text, "${scratch}", scratch);
  replace_all(text, "${here}", fs::absolute(path).parent_path().string());
  return parse_test_file(text);
}

bool checks_a_plan(const Record& record) {
  const auto* rows = std::get_if<ExpectRows>(&record.expectation);
  return rows != nullptr && rows->comparison == Comparison::Contains;
}

// Returns the number of records that failed.
size_t run_variant(const fs::path& path, const Settings& settings) {
  const ScratchFolder scratch;
  Connection connection = Database({.settings = settings}).connect();
  size_t failures = 0;
  for (const Record& record : load(path, scratch.path()).records) {
    if (checks_a_plan(record) && !settings.empty()) {
      continue;
    }
    const std::optional<std::string> failure = check_record(connection, record);
    if (!failure) {
      continue;
    }
    std::string under;
    for (const auto& [name, value] : settings) {
      under += " " + name + "=" + value;
    }
    std::printf("FAIL %s:%zu%s\n%s\n%s\n\n", path.c_str(), record.line, under.c_str(),
                record.sql.c_str(), failure->c_str());
    ++failures;
    if (std::holds_alternative<ExpectSuccess>(record.expectation)) {
      break;  // later records depend on this one
    }
  }
  return failures;
}

enum class Verdict { Passed, Failed, Skipped };

Verdict run_file(const fs::path& path, const Settings& common) {
  try {
    TestFile file = load(path, "");
    for (const std::string& required : file.required_paths) {
      if (!fs::exists(required)) {
        std::printf("SKIP %s: %s is missing\n", path.c_str(), required.c_str());
        return Verdict::Skipped;
      }
    }
    file.variants.emplace(file.variants.begin());
    for (Settings& settings : file.variants) {
      settings.insert(settings.begin(), common.begin(), common.end());
      if (run_variant(path, settings) > 0) {
        return Verdict::Failed;
      }
    }
    return Verdict::Passed;
  } catch (const std::exception& error) {
    std::printf("FAIL %s: %s\n", path.c_str(), error.what());
    return Verdict::Failed;
  }
}

void add_files(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) {
    files.push_back(path);
    return;
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".slt") {
      files.push_back(entry.path());
    }
  }
}

int run(const std::vector<std::string>& arguments) {
  std::vector<fs::path> files;
  Settings settings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == "--set" && i + 1 < arguments.size()) {
      settings.push_back(parse_setting(arguments[++i]));
    } else {
      add_files(arguments[i], files);
    }
  }
  if (files.empty()) {
    throw std::runtime_error("no test files; usage: slt FILE|FOLDER.. [--set name=value]..");
  }
  std::ranges::sort(files);
  std::vector<Verdict> verdicts;
  for (const fs::path& file : files) {
    verdicts.push_back(run_file(file, settings));
    std::fflush(stdout);
  }
  const auto failed = std::ranges::count(verdicts, Verdict::Failed);
  std::printf("%td passed, %td failed, %td skipped\n",
              std::ranges::count(verdicts, Verdict::Passed), failed,
              std::ranges::count(verdicts, Verdict::Skipped));
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace trawl::slt

int main(int argc, char** argv) {
  try {
    return trawl::slt::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "slt: %s\n", error.what());
    return 2;
  }
}
