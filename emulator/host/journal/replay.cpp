#include "emulator/host/journal/replay.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <limits>
#include <system_error>
#include <thread>
#include <utility>
#include <variant>

#include "emulator/base/file_descriptor.h"
#include "emulator/base/input_error.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/output_file.h"
#include "emulator/host/journal/format.h"
#include "emulator/host/journal/index.h"
#include "emulator/host/session.h"

namespace nnemu {
namespace {

using journal::Decoder;
using journal::RecordKind;

// A process that the command started may outlive the command by this long.
constexpr Duration kTimeToEnd = std::chrono::seconds(2);

[[noreturn]] void throw_incomplete(
    std::string_view reason,
    std::string remedy =
        "Make sure that nothing changes or removes nnemu's folder in TMPDIR during the run.") {
  throw WriteError({"the command's journal"},
                   fmt::format("it is incomplete, so there is no verdict: {}", reason), std::move(remedy));
}

std::uint32_t count_journals(const std::filesystem::path& folder) {
  try {
    const journal::Index index(folder);
    if (const std::error_code error = index.failure()) {
      throw_incomplete(
          fmt::format("a process could not write in {}: {}", folder.string(), error.message()),
          "Set TMPDIR to a folder with free space, and check the program's limits with ulimit -a.");
    }
    return index.journal_count();
  } catch (const std::system_error&) {
    throw_incomplete(
        fmt::format("a process could not use the files in {}, or they were removed", folder.string()));
  }
}

// A process holds a lock on its journal for as long as it can write to it.
void wait_for_writer(const std::filesystem::path& file) {
  const FileDescriptor journal(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!journal.valid()) throw_incomplete(fmt::format("{} is missing", file.string()));
  const auto limit = std::chrono::steady_clock::now() + kTimeToEnd;
  while (::flock(journal.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > limit) {
      throw_incomplete("a process that uses NNAPI is still running after the command has ended",
                       "Make the command wait for the processes that it starts.");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

template <class Number>
Number take_number(std::string_view& rest) {
  Number number = 0;
  if (rest.size() < sizeof number) throw Decoder::Damaged();
  std::memcpy(&number, rest.data(), sizeof number);
  rest.remove_prefix(sizeof number);
  return number;
}

// A journal starts with the number of bytes in use, which counts that number's own bytes too. The rest of the
// file is only reserved space.
std::string_view records_of(std::string_view file) {
  const auto length = take_number<journal::Length>(file);
  if (length < sizeof length || length - sizeof length > file.size()) throw Decoder::Damaged();
  return file.substr(0, length - sizeof length);
}

std::string_view take_record(std::string_view& rest) {
  const auto length = take_number<std::uint32_t>(rest);
  if (length > rest.size()) throw Decoder::Damaged();
  const std::string_view record = rest.substr(0, length);
  rest.remove_prefix(length);
  return record;
}

void add_totals(DeviceTotals& sum, const DeviceTotals& more) {
  if (more.energy_joules) sum.energy_joules = sum.energy_joules.value_or(0) + *more.energy_joules;
  sum.peak_memory_bytes = std::max(sum.peak_memory_bytes, more.peak_memory_bytes);
  sum.peak_handles = std::max(sum.peak_handles, more.peak_handles);
  sum.leaked_memory_bytes += more.leaked_memory_bytes;
  sum.leaked_handles += more.leaked_handles;
  sum.live_objects += more.live_objects;
  sum.still_held = saturating_add(Time(sum.still_held), more.still_held).time_since_epoch();
}

// Sends the events of several processes as one run.
class JoinedRun {
 public:
  JoinedRun(const Scenario& scenario, const EventStream& events) : scenario_(scenario), events_(events) {
    ended_.devices.resize(scenario.device_count());
  }

  void add_process(const std::filesystem::path& file) {
    const MappedFile mapped(file, "journal", std::numeric_limits<std::size_t>::max());
    Decoder decoder(scenario_.device_count(), scenario_.faults.size(), unfinished_.size());
    decoder.latest = ended_.time;
    last_state_ = {};
    is_exiting_ = false;
    try {
      for (std::string_view rest = records_of(mapped.text()); !rest.empty();) {
        decoder.start_record(take_record(rest));
        play_record(decoder);
      }
    } catch (const Decoder::Damaged&) {
      throw_incomplete(fmt::format("{} is truncated or damaged", file.string()));
    }
    ended_.time = decoder.latest;
    for (const std::string& line : last_state_.hang) ended_.hang.push_back(in_this_process(line));
    for (LeakedObjects& leak : last_state_.leaks) {
      leak.process = static_cast<std::uint32_t>(clients_of_process_.size() + 1);
      ended_.leaks.push_back(std::move(leak));
    }
    for (std::size_t i = 0; i < std::min(ended_.devices.size(), last_state_.devices.size()); ++i)
      add_totals(ended_.devices[i], last_state_.devices[i]);
    clients_of_process_.push_back(std::move(decoder.clients));
  }

  void end() {
    for (const ClientIndex client : unfinished_.indices()) {
      if (unfinished_[client] > 0) ended_.stuck.push_back({client, unfinished_[client]});
    }
    events_.send(ended_);
  }

 private:
  void play_record(Decoder& decoder) {
    switch (decoder.read<RecordKind>()) {
      case RecordKind::kOpened:
        return open(decoder, decoder.read<journal::Opened>());
      case RecordKind::kEvent:
        return std::visit([this](const auto& event) { play(event); }, decoder.read<AnyEvent>());
    }
    throw Decoder::Damaged();
  }

  // Handles the first record of a journal. It shifts the process's times so that they follow those of the
  // process before, and gives the child of a fork the clients that it inherited.
  void open(Decoder& decoder, const journal::Opened& opened) const {
    if (opened.build != session_build()) {
      throw InputError(
          {"libneuralnetworks.so"},
          fmt::format("the program loaded {}, but this is {}", opened.build, session_build()),
          "Run the nnemu that came with that library, or stop the program from loading a copy of its own.");
    }
    decoder.time_shift = ended_.time.time_since_epoch() - opened.clock;
    if (!opened.parent) return;
    decoder.clients = clients_of_process_.at(*opened.parent);
    decoder.clients.resize(opened.inherited_clients);
  }

  // Events pass through unchanged, apart from those that have an overload below.
  void play(const auto& event) { events_.send(event); }

  void play(const ClientStarted& event) {
    unfinished_.add(0);
    const std::string name = in_this_process(event.name);
    events_.send(ClientStarted{event.client, name, event.time});
  }

  void play(const ExecutionBegan& event) {
    // Other threads keep calling while a process exits. Their last calls are interrupted, and not stuck.
    if (!is_exiting_) ++unfinished_of(event.origin);
    events_.send(event);
  }

  void play(const ExecutionEnded& event) {
    // An execution that was in flight at a fork ends in both processes.
    if (std::uint64_t& unfinished = unfinished_of(event.origin); unfinished > 0) --unfinished;
    events_.send(event);
  }

  void play(const HangChanged& event) { last_state_ = event.state; }

  void play(const RunEnded& event) {
    is_exiting_ = true;
    last_state_ = event;
  }

  std::uint64_t& unfinished_of(Origin origin) {
    return unfinished_.has(origin.client) ? unfinished_[origin.client] : throw Decoder::Damaged();
  }

  // Adds the number of the current process to a name or message, except in the first process.
  std::string in_this_process(std::string_view text) const {
    return clients_of_process_.empty()
               ? std::string(text)
               : fmt::format("{} in process {}", text, clients_of_process_.size() + 1);
  }

  const Scenario& scenario_;
  const EventStream& events_;
  // For each client, the number of executions that have begun and not ended.
  IndexedVector<ClientIndex, std::uint64_t> unfinished_;
  // For each process that has been replayed, this maps its own client numbers to those of the joined run.
  std::vector<std::vector<ClientIndex>> clients_of_process_;
  RunEnded last_state_;  // The current process last reported this state.
  bool is_exiting_ = false;
  // The last event of the joined run, to which each process adds its totals.
  RunEnded ended_;
};

}  // namespace

std::uint32_t replay_journals(const std::filesystem::path& folder, const Scenario& scenario,
                              const EventStream& events) {
  JoinedRun run(scenario, events);
  // A process may start another while we wait for it, so the index is read again after each.
  std::uint32_t count = 0;
  for (; count < count_journals(folder); ++count) {
    wait_for_writer(journal::file_of(folder, count));
    run.add_process(journal::file_of(folder, count));
  }
  run.end();
  return count;
}

}  // namespace nnemu
