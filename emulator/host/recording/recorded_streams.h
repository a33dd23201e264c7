#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "emulator/simulation/events.h"

namespace nnemu {

// The executions of one of a program's compilations that had the same settings and input shapes.
struct RecordedStream {
  std::string name;
  ClientIndex client{};
  // These three are as in ExecutionCaptured.
  std::string model_file;
  std::string model_keys;
  std::string stream_keys;
  std::vector<std::string> samples;

  Time start;                   // Compiling from this time on ends when the first execution arrived.
  std::vector<Time> arrivals;   // There are none if nnemu could not see the executions.
  bool is_back_to_back = true;  // True if each execution arrived as the one before it ended.
  bool overlaps = false;        // True if an execution arrived while another was in progress.
};

// Folds the events of a captured program into streams.
class RecordedStreams final : public EventReader {
 public:
  void subscribe(EventSource& events) override;

  // They are in the order of their first executions.
  const std::vector<RecordedStream>& streams() const { return streams_; }
  // Returns why some of the program's work could not be captured, or nothing if it all was.
  const std::string& problem() const { return problem_; }

 private:
  struct Arrival {
    Time time;
    bool follows_previous = false;
    bool overlaps = false;
  };
  struct Client {
    std::string name;
    Time compiled;
    Duration compile_time{};
    std::size_t stream_count = 0;
    std::optional<std::size_t> latest_stream;
    std::uint64_t in_flight = 0;
    Time last_ended;
    std::map<std::uint64_t, Arrival> uncaptured;  // The key is the execution's number.
  };

  void client_started(const ClientStarted& event) { clients_[event.client].name = event.name; }
  void compilation_ended(const CompilationEnded& event);
  void execution_began(const ExecutionBegan& event);
  void execution_captured(const ExecutionCaptured& event);
  void execution_ended(const ExecutionEnded& event);
  std::size_t stream_for(const ExecutionCaptured& event, Client& client);

  std::map<ClientIndex, Client> clients_;
  std::vector<RecordedStream> streams_;
  // Gives a position in `streams_` for each client, with the keys of its model and of its stream.
  std::map<std::tuple<ClientIndex, std::string, std::string>, std::size_t> positions_;
  std::string problem_;
};

}  // namespace nnemu
