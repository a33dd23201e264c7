#include <android/NeuralNetworks.h>
#include <nnemu_hook.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "emulator/host/program_host.h"
#include "emulator/host/session.h"
#include "emulator/scenario/load.h"
#include "runtime/core/assert.h"
#include "tests/fuzz/targets/script.h"
#include "tests/fuzz/targets/small_run.h"
#include "tests/fuzz/targets/targets.h"

namespace nnemu::fuzz {
namespace {

// Devices of several ages that share the work, so that models are cut and sliced.
constexpr const char* kDevices = R"(
devices:
  - {name: old, feature_level: 2, performance: {default: {time: 0.1, power: 0.1}}}
  - {name: new, supports: {except: [{operation: IF}, {operation: WHILE}, {type: float16}]}}
)";
constexpr std::size_t kLargestBuffer = 64 << 10;
constexpr std::uint64_t kLoopTimeout = 50'000;

using Octets = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;
template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// Past its end, a script is all zeros.
class Fields {
 public:
  explicit Fields(std::string_view script) : rest_(script) {}

  bool ended() const { return rest_.empty(); }
  std::uint8_t byte() { return number<std::uint8_t>(); }

  template <class T>
  T number() {
    T value{};
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  template <class List>
  List list() {
    List entries(byte());
    for (auto& entry : entries) entry = byte();
    return entries;
  }

 private:
  std::string_view rest_;
};

Octets repeated(const Octets& pattern, std::size_t size) {
  Octets bytes(std::min(size, kLargestBuffer));
  for (std::size_t at = 0; at < bytes.size() && !pattern.empty(); ++at)
    bytes[at] = pattern[at % pattern.size()];
  return bytes;
}

ANeuralNetworksOperandType c_type(const OperandType& type) {
  return {static_cast<std::int32_t>(type.code), static_cast<std::uint32_t>(type.rank()),
          type.rank() == 0 ? nullptr : type.dimensions.data(), type.scale, type.zero_point};
}

Owned<ANeuralNetworksModel> empty_model() {
  ANeuralNetworksModel* model = nullptr;
  NNEMU_ASSERT(ANeuralNetworksModel_create(&model) == ANEURALNETWORKS_NO_ERROR);
  return {model, ANeuralNetworksModel_free};
}

// A model, and what its application remembers of it.
struct Draft {
  Owned<ANeuralNetworksModel> model = empty_model();
  std::vector<OperandType> types;
  Words inputs;
  Words outputs;
  std::map<std::uint32_t, Octets> input_patterns;
};

class ScriptPlayer {
 public:
  explicit ScriptPlayer(std::string_view script) : fields_(script), flags_(fields_.byte()) {}

  // True if a model was built, compiled and computed.
  bool play() {
    while (!fields_.ended()) make_call(static_cast<Call>(fields_.byte() % static_cast<int>(Call::kCount)));
    return !finished_.empty() && compile_and_compute(finished_.back());
  }

 private:
  void make_call(Call call) {
    if (call == Call::kAddOperand) return add_operand();
    if (call == Call::kAddOperation) return add_operation();
    if (call == Call::kIdentify) return identify();
    if (call == Call::kFinish) return finish();

    const std::uint8_t operand = fields_.byte();
    const OperandType type = operand < draft_.types.size() ? draft_.types[operand] : OperandType();
    if (call == Call::kSetValue) return set_value(operand, repeated(fields_.list<Octets>(), type.bytes()));
    if (call == Call::kSetRawValue) return set_value(operand, fields_.list<Octets>());
    if (call == Call::kSetChannels) return set_channels(operand, type);
    if (call == Call::kSetModel) return set_model(operand);
    draft_.input_patterns[operand] = fields_.list<Octets>();
  }

  void add_operand() {
    OperandType type{static_cast<OperandCode>(fields_.byte()), fields_.list<Words>(), fields_.number<float>(),
                     fields_.number<std::int32_t>()};
    for (std::uint32_t& dimension : type.dimensions) {
      if (255 - dimension < std::size(kHugeDimensions)) dimension = kHugeDimensions[255 - dimension];
    }
    const ANeuralNetworksOperandType stated = c_type(type);
    if (ANeuralNetworksModel_addOperand(draft_.model.get(), &stated) == ANEURALNETWORKS_NO_ERROR)
      draft_.types.push_back(type);
  }

  void set_value(std::uint8_t operand, Octets value) {
    const Octets& kept = buffers_.emplace_back(std::move(value));
    ANeuralNetworksModel_setOperandValue(draft_.model.get(), operand, kept.data(), kept.size());
  }

  void set_channels(std::uint8_t operand, const OperandType& type) {
    const std::uint32_t dimension = fields_.byte();
    const std::size_t count = dimension < type.rank() ? type.dimensions[dimension] : 1;
    const Octets scales = repeated(fields_.list<Octets>(), count * sizeof(float));
    const ANeuralNetworksSymmPerChannelQuantParams channels{
        dimension, static_cast<std::uint32_t>(scales.size() / sizeof(float)),
        reinterpret_cast<const float*>(scales.data())};
    ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(draft_.model.get(), operand, &channels);
  }

