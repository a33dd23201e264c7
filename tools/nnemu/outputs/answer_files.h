#pragma once

#include <functional>
#include <list>

#include "emulator/base/output_file.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// The files that a command writes once it has its result. Each is requested by an option.
class AnswerFiles {
 public:
  explicit AnswerFiles(CommandLine& line) : line_(line) {}

  // Declares the option for one file. Call this before parsing.
  void offer(const char* option, const char* help, std::function<void(std::ostream&)> write);
  // Call this before the work, so that an unwritable file is reported immediately. Throws InputError.
  void open();
  // Writes the files, and prints the summary unless one of them is standard output.
  void finish(std::string_view summary);

 private:
  struct Offer {
    const char* option = nullptr;
    std::function<void(std::ostream&)> write;
    std::optional<std::string> path;
    std::optional<OutputFile> file;
  };

  CommandLine& line_;
  std::list<Offer> offers_;
};

}  // namespace nnemu::cli
