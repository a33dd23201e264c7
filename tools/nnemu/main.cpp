#include <filesystem>
#include <new>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "emulator/report/text/table.h"
#include "runtime/core/format.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

constexpr std::string_view kIntroduction = R"(usage: nnemu COMMAND [ARGUMENT...]

nnemu runs neural networks on a real NNAPI-like runtime with virtual devices, in virtual time. It
shows where each operation runs, how long that takes, and what happens when a driver misbehaves.

)";

constexpr std::string_view kClosingWords = R"(
Examples
  nnemu run builtin:mobilenet_v2 --device edge-npu --set models.model.type=quant8_asymm
  nnemu run model.tflite --device edge-npu
  nnemu run scenario.yaml --json report.json

A scenario named - is read from standard input.
nnemu COMMAND --help describes a command, and nnemu --version prints the version.
Exit status: 0 if every expectation passed, 1 if one failed, 2 for invalid input.
)";

std::string overview(Channel channel) {
  TextTable table({{"Commands"}, {}});
  for (const Subcommand* command : subcommands())
    table.add({std::string(command->name), std::string(command->summary)});
  return fmt::format("{}{}{}", kIntroduction, table.render(style_for(channel)), kClosingWords);
}

const Subcommand& find_subcommand(const std::string& name) {
  std::vector<std::string_view> known;
  for (const Subcommand* command : subcommands()) {
    if (command->name == name) return *command;
    known.push_back(command->name);
  }
  if (name.starts_with('-'))
    throw InputError({"nnemu"}, in_quotes(name) + " is not a command",
                     "Put the command first and its options after it, or see nnemu --help.");
  const bool looks_like_file = name.find_first_of("./:") != std::string::npos;
  throw InputError({"nnemu"}, "there is no command " + in_quotes(name),
                   looks_like_file ? fmt::format("To run it, write nnemu run {}.", printable(name))
                                   : suggest(name, known));
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    print(overview(Channel::kError), Channel::kError);
    return kExitBadInput;
  }
  const bool wants_help = arguments[0] == "--help" || arguments[0] == "-h" || arguments[0] == "help";
  if (arguments[0] == "--version" || (wants_help && arguments.size() == 1)) {
    print(wants_help ? overview(Channel::kOutput) : "nnemu " NNEMU_VERSION "\n");
    return kExitPassed;
  }
  if (wants_help) arguments = {arguments[1], "--help"};
  const Subcommand& command = find_subcommand(arguments[0]);
  CommandLine line(command, {arguments.begin() + 1, arguments.end()});
  return command.run(line);
}

int report_failure(const InputError& error, int status) {
  const InputError escaped({printable(error.where().file), error.where().line}, printable(error.problem()),
                           printable(error.remedy()));
  print(fmt::format("{}\n", escaped.what()), Channel::kError);
  return status;
}

int guarded_main(int count, char** words) {
  try {
    return dispatch({words + 1, words + count});
  } catch (const HelpShown&) {
    return kExitPassed;
  } catch (const InputError& error) {
    return report_failure(error, kExitBadInput);
  } catch (const std::filesystem::filesystem_error& error) {
    return report_failure({{"nnemu"}, error.what(), "Check the path and its permissions."}, kExitBadInput);
  } catch (const std::bad_alloc&) {
    return report_failure(
        {{"nnemu"}, "out of memory", "Use smaller tensors, fewer executions in flight, or `values: never`."},
        kExitBadInput);
  } catch (const std::exception& error) {
    return report_failure({{"nnemu"},
                           fmt::format("internal error: {}", error.what()),
                           "This is a bug in nnemu. Please report it with the scenario."},
                          kExitInternalError);
  }
}

}  // namespace
}  // namespace nnemu::cli

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  nnemu::cli::end_cleanly_on_signals();
  return nnemu::cli::guarded_main(count, words);
}
