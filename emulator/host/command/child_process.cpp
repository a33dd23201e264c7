#include "emulator/host/command/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <future>
#include <system_error>

#include "emulator/base/input_error.h"

namespace nnemu {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!settings.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : settings) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A time limit needs a process group, so that all the command's processes can be killed. Other commands stay
// in our group, because a command in a group of its own cannot read the terminal.
bool has_own_group(const Command& command) { return command.time_limit.has_value(); }

pid_t spawn(const Command& command, std::vector<std::string> environment,
            const std::filesystem::path& capture_file) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (command.output == Command::Output::kCaptured) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, capture_file.c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
  }
  if (command.output != Command::Output::kShared)
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (has_own_group(command)) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> arguments = command.arguments;
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.at(0).c_str(), &files, &attributes,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  throw InputError(
      {arguments[0]}, "cannot run it: " + std::generic_category().message(error),
      "Give a program that is on PATH, or its path, such as ./app. For shell syntax, use sh -c '...'.");
}

// Forwards the signals that would end this process to the child, so that this process survives to write the
// report.
class SignalForwarding {
 public:
  explicit SignalForwarding(pid_t recipient) {
    recipient_ = recipient;
    struct sigaction forwarding{};
    forwarding.sa_sigaction = forward;
    forwarding.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &forwarding, &before_[i]);
  }
  SignalForwarding(const SignalForwarding&) = delete;
  SignalForwarding& operator=(const SignalForwarding&) = delete;
  ~SignalForwarding() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
  }

 private:
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

  static void forward(int signal, siginfo_t* info, void*) {
    // The terminal signals its whole foreground group, so a child in our group already has the signal.
    const bool terminal_sent_it_too = info->si_code == SI_KERNEL && recipient_ > 0;
    if (!terminal_sent_it_too) ::kill(recipient_, signal);
  }

  static inline std::atomic<pid_t> recipient_;  // A negative value names a process group.
  std::array<struct sigaction, kSignals.size()> before_{};
};

siginfo_t wait_for(pid_t child, int options) {
  siginfo_t ending{};
  while (::waitid(P_PID, child, &ending, WEXITED | options) != 0) {
    if (errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for the command");
  }
  return ending;
}

// Returns true if the child had to be killed. The child is left unreaped, so that its process id cannot be
// reused in the meantime.
bool enforce_time_limit(pid_t child, Duration limit) {
  const auto ended = std::async(std::launch::async, wait_for, child, WNOWAIT);
  if (ended.wait_for(limit) == std::future_status::ready) return false;
  ::kill(-child, SIGKILL);
  return true;
}

}  // namespace

std::string describe(const CommandEnding& ending, const Command& command) {
  if (ending.timed_out) return "was killed at its time limit of " + to_string(*command.time_limit);
  if (ending.signal == 0) return "exited with status " + std::to_string(ending.exit_status);
  const char* name = ::sigabbrev_np(ending.signal);
  return name != nullptr ? std::string("was ended by SIG") + name
                         : "was ended by signal " + std::to_string(ending.signal);
}

CommandEnding run_child_process(const Command& command, const std::map<std::string, std::string>& settings,
                                const std::filesystem::path& capture_file) {
  const pid_t child = spawn(command, environment_with(settings), capture_file);
  std::optional<SignalForwarding> forwarding;
  if (command.output != Command::Output::kCaptured)
    forwarding.emplace(has_own_group(command) ? -child : child);
  const bool timed_out = command.time_limit && enforce_time_limit(child, *command.time_limit);
  const siginfo_t ending = wait_for(child, 0);
  if (ending.si_code == CLD_EXITED) return {.exit_status = ending.si_status, .timed_out = timed_out};
  return {.exit_status = 128 + ending.si_status, .signal = ending.si_status, .timed_out = timed_out};
}

}  // namespace nnemu
