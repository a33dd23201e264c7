#include "emulator/scenario/fault_spec.h"

#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

bool can_be_malformed(Call call, Malformed kind) {
  using enum Call;
  const bool prepares = call == kPrepare || call == kPrepareFromCache;
  switch (kind) {
    case Malformed::kNullResult:
      return prepares || call == kAllocate || call == kExecute;
    case Malformed::kBadShapes:
      return call == kExecute;
    case Malformed::kBadTiming:
      return call == kExecute || call == kFence;
    case Malformed::kBadStatus:
      return true;
    case Malformed::kWrongLength:
      return call == kSupportedOperations;
    case Malformed::kZeroToken:
      return call == kAllocate;
    case Malformed::kBadProperties:
      return call == kConnect;
    case Malformed::kDoubleReply:
      return call != kConnect && call != kFence;
  }
  return false;
}

struct EffectText {
  std::string operator()(const Fail& fail) const { return fmt::format("fail: {}", name_of(fail.status)); }
  std::string operator()(const Hang&) const { return "hang: forever"; }
  std::string operator()(const Delay& delay) const { return "delay: " + to_yaml(delay.duration); }
  std::string operator()(Corrupt kind) const { return fmt::format("corrupt: {}", name_of(kind)); }
  std::string operator()(Malformed kind) const { return fmt::format("malformed: {}", name_of(kind)); }
  std::string operator()(const Crash& crash) const {
    FlowMapping fields;
    if (crash.restart) fields.add("restart", to_yaml(*crash.restart));
    if (crash.version) fields.add("version", yaml_string(*crash.version));
    return "crash: " + fields.text();
  }
};

void add_trigger(FlowMapping& fields, const Trigger& trigger) {
  fields.add_each("nth", trigger.nth, [](std::uint64_t nth) { return std::to_string(nth); });
  if (trigger.every) fields.add("every", std::to_string(*trigger.every));
  if (trigger.probability) fields.add("probability", fmt::format("{}", *trigger.probability));
  if (trigger.from) fields.add("from", to_yaml(trigger.from->time_since_epoch()));
  if (trigger.until) fields.add("until", to_yaml(trigger.until->time_since_epoch()));
  if (trigger.times) fields.add("times", std::to_string(*trigger.times));
  if (trigger.matching) fields.add("matching", to_yaml(*trigger.matching));
}

}  // namespace

Names<Corrupt> names_of(Corrupt) {
  using enum Corrupt;
  static constexpr Named<Corrupt> kNames[] = {{kNoise, "noise"},      {kNan, "nan"},
                                              {kZeros, "zeros"},      {kStale, "stale"},
                                              {kBitFlip, "bit_flip"}, {kSilentFailure, "silent_failure"}};
  return kNames;
}

Names<Malformed> names_of(Malformed) {
  using enum Malformed;
  static constexpr Named<Malformed> kNames[] = {
      {kNullResult, "null_result"},       {kBadShapes, "bad_shapes"},     {kBadTiming, "bad_timing"},
      {kBadStatus, "bad_status"},         {kWrongLength, "wrong_length"}, {kZeroToken, "zero_token"},
      {kBadProperties, "bad_properties"}, {kDoubleReply, "double_reply"},
  };
  return kNames;
}

bool can_happen(Call call, const Effect& effect) {
  if (const auto* kind = std::get_if<Malformed>(&effect)) return can_be_malformed(call, *kind);
  if (const auto* kind = std::get_if<Corrupt>(&effect)) {
    if (*kind == Corrupt::kSilentFailure) return call == Call::kFence;
    return call == Call::kExecute || call == Call::kFence || call == Call::kCopy;
  }
  // Connecting is instantaneous, so it cannot hang or be delayed.
  if (std::holds_alternative<Hang>(effect) || std::holds_alternative<Delay>(effect))
    return call != Call::kConnect;
  return true;
}

std::string to_string(const Effect& effect) { return std::visit(EffectText(), effect); }

std::string to_yaml(const FaultSpec& fault) {
  FlowMapping fields;
  if (!fault.name.empty()) fields.add("name", yaml_string(fault.name));
  fields.add("device", yaml_string(fault.device));
  fields.add("call", name_of(fault.call));
  add_trigger(fields, fault.trigger);
  fields.add(to_string(fault.effect));
  if (fault.target) fields.add("target", to_yaml(*fault.target));
  return fields.text();
}

}  // namespace nnemu
