#include "tools/nnemu/command_line.h"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <functional>
#include <limits>
#include <map>
#include <sstream>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

// Wraps an option's value in a node, so that it is read in the same way as a value in a scenario.
reader::Node as_scalar(const char* option, const std::string& text) {
  return {.kind = reader::Node::Kind::kScalar,
          .source = std::make_shared<const reader::Source>(reader::Source{"nnemu"}),
          .key = std::make_shared<const reader::Node>(reader::Node{.text = fmt::format("--{}", option)}),
          .text = text};
}

}  // namespace

struct CommandLine::State {
  struct Option {
    std::function<void(const std::string&)> take;
    bool repeats = false;
    bool given = false;
  };

  void add(const char* name, const char* value_name, const char* help, Option option) {
    if (value_name) {
      description.add_options()(name, po::value<std::string>()->value_name(value_name), help);
    } else {
      description.add_options()(name, help);
    }
    options[name] = std::move(option);
  }

  [[noreturn]] void show_help() const {
    std::ostringstream text;
    text << fmt::format("usage: nnemu {} {}\n\n{}.\n{}\n", command.name, command.usage, command.summary,
                        command.details)
         << description;
    print(text.str());
    throw HelpShown();
  }

  const Subcommand& command;
  std::vector<std::string> arguments;
  po::options_description description{"Options", kHelpWidth};
  std::map<std::string, Option> options;
  std::vector<std::string>* trailing = nullptr;
};

CommandLine::CommandLine(const Subcommand& command, std::vector<std::string> arguments)
    : state_(new State{command, std::move(arguments)}) {}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const char* name, const char* help, bool& value) {
  state_->add(name, nullptr, help, {[&value](const std::string&) { value = true; }, true});
}

void CommandLine::option(const char* name, const char* value_name, const char* help,
                         std::optional<std::string>& value) {
  state_->add(name, value_name, help, {[&value](const std::string& text) { value = text; }});
}

void CommandLine::option(const char* name, const char* value_name, const char* help,
                         std::vector<std::string>& values) {
  state_->add(name, value_name, help, {[&values](const std::string& text) { values.push_back(text); }, true});
}

void CommandLine::option(const char* name, const char* value_name, const char* help,
                         std::optional<std::uint64_t>& value) {
  const auto take = [name, &value](const std::string& text) {
    value = reader::read_integer(as_scalar(name, text), 0, std::numeric_limits<std::uint64_t>::max());
  };
  state_->add(name, value_name, help, {take});
}

void CommandLine::option(const char* name, const char* value_name, const char* help,
                         std::optional<Duration>& value) {
  const auto take = [name, &value](const std::string& text) {
    value = reader::PositiveDuration::read(as_scalar(name, text));
  };
  state_->add(name, value_name, help, {take});
}

void CommandLine::trailing(std::vector<std::string>& words) { state_->trailing = &words; }

std::vector<std::string> CommandLine::parse() {
  std::vector<std::string>& arguments = state_->arguments;
  if (const auto dashes = std::ranges::find(arguments, "--"); state_->trailing && dashes != arguments.end()) {
    state_->trailing->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  state_->description.add_options()("help,h", "Show this text");

  std::vector<po::option> parsed;
  try {
    // Abbreviations are not allowed, because adding an option later could make them ambiguous.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    parsed = po::command_line_parser(arguments).options(state_->description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names = {"--help"};
    for (const auto& [name, option] : state_->options) names.push_back("--" + name);
    fail("unknown option " + in_quotes(error.get_option_name()),
         suggest(error.get_option_name(), std::vector<std::string_view>(names.begin(), names.end())));
  } catch (const po::error& error) {
    fail(printable(error.what()));
  }
  if (std::ranges::count(parsed, "help", &po::option::string_key) > 0) state_->show_help();

  std::vector<std::string> operands;
  for (const po::option& given : parsed) {
    const std::string value = given.value.empty() ? "" : given.value[0];
    if (given.string_key.empty()) {
      if (value.empty()) fail("an argument is empty");
      operands.push_back(value);
      continue;
    }
    State::Option& option = state_->options.at(given.string_key);
    if (option.given && !option.repeats)
      fail(fmt::format("--{} is given twice", given.string_key), "Keep one of them.");
    if (!given.value.empty() && (value.empty() || value.starts_with("--")))
      fail(fmt::format("--{} needs a value", given.string_key));
    option.given = true;
    option.take(value);
  }
  return operands;
}

std::string CommandLine::parse_one(std::string_view noun) {
  const std::vector<std::string> operands = parse();
  if (operands.empty()) fail(fmt::format("no {} is given", noun));
  if (operands.size() > 1)
    fail(fmt::format("it takes one {}, but {} follows {}", noun, in_quotes(operands[1]),
                     in_quotes(operands[0])));
  return operands[0];
}

void CommandLine::parse_none() {
  if (const std::vector<std::string> operands = parse(); !operands.empty())
    fail(in_quotes(operands[0]) + " is not expected");
}

void CommandLine::fail(std::string problem, std::string remedy) const {
  const Subcommand& command = state_->command;
  if (remedy.empty())
    remedy = fmt::format("Write nnemu {0} {1}, or see nnemu {0} --help.", command.name, command.usage);
  throw InputError({fmt::format("nnemu {}", command.name)}, std::move(problem), std::move(remedy));
}

}  // namespace nnemu::cli
