#pragma once

#include <algorithm>

#include "cpu_ref/threads.h"
#include "emulator/base/parallel.h"
#include "emulator/scenario/load.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Reads a scenario from a file, or from standard input if the argument is "-". Throws InputError.
ScenarioSource scenario_named(const std::string& argument);
// Throws InputError if the argument is "-", because only a scenario is read from standard input. `noun` names
// the input in the message.
void reject_standard_input(const std::string& argument, std::string_view noun);

// Splits a value of --device, which is one profile or a mix of several, as in "phone-gpu+edge-npu".
std::vector<std::string> profiles_in_mix(const std::string& mix);
// Returns the name that a device gets unless its profile sets one.
std::string device_name_for(const std::string& profile);

// Splits an option's value at its commas, unless it is the name of a file.
std::vector<std::string> split_list(const std::string& list);

// Declares and applies --seed, --set, --device and --phone, which all commands that take a scenario share.
class ScenarioOptions {
 public:
  explicit ScenarioOptions(CommandLine& line);

  // Call this after parsing. `argument` is a scenario, "-" for one on standard input, a model file or
  // builtin:NAME.
  ScenarioSource source(const std::string& argument) const { return source(argument, mixes_); }
  // Uses `mixes` instead of the values of --device.
  ScenarioSource source(const std::string& argument, const std::vector<std::string>& mixes) const;
  // Uses this one of phones().
  ScenarioSource source_on_phone(const std::string& argument, const std::string& phone) const;

  // Returns the scenario for a program that was given none: the default phone, or the one that --phone
  // and --device describe.
  ScenarioSource default_phone() const;

  // Returns the values of --device, each of which is one profile or several joined by '+'.
  const std::vector<std::string>& mixes() const { return mixes_; }
  // Returns the values of --phone, with lists split at their commas and `all` spelled out.
  std::vector<std::string> phones() const;
  bool any_given() const { return seed_ || !phones_.empty() || !assignments_.empty() || !mixes_.empty(); }
  static bool is_model(const std::string& argument);
  // Returns true for standard input and for other open descriptors. Such a scenario has no folder, so the
  // paths in it are relative to the current one.
  static bool is_unnamed(const std::string& argument);

 private:
  ScenarioSource without_overrides(const std::string& argument, const std::vector<std::string>& mixes) const;
  // Returns an empty string if there is no --phone.
  std::string only_phone() const;
  ScenarioSource with_overrides(ScenarioSource source, const std::string& phone) const;

  const CommandLine& line_;
  std::optional<std::uint64_t> seed_;
  std::vector<std::string> assignments_;
  std::vector<std::string> mixes_;
  std::vector<std::string> phones_;
};

// Declares --threads, for the commands that make many runs.
class ThreadsOption {
 public:
  explicit ThreadsOption(CommandLine& line) : line_(line) {
    line.option("threads", "N", "Use this many threads; the default is one for each core", threads_);
  }

  // Call this after parsing. A number that was given also limits the threads that compute one model.
  unsigned threads() const {
    if (threads_ == 0) line_.fail("--threads must be at least 1", "Leave it out to use every core.");
    const auto threads = static_cast<unsigned>(std::min(threads_.value_or(available_cores()), kMaxThreads));
    if (threads_) cpu::set_thread_limit(threads);
    return threads;
  }

 private:
  static constexpr std::uint64_t kMaxThreads = 1024;

  const CommandLine& line_;
  std::optional<std::uint64_t> threads_;
};

}  // namespace nnemu::cli
