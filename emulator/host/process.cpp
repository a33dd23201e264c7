#include "emulator/host/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "emulator/base/output_file.h"
#include "emulator/host/environment.h"
#include "emulator/host/journal/index.h"
#include "emulator/host/journal/writer.h"
#include "emulator/host/program_host.h"
#include "emulator/report/json.h"
#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"

namespace nnemu::process {
namespace {

// Returns the path in an environment variable. It is made absolute, because the program may change its
// directory. "-" means standard output, and is left as it is.
std::optional<std::filesystem::path> path_setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return std::string_view(value) == "-" ? std::filesystem::path(value) : std::filesystem::absolute(value);
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

// Under `nnemu exec`, returns the folder for journals. The library is loaded through a link in that folder,
// which identifies it even if a launcher such as tox has dropped the variable.
std::optional<std::filesystem::path> journal_folder() {
  if (std::optional<std::filesystem::path> named = path_setting(environment::kJournal)) return named;
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(&journal_folder), &library) == 0) return std::nullopt;
  std::filesystem::path folder = std::filesystem::path(library.dli_fname).parent_path();
  return folder.is_absolute() && journal::Index::exists(folder) ? std::optional(std::move(folder))
                                                                : std::nullopt;
}

// Under `nnemu exec`, the scenario given to that command takes precedence. Otherwise a launch script that
// sets a scenario of its own would escape the faults that the report describes.
std::optional<std::filesystem::path> scenario_file() {
  std::optional<std::filesystem::path> named = path_setting(environment::kScenario);
  const std::optional<std::filesystem::path> journals = journal_folder();
  if (!journals) return named;
  std::filesystem::path given = *journals / environment::kJournalScenario;
  if (named && !is_same_file(*named, given))
    print_notice(fmt::format("{} is ignored: the command runs with the scenario given to nnemu",
                             environment::kScenario));
  return given;
}

Scenario scenario_from_environment() {
  const std::optional<std::filesystem::path> file = scenario_file();
  return load_scenario(file ? ScenarioSource::from_file(*file)
                            : ScenarioSource{environment::kDefaultScenario, "the default scenario"});
}

std::filesystem::path with_process_id(const std::filesystem::path& file) {
  std::string name = file.filename().string();
  if (const std::size_t at = name.find("%p"); at != std::string::npos)
    name.replace(at, 2, std::to_string(::getpid()));
  return file.parent_path() / name;
}

// This is the host that a process uses when no test has installed one. It writes the report and the journal
// that the environment variables ask for.
class ProcessHost {
 public:
  ProcessHost() : scenario_(scenario_from_environment()), report_file_(path_setting(environment::kReport)) {
    WorldOptions options;
    if (report_file_) options.readers.push_back(&recorder_.emplace(scenario_, Recorder::Clients::kProgram));
    const std::optional<std::filesystem::path> folder = journal_folder();
    if (folder) {
      journal_ = JournalWriter::make(*folder);
      options.readers.push_back(journal_.get());
    }
    host_.emplace(scenario_, std::move(options));
    if (folder && std::filesystem::is_symlink(*folder / environment::kJournalCapture))
      host_->start_capture(*folder / environment::kJournalCapture);
    replace_earlier_report();
  }

  ProgramHost& host() { return *host_; }

  void forked() {
    host_->forked();
    if (journal_) journal_->forked(host_->world().loop().now());
  }

  void set_exit_status(int status) { exit_status_ = status & 0xff; }

  void finish() {
    // A signal handler may call exit() in the middle of a call, when the World is not in a consistent state.
    if (host_->shared_loop().is_locked_here()) return;
    host_->shared_loop().stop_background();
    const SharedLoop::Lock lock(host_->shared_loop());
    if (!host_->used()) return;
    host_->end_run();
    if (!recorder_) return;
    write_report(exit_status_ == 0
                     ? std::nullopt
                     : std::optional(fmt::format("the program exited with status {}", exit_status_)));
  }

 private:
  // A program that crashes writes no report, and the report of an earlier run could then be mistaken for its
  // own.
  void replace_earlier_report() {
    std::error_code missing;
    if (!recorder_ || is_standard_output(*report_file_) ||
        !std::filesystem::is_regular_file(with_process_id(*report_file_), missing))
      return;
    try {
      write_report("the program has not reached its exit");
    } catch (const InputError&) {
      return;  // The same error is printed at exit.
    }
  }

  void write_report(std::optional<std::string> failure) {
    Report report = recorder_->report();
    report.passed &= !failure;
    report.command_failure = std::move(failure);
    OutputFile file(with_process_id(*report_file_));
    write_json(report, file.stream());
    file.commit();
  }

  int exit_status_ = 0;
  Scenario scenario_;
  std::optional<std::filesystem::path> report_file_;
  std::optional<Recorder> recorder_;
  std::unique_ptr<JournalWriter> journal_;
  std::optional<ProgramHost> host_;
};

std::mutex set_up_mutex;
bool own_host_tried = false;
// This is never destroyed, because other threads may use it while the process exits.
std::atomic<ProcessHost*> own_host = nullptr;
std::atomic<ProgramHost*> installed_host = nullptr;

// These locks are held across a fork, so that it waits until no other thread is in the middle of a call.
std::optional<SharedLoop::Lock> own_lock;
std::optional<SharedLoop::Lock> installed_lock;

void before_fork() {
  set_up_mutex.lock();
  if (ProcessHost* own = own_host) own_lock.emplace(own->host().shared_loop());
  if (ProgramHost* installed = installed_host) installed_lock.emplace(installed->shared_loop());
}

void after_fork() {
  installed_lock.reset();
  own_lock.reset();
  set_up_mutex.unlock();
}

void after_fork_in_child() {
  if (ProcessHost* own = own_host) own->forked();
  if (ProgramHost* installed = installed_host) installed->forked();
  after_fork();
}

void set_up_own_host() {
  const std::lock_guard lock(set_up_mutex);
  if (std::exchange(own_host_tried, true)) return;
  try {
    own_host = new ProcessHost();
    ::on_exit([](int status, void*) { own_host.load()->set_exit_status(status); }, nullptr);
  } catch (const std::exception& error) {
    print_exception(error);
    // The program's calls will fail for a reason that no journal records, so `nnemu exec` must give no
    // verdict.
    if (const auto folder = journal_folder()) journal::Index::remove(*folder);
  }
}

}  // namespace

Result<ProgramHost*> current_host() {
  if (ProgramHost* installed = installed_host) return installed;
  if (own_host == nullptr) set_up_own_host();
  if (ProcessHost* own = own_host) return &own->host();
  return op_failed("the scenario could not be loaded");
}

void install_host(ProgramHost* host) {
  const std::lock_guard lock(set_up_mutex);
  installed_host = host;
}

void register_fork_handlers() { pthread_atfork(before_fork, after_fork, after_fork_in_child); }

void finish() noexcept {
  try {
    if (ProcessHost* own = own_host) own->finish();
  } catch (const std::exception& error) {
    print_exception(error);
  }
}

}  // namespace nnemu::process

// In nnemu's shared libraries, the linker redirects the registration of static destructors to this function,
// which ignores them. Static tables therefore outlive every call, including calls from the program's own
// destructors and from threads that are still running at exit.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