  void set_model(std::uint8_t operand) {
    const std::size_t which = fields_.byte();
    const Draft& referenced = which < finished_.size() ? finished_[which] : draft_;
    ANeuralNetworksModel_setOperandValueFromModel(draft_.model.get(), operand, referenced.model.get());
  }

  void add_operation() {
    const std::uint8_t code = fields_.byte();
    const auto inputs = fields_.list<Words>();
    const auto outputs = fields_.list<Words>();
    ANeuralNetworksModel_addOperation(draft_.model.get(), code, inputs.size(), inputs.data(), outputs.size(),
                                      outputs.data());
  }

  void identify() {
    const auto inputs = fields_.list<Words>();
    const auto outputs = fields_.list<Words>();
    if (ANeuralNetworksModel_identifyInputsAndOutputs(draft_.model.get(), inputs.size(), inputs.data(),
                                                      outputs.size(),
                                                      outputs.data()) != ANEURALNETWORKS_NO_ERROR)
      return;
    draft_.inputs = inputs;
    draft_.outputs = outputs;
  }

  void finish() {
    ANeuralNetworksModel_relaxComputationFloat32toFloat16(draft_.model.get(), (flags_ & kRelax) != 0);
    if (ANeuralNetworksModel_finish(draft_.model.get()) == ANEURALNETWORKS_NO_ERROR)
      finished_.push_back(std::exchange(draft_, {}));
  }

  bool compile_and_compute(Draft& draft) {
    ANeuralNetworksCompilation* compilation = nullptr;
    if ((flags_ & kCpuOnly) != 0) {
      ANeuralNetworksDevice* cpu = nullptr;
      ANeuralNetworks_getDevice(2, &cpu);
      ANeuralNetworksCompilation_createForDevices(draft.model.get(), &cpu, 1, &compilation);
    } else {
      ANeuralNetworksCompilation_create(draft.model.get(), &compilation);
    }
    const Owned<ANeuralNetworksCompilation> owned_compilation(compilation, ANeuralNetworksCompilation_free);
    if (ANeuralNetworksCompilation_finish(compilation) != ANEURALNETWORKS_NO_ERROR) return false;

    ANeuralNetworksExecution* execution = nullptr;
    ANeuralNetworksExecution_create(compilation, &execution);
    const Owned<ANeuralNetworksExecution> owned_execution(execution, ANeuralNetworksExecution_free);
    ANeuralNetworksExecution_setLoopTimeout(execution, kLoopTimeout);
    ANeuralNetworksExecution_setReusable(execution, true);
    set_arguments(execution, draft);
    // The second run uses what the first one prepared.
    const int first = compute(execution);
    return compute(execution) == ANEURALNETWORKS_NO_ERROR && first == ANEURALNETWORKS_NO_ERROR;
  }

  void set_arguments(ANeuralNetworksExecution* execution, Draft& draft) {
    for (int at = 0; at < std::ssize(draft.inputs); ++at) {
      OperandType type = draft.types[draft.inputs[at]];
      type.dimensions = made_up_shape(type);
      const ANeuralNetworksOperandType stated = c_type(type);
      const Octets& value =
          buffers_.emplace_back(repeated(draft.input_patterns[draft.inputs[at]], type.bytes()));
      ANeuralNetworksExecution_setInput(execution, at, &stated, value.data(), value.size());
    }
    for (int at = 0; at < std::ssize(draft.outputs); ++at) {
      const OperandType& type = draft.types[draft.outputs[at]];
      const std::size_t guess = (flags_ & kShortOutputs) != 0 ? 5 : 4096;
      const bool omitted = at == 0 && (flags_ & kOmitFirstOutput) != 0;
      Octets& room = buffers_.emplace_back(repeated({}, omitted                 ? 0
                                                        : type.has_known_size() ? type.bytes()
                                                                                : guess));
      ANeuralNetworksExecution_setOutput(execution, at, nullptr, room.data(), room.size());
    }
  }

  int compute(ANeuralNetworksExecution* execution) const {
    if ((flags_ & (kAsync | kFenced)) == 0) return ANeuralNetworksExecution_compute(execution);
    ANeuralNetworksEvent* event = nullptr;
    const int code = (flags_ & kFenced) != 0 ? ANeuralNetworksExecution_startComputeWithDependencies(
                                                   execution, nullptr, 0, 0, &event)
                                             : ANeuralNetworksExecution_startCompute(execution, &event);
    const Owned<ANeuralNetworksEvent> owned_event(event, ANeuralNetworksEvent_free);
    return code == ANEURALNETWORKS_NO_ERROR ? ANeuralNetworksEvent_wait(event) : code;
  }

  Fields fields_;
  std::uint8_t flags_;
  std::deque<Octets> buffers_;
  Draft draft_;
  std::vector<Draft> finished_;
};

}  // namespace

bool try_c_model(std::string_view script) {
  static const Scenario kScenario = load_scenario({kDevices, "fuzz.yaml"});
  auto session = std::make_unique<Session>(kScenario);
  NNEMU_ASSERT(nnemu_use_session(session_build(), session.get()));
  const bool computed = ScriptPlayer(script).play();
  session->host().end_run();
  nnemu_use_session(session_build(), nullptr);

  return computed;
}

}  // namespace nnemu::fuzz
