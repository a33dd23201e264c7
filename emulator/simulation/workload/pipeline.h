#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/simulation/workload/stream.h"

namespace nnemu {

// A stream whose executions are frames. It gives each frame to its stages, and ends it when all of them have
// finished with it.
class Pipeline final : public Stream {
 public:
  using Stream::Stream;

  // Takes the stages in the order of the stream's `stages`, and links them as their `after` says.
  void set_stages(std::vector<Stream*> stages);

 private:
  Task<> launch() override;
  void exit() override;
  Task<> execute(Run& run) override;

  std::vector<Stream*> stages_;
  std::vector<Stream*> first_stages_;  // These follow no other stage.
  std::uint64_t frames_started_ = 0;
};

// A stage that holds a slot of the CPU for a given time, and runs no model.
class CpuStage final : public Stream {
 public:
  // `name` seeds the random durations.
  CpuStage(const Setup& setup, const std::string& name);

 private:
  Task<> launch() override { co_return Done(); }
  void exit() override {}
  Task<> execute(Run& run) override;

  VirtualDevice& cpu_;
  Random durations_;
};

}  // namespace nnemu
