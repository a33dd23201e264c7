#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/time.h"
#include "tools/nnemu/commands.h"

namespace nnemu::cli {

// Thrown once --help has been answered.
struct HelpShown {};

// The arguments of one command, which declares its options and then parses. Each option is bound to a
// variable that must last until then. A mistake throws InputError.
class CommandLine {
 public:
  CommandLine(const Subcommand& command, std::vector<std::string> arguments);
  ~CommandLine();

  void flag(const char* name, const char* help, bool& value);
  void option(const char* name, const char* value_name, const char* help, std::optional<std::string>& value);
  void option(const char* name, const char* value_name, const char* help,
              std::optional<std::uint64_t>& value);
  void option(const char* name, const char* value_name, const char* help, std::optional<Duration>& value);
  // It may be given many times.
  void option(const char* name, const char* value_name, const char* help, std::vector<std::string>& values);
  // All that follows "--", untouched. Without this, "--" only ends the options.
  void trailing(std::vector<std::string>& words);

  // Gives the arguments that are not options.
  std::vector<std::string> parse();
  // The same, for a command that takes exactly one, such as "scenario".
  std::string parse_one(std::string_view noun);
  void parse_none();

  [[noreturn]] void fail(std::string problem, std::string remedy = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu::cli
