#include "emulator/scenario/sections/fault.h"

#include "emulator/base/text.h"
#include "emulator/scenario/sections/pattern.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"
#include "runtime/device/properties.h"

namespace nnemu::reader {
namespace {

struct FaultDraft : Trigger {
  std::string name;
  const Node* device = nullptr;
  Call call = Call::kExecute;
  Effect effect;
  std::optional<OperationPattern> target;
  const Node* effect_node = nullptr;
};

template <class T, class Syntax>
void read_effect(const Node& node, FaultDraft& draft) {
  if (draft.effect_node) {
    node.fail(fmt::format("a fault has one effect, but this has {} and {}", draft.effect_node->subject(),
                          node.subject()),
              "Write a separate fault for each effect.");
  }
  draft.effect_node = &node;
  read_value<Syntax>(node, draft.effect.emplace<T>());
}

template <class T, class Syntax>
constexpr auto effect_key(std::string_view name, std::string_view description) {
  return key<read_effect<T, Syntax>, Syntax>(name, description);
}

struct FailSyntax {
  static Fail read(const Node& node) {
    if (find_by_name<DriverStatus>(node.text) == DriverStatus::kNone)
      node.fail("NONE means success", "Use a failure, such as GENERAL_FAILURE.");
    const std::vector<std::string_view> failures = words();
    return {*find_by_name<DriverStatus>(failures[read_choice(node, failures)])};
  }
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, words()); }
  static std::vector<std::string_view> words() {
    std::vector<std::string_view> words = Choice<DriverStatus>::words();
    std::erase(words, name_of(DriverStatus::kNone));
    return words;
  }
};

struct HangSyntax {
  static Hang read(const Node& node) {
    if (equal_ignoring_case(node.text, "forever")) return {};
    node.fail_expecting("forever", "For a call that returns late, use 'delay'.");
  }
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, {"forever"}); }
};

struct DelaySyntax : VaryingDuration {
  static void read_into(const Node& node, Delay& delay) { VaryingDuration::read_into(node, delay.duration); }
};

constexpr Key<Crash> kCrashKeys[] = {
    key<&Crash::restart, DurationSyntax>("restart",
                                         "The time until the driver restarts. By default it never does."),
    key<&Crash::version, Name>("version",
                               "The driver restarts with this version, as it would after an update."),
};

constexpr Key<FaultDraft> kFaultKeys[] = {
    key<&FaultDraft::name, Name>("name", "A name for reports and --set."),
    key<&FaultDraft::device, Deferred<Name>>("device", "The device that the fault affects."),
    key<&FaultDraft::call, Choice<Call>>("call", "The kind of driver call that the fault affects."),
    key<&Trigger::nth, ListOf<Integer<1>>>(
        "nth", "Fires only on these calls, counted from 1 for each device and kind of call."),
    key<&Trigger::every, Integer<1>>("every", "Fires only on calls whose number is a multiple of this."),
    key<&Trigger::probability, Fraction>("probability", "The probability that the fault fires on a call."),
    key<&Trigger::from, TimeSyntax>("from", "Fires only from this virtual time on."),
    key<&Trigger::until, TimeSyntax>("until", "Fires only before this virtual time."),
    key<&Trigger::times, Integer<0>>("times", "Fires at most this many times."),
    key<&Trigger::matching, PatternSection>("matching",
                                            "Fires only for steps that contain a matching operation."),
    key<&FaultDraft::target, PatternSection>(
        "target", "Makes 'corrupt' change the results of the matching operators, not the step's outputs."),
    // The effects must come last, because check_effect() lists the end of this table.
    effect_key<Fail, FailSyntax>("fail", "The call returns this driver status."),
    effect_key<Crash, Section<kCrashKeys>>("crash",
                                           "The driver process dies, and loses its models, memory and work."),
    effect_key<Hang, HangSyntax>("hang", "The call never returns, and keeps its slot."),
    effect_key<Delay, DelaySyntax>("delay", "The call returns this much later."),
    effect_key<Corrupt, Choice<Corrupt>>("corrupt", "The call succeeds with wrong values."),
    effect_key<Malformed, Choice<Malformed>>("malformed",
                                             "The reply violates the driver protocol in this way."),
};

void check_effect(const Node& node, const FaultDraft& draft) {
  if (!draft.effect_node) {
    std::vector<std::string_view> effects;
    for (const auto& key : std::span(kFaultKeys).last(std::variant_size_v<Effect>))
      effects.push_back(key.info.name);
    node.fail("this fault has no effect", fmt::format("Add one of: {}.", listing(effects)));
  }
  if (can_happen(draft.call, draft.effect)) return;
  std::vector<std::string_view> calls;
  for (const auto& [call, name] : names_of(Call())) {
    if (can_happen(call, draft.effect)) calls.push_back(name);
  }
  draft.effect_node->fail(
      fmt::format("'{}' cannot happen to the call {}", to_string(draft.effect), name_of(draft.call)),
      fmt::format("Set 'call' to one of: {}.", listing(calls)));
}

void check_trigger(const Node& node, const FaultDraft& draft) {
  if (node.find("nth") && node.find("nth")->is_list() && draft.nth.empty()) {
    node.value_or_self("nth").fail("'nth' is an empty list",
                                   "List a call, or leave 'nth' out to mean every call.");
  }
  if (draft.from && draft.until && *draft.until <= *draft.from) {
    node.value_or_self("until").fail("'until' is not after 'from'",
                                     "Both are times since the run began; check their units.");
  }
  if (draft.matching && (draft.call == Call::kConnect || draft.call == Call::kWait)) {
    node.value_or_self("matching")
        .fail(fmt::format("the call {} has no operations to match", name_of(draft.call)),
              "Remove 'matching'.");
  }
}

void check_target(const Node& node, const FaultDraft& draft) {
  if (!draft.target) return;
  const Node& target = node.value_or_self("target");
  const auto* kind = std::get_if<Corrupt>(&draft.effect);
  if (kind == nullptr) {
    target.fail("only 'corrupt' can have a 'target'",
                "Use 'matching' for a fault on the steps that contain an operator.");
  }
  if (*kind == Corrupt::kStale || *kind == Corrupt::kSilentFailure || draft.call == Call::kCopy) {
    target.fail(fmt::format("'{}' on the call {} cannot affect a single operator", to_string(draft.effect),
                            name_of(draft.call)),
                "Use noise, nan, zeros or bit_flip on the call execute, or remove 'target'.");
  }
}

}  // namespace

FaultSpec FaultSection::read(const Node& node, const DeviceNames& devices) {
  FaultDraft draft;
  Section<kFaultKeys>::read_into(node, draft);
  const std::string* device = draft.device ? &devices.resolve(*draft.device) : devices.only_device();
  if (!device) node.fail("this fault names no device", "Add 'device', with a device's name or cpu.");
  if (*device == kCpuDeviceName && draft.call == Call::kConnect)
    node.value_or_self("call").fail("the CPU is part of the runtime, so it always connects",
                                    "Choose another call or device.");
  check_effect(node, draft);
  check_trigger(node, draft);
  check_target(node, draft);
  return {draft.name,   *device,      draft.call,  static_cast<const Trigger&>(draft),
          draft.effect, node.where(), draft.target};
}

ValueSchema FaultSection::schema() { return Section<kFaultKeys>::schema(); }

}  // namespace nnemu::reader
