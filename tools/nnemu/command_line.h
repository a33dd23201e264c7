#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/time.h"
#include "tools/nnemu/commands.h"

namespace nnemu::cli {

// The exception that ends a command after its --help text has been printed.
struct HelpShown {};

// Parses the arguments of one command. The command first declares its options, and then calls parse(). Each
// option is bound to a variable that must stay alive until then. Invalid arguments throw InputError.
class CommandLine {
 public:
  CommandLine(const Subcommand& command, std::vector<std::string> arguments);
  ~CommandLine();

  void flag(const char* name, const char* help, bool& value);
  void option(const char* name, const char* value_name, const char* help, std::optional<std::string>& value);
  void option(const char* name, const char* value_name, const char* help,
              std::optional<std::uint64_t>& value);
  void option(const char* name, const char* value_name, const char* help, std::optional<Duration>& value);
  // Declares an option that may be repeated.
  void option(const char* name, const char* value_name, const char* help, std::vector<std::string>& values);
  // Collects all arguments after "--", unchanged. Without this call, "--" only marks the end of the options.
  void trailing(std::vector<std::string>& words);

  // Returns the arguments that are not options.
  std::vector<std::string> parse();
  // Parses a command line with exactly one argument that is not an option, and returns that argument. `noun`
  // names it in messages, for example "scenario".
  std::string parse_one(std::string_view noun);
  void parse_none();

  [[noreturn]] void fail(std::string problem, std::string remedy = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu::cli
