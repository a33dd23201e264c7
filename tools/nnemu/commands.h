#pragma once

#include <span>
#include <string_view>

// tools/nnemu is the `nnemu` program. Each of its commands parses its options, calls the emulator and writes
// the results.
//
// To add a command, define its Subcommand in a file in commands/, declare it here, and list it in
// commands.cpp.
namespace nnemu::cli {

class CommandLine;

inline constexpr int kExitPassed = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitInternalError = 70;

struct Subcommand {
  std::string_view name;
  std::string_view usage;    // The part of the usage line that follows the name.
  std::string_view summary;  // One line, without a full stop.
  std::string_view details;  // The body of the command's --help text. It ends with a line break.
  int (*run)(CommandLine&) = nullptr;
};

extern const Subcommand kRunCommand;
extern const Subcommand kExplainCommand;
extern const Subcommand kCompareCommand;
extern const Subcommand kTuneCommand;
extern const Subcommand kExecCommand;
extern const Subcommand kExploreCommand;
extern const Subcommand kCoverageCommand;
extern const Subcommand kCalibrateCommand;
extern const Subcommand kListCommand;
extern const Subcommand kSchemaCommand;

// Returns the commands in the order in which --help shows them.
std::span<const Subcommand* const> subcommands();

}  // namespace nnemu::cli
