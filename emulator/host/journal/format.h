#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>

#include "emulator/simulation/events.h"
#include "runtime/partition/plan.h"

// A journal holds the events of one process, so that another can report on it however it ends. The journals
// of one command are the files 0, 1, 2... of one folder, in the order their processes first used NNAPI.
//
// A record is a 32-bit length, then a RecordKind and an event, with integers as LEB128. The journal's own
// length comes before its records: see index.h. Both sides are the same build, so this is not a format to
// keep.
namespace nnemu::journal {

enum class RecordKind {
  kOpened,
  kClientStarted,
  kComputationBegan,
  kCallEnded,
  kCompilationEnded,
  kFellBack,
  kStepRan,
  kFaultFired,
  kDeviceIncident,
  kExecutionEnded,
  kValuesDeparted,
  kStanding,
  kRunEnded
};

// The first record. The child of a fork carries on with its parent's clients and clock.
struct Opened {
  std::string build;
  std::optional<std::uint32_t> parent;
  std::uint32_t inherited_clients = 0;
  Duration clock{};
};

// A model is written in full where it first appears, and by number afterwards if it has a shared owner.
enum class ModelTag : std::uint64_t { kNull, kForThisRecord, kNumbered, kFirstNumber };

// Reports read operations' parameters but never weights, which come back as zeros.
inline constexpr std::size_t kLongestConstantKept = 256;

inline std::filesystem::path file_of(const std::filesystem::path& folder, std::uint32_t number) {
  return folder / std::to_string(number);
}

// Hands every field of a struct to an Encoder or a Decoder. It stops compiling when the struct gains a field.
#define NNEMU_FIELDS(Type, ...)                             \
  template <class Codec, class Value>                       \
    requires std::same_as<std::remove_const_t<Value>, Type> \
  void visit_fields(Codec& codec, Value& whole) {           \
    auto& [__VA_ARGS__] = whole;                            \
    codec(__VA_ARGS__);                                     \
  }

NNEMU_FIELDS(Opened, build, parent, inherited_clients, clock)
NNEMU_FIELDS(Origin, client, execution)

NNEMU_FIELDS(ClientStarted, client, name, time)
NNEMU_FIELDS(CallEnded, device, call, status, reason, began, ended, origin)
NNEMU_FIELDS(DriverFailure, device, cause)
NNEMU_FIELDS(CompilationEnded, client, model, status, plan, fallback_cause, began, ended,
             replaced_failed_plan, failed_drivers)
NNEMU_FIELDS(FellBack, origin, step, device, cause, time)
NNEMU_FIELDS(StepRan, device, origin, model, slot, began, dispatch, fence_wait, transfer_in, slot_wait,
             compile, wake_up, reload, compute, throttled, transfer_out, waited_for, queue_length, heat,
             alters_values, no_values)
NNEMU_FIELDS(FaultFired, fault, device, origin, model, match, time)
NNEMU_FIELDS(DeviceIncident, kind, device, origin, detail, time)
NNEMU_FIELDS(ExecutionEnded, origin, outcome, status, arrived, ended, ran, fell_back, verified, no_reference,
             retries, new_inputs, error, after)
NNEMU_FIELDS(ValuesDeparted, origin, tensor, operation, device, detail, revises_outcome, error)
NNEMU_FIELDS(DeviceTotals, energy_joules, peak_memory_bytes, peak_handles, leaked_memory_bytes,
             leaked_handles, live_objects, still_held)
NNEMU_FIELDS(Unfinished, client, executions)
NNEMU_FIELDS(RunEnded, time, stuck, hang, leaks, devices)

NNEMU_FIELDS(Model, operands, operations, inputs, outputs, relaxed, extensions)
NNEMU_FIELDS(Operand, type, lifetime, in_memory, in_hardware_buffer, value, model, name)
NNEMU_FIELDS(OperandType, code, dimensions, scale, zero_point, channels, extension)
NNEMU_FIELDS(ChannelScales, dimension, scales)
NNEMU_FIELDS(ExtensionOperand, is_tensor, element_bytes, data)
NNEMU_FIELDS(Operation, code, inputs, outputs, number, level, name, callback)
NNEMU_FIELDS(ExtensionPrefix, name, prefix)

NNEMU_FIELDS(Plan, main, single_device, has_dynamic_temporaries, rereads_unknown_outputs, block_count,
             step_count)
NNEMU_FIELDS(Block, source, number, boundaries, stages)
NNEMU_FIELDS(Boundary, operand, read_by_stage)
NNEMU_FIELDS(Step, device, model, operations, inputs, outputs, prepared, cache, has_unknown_outputs, number)
NNEMU_FIELDS(Interpreted, operation, is_loop, inputs, outputs, blocks)

#undef NNEMU_FIELDS

template <class T>
concept Integer = std::integral<T> || std::is_enum_v<T>;

template <class T>
concept List = std::derived_from<T, std::vector<typename T::value_type>>;

}  // namespace nnemu::journal
