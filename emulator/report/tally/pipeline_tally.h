#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/report/tally/executions.h"
#include "emulator/report/tally/latency_tally.h"

namespace nnemu {

// Follows each frame of one pipeline through its stages. It finds the frame's critical path, which is the
// chain of stages that each held up the next, and adds up every stage's part in it.
class PipelineTally {
 public:
  // The pipeline's stages are the clients from `first_stage` on.
  PipelineTally(const StreamSpec& pipeline, ClientIndex first_stage);

  ClientIndex first_stage() const { return first_stage_; }
  std::size_t stage_count() const { return stages_.size(); }

  // Adds one run of a stage, with the record of its steps.
  void add_run(const ExecutionEnded& run, const ExecutionRecord& record);
  // Closes a frame, and adds the steps on its critical path to its record.
  void end_frame(const ExecutionEnded& frame, ExecutionRecord& record);

  // Fills in what the reports of the pipeline and of its stages say about each other.
  void write_to(StreamReport& pipeline, std::span<StreamReport> stages) const;
  // Moves the reports of the stages into that of the pipeline, where they have their short names.
  void nest(StreamReport& pipeline, std::span<StreamReport> stages) const;

 private:
  // All the runs of one stage on one frame.
  struct Visit {
    std::uint64_t runs = 0;
    Time ready;
    Time first_ended;
    Time ended;
    std::optional<std::size_t> waited_for;  // The stage that held this one up.
    StepTimes time;
    DurationSum hung;
    std::vector<ExecutionRecord::SlotWait> waits;
  };
  using Frames = std::map<std::uint64_t, std::vector<Visit>>;

  struct Stage {
    std::string name;
    bool decodes = false;
    StageShare share;
    DurationSum busy;
    DurationSum critical;
    std::uint64_t tokens = 0;
    LatencyTally first_tokens;
  };

  std::optional<std::size_t> stage_of(const std::optional<Origin>& run) const;
  void add_visits(const ExecutionEnded& frame, const std::vector<Visit>& visits);
  void add_critical_path(const ExecutionEnded& frame, const std::vector<Visit>& visits,
                         ExecutionRecord& record);

  ClientIndex first_stage_;
  std::vector<Stage> stages_;
  Frames frames_;                         // Holds the frames in flight, by number.
  std::vector<Frames::node_type> spare_;  // Entries are reused, so that a long run does not allocate.
};

}  // namespace nnemu
