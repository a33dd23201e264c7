#pragma once

#include <cstddef>
#include <iterator>
#include <string_view>

#include "runtime/core/time.h"

// The phases that a step goes through on a device, and the parts into which reports group them. Code that
// handles all of them loops over the two tables here.
namespace nnemu {

// How long one step spent in each phase, in the order in which the phases pass. docs/timing.md describes them
// under "One step". A device runs one step at a time in each of its slots, and the step holds its slot from
// `compile` to `memory_wait`.
struct StepPhases {
  Duration dispatch{};
  Duration fence_wait{};
  Duration transfer_in{};
  Duration slot_wait{};
  Duration compile{};
  Duration wake_up{};
  Duration reload{};
  Duration compute{};
  Duration throttled{};
  Duration memory_wait{};
  Duration transfer_out{};

  // Returns the time for which the step held its slot.
  Duration held() const { return compile + wake_up + reload + compute + throttled + memory_wait; }
};

// Where the time of some steps went, as reports show it. It counts transfers in both directions together.
struct TimeSplit {
  Duration dispatch{};
  Duration transfer{};
  Duration fence_wait{};
  Duration slot_wait{};
  Duration compile{};
  Duration wake_up{};
  Duration reload{};
  Duration compute{};
  Duration throttled{};
  Duration memory_wait{};
};

struct TimePart {
  Duration TimeSplit::* length;
  const char* key;               // The part's name in JSON.
  const char* heading;           // The heading of its column in a table.
  std::string_view description;  // Its name in a sentence.
};

inline constexpr TimePart kTimeParts[] = {
    {&TimeSplit::dispatch, "dispatch", "dispatch", "dispatch"},
    {&TimeSplit::transfer, "transfer", "transfer", "transfer"},
    {&TimeSplit::fence_wait, "fence_wait", "fence wait", "waiting on fences"},
    {&TimeSplit::slot_wait, "slot_wait", "slot wait", "waiting for a slot"},
    {&TimeSplit::compile, "compile", "compile", "compiling on first use"},
    {&TimeSplit::wake_up, "wake_up", "wake-up", "waking up"},
    {&TimeSplit::reload, "reload", "reload", "reloading weights"},
    {&TimeSplit::compute, "compute", "compute", "compute"},
    {&TimeSplit::throttled, "throttled", "throttled", "throttling"},
    {&TimeSplit::memory_wait, "memory_wait", "memory wait", "sharing memory bandwidth"}};

// Returns the position of a part in kTimeParts.
consteval std::size_t time_part(Duration TimeSplit::* length) {
  std::size_t index = 0;
  while (kTimeParts[index].length != length) ++index;
  return index;
}

struct StepPhase {
  Duration StepPhases::* length;
  std::string_view name;
  std::size_t part;  // The position in kTimeParts of the part that it counts towards.
};

inline constexpr StepPhase kStepPhases[] = {
    {&StepPhases::dispatch, "dispatch", time_part(&TimeSplit::dispatch)},
    {&StepPhases::fence_wait, "fence_wait", time_part(&TimeSplit::fence_wait)},
    {&StepPhases::transfer_in, "transfer_in", time_part(&TimeSplit::transfer)},
    {&StepPhases::slot_wait, "slot_wait", time_part(&TimeSplit::slot_wait)},
    {&StepPhases::compile, "compile", time_part(&TimeSplit::compile)},
    {&StepPhases::wake_up, "wake_up", time_part(&TimeSplit::wake_up)},
    {&StepPhases::reload, "reload", time_part(&TimeSplit::reload)},
    {&StepPhases::compute, "compute", time_part(&TimeSplit::compute)},
    {&StepPhases::throttled, "throttled", time_part(&TimeSplit::throttled)},
    {&StepPhases::memory_wait, "memory_wait", time_part(&TimeSplit::memory_wait)},
    {&StepPhases::transfer_out, "transfer_out", time_part(&TimeSplit::transfer)}};

// The position in kStepPhases of the first phase during which the step holds its slot.
inline constexpr std::size_t kFirstPhaseInSlot = 4;

static_assert(kStepPhases[kFirstPhaseInSlot].length == &StepPhases::compile);
static_assert(sizeof(StepPhases) == std::size(kStepPhases) * sizeof(Duration));
static_assert(sizeof(TimeSplit) == std::size(kTimeParts) * sizeof(Duration));

inline Duration sum_of(const TimeSplit& time) {
  Time sum;
  for (const TimePart& part : kTimeParts) sum = saturating_add(sum, time.*part.length);
  return sum.time_since_epoch();
}

}  // namespace nnemu
