#pragma once

#include <span>
#include <string_view>

// A command is a file in commands/ that defines its Subcommand, a line here, and a line in commands.cpp.
namespace nnemu::cli {

class CommandLine;

inline constexpr int kExitHeld = 0;
inline constexpr int kExitBroken = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitOurBug = 70;

struct Subcommand {
  std::string_view name;
  std::string_view usage;    // What follows the name.
  std::string_view summary;  // One line, with no full stop.
  std::string_view details;  // For its own --help, in whole lines.
  int (*run)(CommandLine&) = nullptr;
};

extern const Subcommand kRunCommand;
extern const Subcommand kExplainCommand;
extern const Subcommand kCompareCommand;
extern const Subcommand kExecCommand;
extern const Subcommand kExploreCommand;
extern const Subcommand kCalibrateCommand;
extern const Subcommand kListCommand;
extern const Subcommand kSchemaCommand;

// In the order that --help shows them.
std::span<const Subcommand* const> subcommands();

}  // namespace nnemu::cli
