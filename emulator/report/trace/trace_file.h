#pragma once

#include <ostream>

#include "emulator/report/json_writer.h"

namespace nnemu::trace {

// Writes the Trace Event format, with one event on each line. It knows nothing about what is traced.
//
// A viewer shows a group of tracks as a process, and a track as a thread. Slices on one track must nest.
// Events may come in any order of time, but if two slices begin together, the outer one must come first.
class TraceFile {
 public:
  using Group = std::uint64_t;
  struct Track {
    Group group = 0;
    std::uint64_t id = 0;
  };
  // Identifies the slice that begins on this track at this time.
  struct Anchor {
    Track track;
    Time time;
  };

  explicit TraceFile(std::ostream& out);

  // Lower ranks are shown first.
  Group add_group(std::string_view name, std::uint64_t rank);
  Track add_track(Group group, std::string_view name, std::uint64_t rank);

  // `write_details` receives a JsonWriter to which it can add fields.
  void slice(Track track, std::string_view category, std::string_view name, Time began, Time ended,
             auto&& write_details) {
    open_slice(track, category, name, began, ended);
    close_with(write_details);
  }
  void slice(Track track, std::string_view category, std::string_view name, Time began, Time ended);
  void instant(Track track, std::string_view category, std::string_view name, Time time,
               auto&& write_details) {
    open_on({track, time}, "i", category, name);
    json_.field("s", "t");
    close_with(write_details);
  }
  void counter(Group group, std::string_view name, std::string_view unit, Time time, std::uint64_t value);
  // Draws an arrow from one slice to another.
  void flow(std::string_view name, const Anchor& from, const Anchor& to);

  void finish(std::string_view scenario, std::uint64_t seed);

 private:
  // `type` is the format's code for the event: M for metadata, X for a slice, i for an instant, C for a
  // counter, and s and f for the start and finish of a flow.
  void open_event(Track track, std::string_view type, std::string_view name);
  void open_on(const Anchor& anchor, std::string_view type, std::string_view category, std::string_view name);
  void open_slice(Track track, std::string_view category, std::string_view name, Time began, Time ended);
  void close_with(auto&& write_details) {
    json_.key("args").object([&] { write_details(json_); });
    close_event();
  }
  void close_event();
  // Writes the name and rank of a group or a track. `what` is "process" for a group, and "thread" for a
  // track.
  void describe(Track track, const std::string& what, std::string_view name, std::uint64_t rank);

  std::ostream& out_;
  JsonWriter json_;
  // Groups and tracks share one sequence, because viewers expect no process and thread to have the same
  // number.
  std::uint64_t last_id_ = 0;
  std::uint64_t last_flow_ = 0;
};

}  // namespace nnemu::trace
