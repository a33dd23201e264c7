#pragma once

#include <ostream>

#include "emulator/report/trace/timeline.h"
#include "emulator/report/trace/trace_file.h"

namespace nnemu::trace {

// Writes a world's events as a trace that Perfetto opens, in memory that does not grow with the run.
// docs/reports.md lists its tracks.
class TraceWriter final : public TimelineReader {
 public:
  // Each stream has at most this many tracks for its activities, and each device for its calls.
  static constexpr std::size_t kMaxLanes = 32;

  // The scenario and the output stream must outlive the writer.
  TraceWriter(const Scenario& scenario, std::ostream& out);

  void subscribe(EventSource& events) override;

  // Completes the JSON. Call it after the run.
  void finish();

 private:
  using Track = TraceFile::Track;
  using Anchor = TraceFile::Anchor;

  // One of several tracks over which overlapping slices are spread, because the slices of one track must
  // nest.
  struct Lane {
    Track track;
    Time free_at;
  };
  // The tracks of a stream or a device. Each is added when it is first needed.
  struct Tracks {
    TraceFile::Group group = 0;
    std::optional<Track> marks;
    std::vector<Lane> lanes;
    std::vector<Track> slots;
    // The values that were last written to the `queue` and `heat` counters.
    std::optional<std::uint64_t> queue;
    std::optional<std::uint64_t> heat;
  };

  void client_started(const ClientStarted& event);
  void call_ended(const CallEnded& event);

  void add_step(const StepSpan& step, const std::optional<StepPosition>& previous) override;
  void add_activity(Activity&& activity) override;
  void add_mark(Mark&& mark) override;

  Anchor find_lane(Tracks& tracks, std::string_view name, Time began, Time ended);
  Anchor anchor_of(const StepPosition& step);
  void write_counters(const StepSpan& step);
  void write_steps_within(const Activity& activity, const Anchor& start);
  void write_phases(const StepSpan& step, Track track, Time from, Time to);
  void write_origin(JsonWriter& json, Origin origin) const;

  TraceFile file_;
  IndexedVector<ClientIndex, Tracks> streams_;
  IndexedVector<DeviceIndex, Tracks> devices_;
};

}  // namespace nnemu::trace
