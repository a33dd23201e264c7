#pragma once

#include <algorithm>

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

// The small sections of a device.
namespace nnemu::reader {

inline constexpr Key<cpu::Numerics> kNumericsKeys[] = {
    key<&cpu::Numerics::storage, Choice<cpu::Precision>>(
        "float", "The precision in which float32 tensors are stored."),
    key<&cpu::Numerics::accumulation, Choice<cpu::Precision>>("accumulate", "The precision of partial sums."),
    key<&cpu::Numerics::only_if_relaxed, Flag>("only_if_relaxed",
                                               "Use float16 only for models that allow it."),
    key<&cpu::Numerics::keep_float32, ListOf<OperationName>>("keep_float32",
                                                             "Operations that always run in float32."),
    key<&cpu::Numerics::rounding, Choice<cpu::Rounding>>("rounding", "How quantised sums are scaled down."),
};

inline constexpr Key<Heat::Throttle> kThrottleKeys[] = {
    key<&Heat::Throttle::above, Share>("above", "The heat, from 0 to 1, at which this step begins.")
        .required(),
    key<&Heat::Throttle::slowdown, Number<1, 1000>>("slowdown", "How many times longer work then takes.")
        .required(),
};

struct ThrottleSteps : EntriesOf<Section<kThrottleKeys>> {
  static void read_into(const Node& node, std::vector<Heat::Throttle>& steps) {
    EntriesOf::read_into(node, steps);
    std::ranges::sort(steps, {}, &Heat::Throttle::above);
    if (std::ranges::adjacent_find(steps, {}, &Heat::Throttle::above) != steps.end()) {
      node.fail("two steps of 'throttle' begin at the same heat", "Give each its own 'above'.");
    }
  }
};

inline constexpr Key<Heat> kHeatKeys[] = {
    key<&Heat::time_constant, PositiveInterval>("time_constant", "How slowly heat follows the load.")
        .required(),
    key<&Heat::throttle, ThrottleSteps>("throttle", "The steps in which it slows down."),
};

inline constexpr Key<WeightMemory> kWeightMemoryKeys[] = {
    key<&WeightMemory::size, Size>("size", "How many bytes of weights fit.").required(),
    key<&WeightMemory::reload, Bandwidth>("reload", "How fast missing weights are loaded.").required(),
};

inline constexpr Key<Resources::Leak> kLeakKeys[] = {
    key<&Resources::Leak::memory, Size>("memory", "The memory that each such call loses."),
    key<&Resources::Leak::handles, Whole<0, 1'000'000>>("handles", "The handles that each such call loses."),
};

struct LeakingCall {
  static constexpr std::string_view kWords[] = {"prepare", "execute", "allocate"};
  static std::string_view read(const Node& node) { return kWords[read_choice(node, kWords)]; }
  static Form form() { return word_form(Form::Type::kChoice, {std::begin(kWords), std::end(kWords)}); }
};

inline constexpr Key<Resources> kResourcesKeys[] = {
    key<&Resources::memory, Size>("memory", "Its room for prepared models and buffers."),
    key<&Resources::handles, Whole<0>>("handles", "How many prepared models and buffers it can hold."),
    key<&Resources::leaks, MappingOf<LeakingCall, Section<kLeakKeys>>>(
        "leaks", "What each kind of call loses until the driver restarts."),
};

inline constexpr Key<Watchdog> kWatchdogKeys[] = {
    key<&Watchdog::after, PositiveInterval>("after", "How long a step may hold a slot.").required(),
    key<&Watchdog::reset, Interval>("reset", "How long the device is then unusable."),
};

inline constexpr Key<PowerDraw> kPowerKeys[] = {
    key<&PowerDraw::active, Wattage>("active", "The power while it works.").required(),
    key<&PowerDraw::idle, Wattage>("idle", "The power while it waits."),
};

}  // namespace nnemu::reader
