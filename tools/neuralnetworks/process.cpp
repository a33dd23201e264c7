#include "tools/neuralnetworks/process.h"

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
#include "emulator/host/notice.h"
#include "emulator/report/json.h"
#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "nnemu_hook.h"

namespace nnemu::c_api {
namespace {

// Made absolute, since the program may change its directory.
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

// A launch script may set a scenario of its own, and would then escape the faults that `nnemu exec` reports
// on.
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

// The session of a process that no fixture is in charge of, with the outputs that its environment asks for.
class OwnSession {
 public:
  OwnSession() : scenario_(scenario_from_environment()), report_file_(path_setting(environment::kReport)) {
    WorldOptions options;
    if (report_file_) options.readers.push_back(&recorder_.emplace(scenario_, Recorder::Clients::kProgram));
    if (const auto folder = journal_folder()) {
      journal_ = JournalWriter::make(*folder);
      options.readers.push_back(journal_.get());
    }
    session_.emplace(scenario_, std::move(options));
    replace_earlier_report();
  }

  Session& session() { return *session_; }

  void forked() {
    session_->forked();
    if (journal_) journal_->forked(session_->world().loop().now());
  }

  void set_exit_status(int status) { exit_status_ = status & 0xff; }

  void end() {
    // A signal handler may call exit() in the middle of a call, when the world cannot be read.
    if (session_->shared_loop().is_locked_here()) return;
    session_->shared_loop().stop_background();
    const SharedLoop::Lock lock(session_->shared_loop());
    if (!session_->used()) return;
    session_->end_run();
    if (!recorder_) return;
    write_report(exit_status_ == 0
                     ? std::nullopt
                     : std::optional(fmt::format("the program exited with status {}", exit_status_)));
  }

 private:
  // If the program crashes it writes no report, and that of an earlier run would be taken for its own.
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
  std::optional<Session> session_;
};

std::mutex setting_up;
bool own_session_tried = false;
// Never destroyed: threads may use it while the process exits.
std::atomic<OwnSession*> own_session = nullptr;
std::atomic<Session*> installed_session = nullptr;

// A fork waits until no other thread is in the middle of a call.
std::optional<SharedLoop::Lock> own_lock;
std::optional<SharedLoop::Lock> installed_lock;

void before_fork() {
  setting_up.lock();
  if (OwnSession* own = own_session) own_lock.emplace(own->session().shared_loop());
  if (Session* installed = installed_session) installed_lock.emplace(installed->shared_loop());
}

void after_fork() {
  installed_lock.reset();
  own_lock.reset();
  setting_up.unlock();
}

void after_fork_in_child() {
  if (OwnSession* own = own_session) own->forked();
  if (Session* installed = installed_session) installed->forked();
  after_fork();
}

[[gnu::constructor]] void start_process() { pthread_atfork(before_fork, after_fork, after_fork_in_child); }

// This runs after the program's own static destructors, so what they free is not reported as leaked.
[[gnu::destructor]] void end_process() {
  try {
    if (OwnSession* own = own_session) own->end();
  } catch (const std::exception& error) {
    print_exception(error);
  }
}

void set_up_own_session() {
  const std::lock_guard lock(setting_up);
  if (std::exchange(own_session_tried, true)) return;
  try {
    own_session = new OwnSession();
    ::on_exit([](int status, void*) { own_session.load()->set_exit_status(status); }, nullptr);
  } catch (const std::exception& error) {
    print_exception(error);
    // The program's calls will fail for a reason that no journal holds.
    if (const auto folder = journal_folder()) journal::Index::remove(*folder);
  }
}

}  // namespace

Result<Session*> current_session() {
  if (Session* installed = installed_session) return installed;
  if (own_session == nullptr) set_up_own_session();
  if (OwnSession* own = own_session) return &own->session();
  return op_failed("the scenario could not be loaded");
}

}  // namespace nnemu::c_api

bool nnemu_use_session(const char* build, void* session) {
  using namespace nnemu;
  try {
    if (build == nullptr || std::string_view(build) != session_build()) {
      print_notice(fmt::format("the test was built with {}, but libneuralnetworks.so is {}",
                               build == nullptr ? "nothing" : build, session_build()));
      return false;
    }
    const std::lock_guard lock(c_api::setting_up);
    c_api::installed_session = static_cast<Session*>(session);
    return true;
  } catch (const std::exception& error) {
    print_exception(error);
    return false;
  }
}

// The linker sends the library's registrations of static destructors here, so its tables outlive every call:
// those from the program's own destructors, and those from threads that are still running at exit.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
