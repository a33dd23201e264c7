#pragma once

#include <algorithm>

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

// The key tables of a device's small sections: numerics, heat, weight_memory, resources, watchdog and power.
namespace nnemu::reader {

inline constexpr Key<cpu::Numerics> kNumericsKeys[] = {
    key<&cpu::Numerics::storage, Choice<cpu::Precision>>(
        "float", "The precision in which float32 tensors are stored."),
    key<&cpu::Numerics::accumulation, Choice<cpu::Precision>>("accumulate", "The precision of partial sums."),
    key<&cpu::Numerics::only_if_relaxed, Flag>("only_if_relaxed",
                                               "Use float16 only for models that allow it."),
    key<&cpu::Numerics::keep_float32, ListOf<OperationName>>("keep_float32",
                                                             "Operations that always run in float32."),
    key<&cpu::Numerics::rounding, Choice<cpu::Rounding>>("rounding",
                                                         "The rounding method for requantising sums."),
};

inline constexpr Key<Heat::Throttle> kThrottleKeys[] = {
    key<&Heat::Throttle::above, Share>("above", "The heat, from 0 to 1, above which this slowdown applies.")
        .required(),
    key<&Heat::Throttle::slowdown, Number<1, 1000>>("slowdown", "The factor by which work takes longer.")
        .required(),
};

struct ThrottleSteps : EntriesOf<Section<kThrottleKeys>> {
  static void read_into(const Node& node, std::vector<Heat::Throttle>& steps) {
    EntriesOf::read_into(node, steps);
    std::ranges::sort(steps, {}, &Heat::Throttle::above);
    if (std::ranges::adjacent_find(steps, {}, &Heat::Throttle::above) != steps.end()) {
      node.fail("two steps of 'throttle' begin at the same heat", "Give each step a different 'above'.");
    }
  }
};

inline constexpr Key<Heat> kHeatKeys[] = {
    key<&Heat::time_constant, PositiveInterval>("time_constant",
                                                "The time constant with which heat follows the load.")
        .required(),
    key<&Heat::throttle, ThrottleSteps>("throttle", "The heat levels at which the device slows down."),
};

inline constexpr Key<WeightMemory> kWeightMemoryKeys[] = {
    key<&WeightMemory::size, Size>("size", "The capacity for weights.").required(),
    key<&WeightMemory::reload, Bandwidth>("reload",
                                          "The bandwidth for loading weights that are not on the chip.")
        .required(),
};

inline constexpr Key<Resources::Leak> kLeakKeys[] = {
    key<&Resources::Leak::memory, Size>("memory", "The memory that each call leaks."),
    key<&Resources::Leak::handles, Whole<0, 1'000'000>>("handles",
                                                        "The number of handles that each call leaks."),
};

struct LeakingCall {
  static constexpr std::string_view kWords[] = {"prepare", "execute", "allocate"};
  static std::string_view read(const Node& node) { return kWords[read_choice(node, kWords)]; }
  static Form form() { return word_form(Form::Type::kChoice, {std::begin(kWords), std::end(kWords)}); }
};

inline constexpr Key<Resources> kResourcesKeys[] = {
    key<&Resources::memory, Size>("memory", "The memory available for prepared models and buffers."),
    key<&Resources::handles, Whole<0>>("handles",
                                       "How many prepared models and buffers the driver can hold."),
    key<&Resources::leaks, MappingOf<LeakingCall, Section<kLeakKeys>>>(
        "leaks", "What each kind of call leaks. A driver restart frees it."),
};

inline constexpr Key<Watchdog> kWatchdogKeys[] = {
    key<&Watchdog::after, PositiveInterval>("after", "How long a step may hold a slot.").required(),
    key<&Watchdog::reset, Interval>("reset", "How long the device is unusable after the watchdog fires."),
};

inline constexpr Key<PowerDraw> kPowerKeys[] = {
    key<&PowerDraw::active, Wattage>("active", "The power draw while the device is working.").required(),
    key<&PowerDraw::idle, Wattage>("idle", "The power draw while the device is idle."),
};

}  // namespace nnemu::reader
