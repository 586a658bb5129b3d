// Reads lines from the terminal with libedit: Emacs keys, ~/.editrc, and a history that is kept in
// $TRAWL_HISTORY or else ~/.trawl_history.

#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <string>

namespace trawl::shell {

class LineEditor {
 public:
  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // The line with its line break. Nothing at the end of input, or if a signal cut it short.
  std::optional<std::string> read_line(std::string prompt);
  // Adds an entry, which may span lines, to the history and its file.
  void remember(const std::string& entry);

 private:
  static char* current_prompt(EditLine* editor);

  std::unique_ptr<History, decltype(&history_end)> history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
  std::string history_path_;  // empty for none
  std::string prompt_;
};

}  // namespace trawl::shell
