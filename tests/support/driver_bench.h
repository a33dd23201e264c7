#pragma once

#include <deque>
#include <optional>

#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "runtime/graph/graph.h"
#include "tests/support/logged_run.h"
#include "tests/support/values.h"

// Calls a virtual device and its faults directly, as the runtime would. The test program must link the
// emulator.
namespace nnemu::test {

// The arguments of one execution, with their storage.
class Arguments {
 public:
  Arguments& input(cpu::Tensor tensor, bool hashed = false) {
    Held& held = hold(std::move(tensor), inputs_);
    held.hash = hashed ? hash_of(held.tensor.bytes) : ContentHash::kUnknown;
    return *this;
  }
  // Adds an output that is initially filled with 0x11.
  Arguments& output(OperandType type, std::optional<std::size_t> length = {}) {
    const std::size_t size = length.value_or(type.bytes());
    outputs_held_.push_back(&hold({std::move(type), std::vector(size, std::byte{0x11})}, outputs_));
    return *this;
  }
  Arguments& in_buffer(Direction direction, const DeviceBuffer& buffer, Dimensions shape) {
    std::vector<nnemu::Argument>& list = direction == Direction::kInput ? inputs_ : outputs_;
    hold({{.dimensions = std::move(shape)}}, list);
    list.back().buffer = buffer.token();
    return *this;
  }

  FencedRequest& request() {
    request_.inputs = inputs_;
    request_.outputs = outputs_;
    return request_;
  }
  cpu::Tensor& result(std::size_t index = 0) { return outputs_held_[index]->tensor; }
  ContentHash& result_hash(std::size_t index = 0) { return outputs_held_[index]->hash; }

 private:
  struct Held {
    cpu::Tensor tensor;
    ContentHash hash = ContentHash::kUnknown;
  };

  Held& hold(cpu::Tensor tensor, std::vector<nnemu::Argument>& list) {
    Held& held = held_.emplace_back(Held{std::move(tensor)});
    list.push_back({.data = held.tensor.bytes.data(),
                    .length = held.tensor.bytes.size(),
                    .dimensions = &held.tensor.type.dimensions,
                    .hash = &held.hash});
    return held;
  }

  std::deque<Held> held_;
  std::vector<Held*> outputs_held_;
  std::vector<nnemu::Argument> inputs_;
  std::vector<nnemu::Argument> outputs_;
  FencedRequest request_;
};

// Drives the scenario's first device, or the CPU if the scenario has none.
class DriverBench {
 public:
  explicit DriverBench(const std::string& text) : DriverBench(scenario_from(text)) {}
  explicit DriverBench(Scenario given) : scenario(std::move(given)) {
    events.add(log);
    connect();
  }
  DriverBench(const DriverBench&) = delete;
  DriverBench& operator=(const DriverBench&) = delete;
  ~DriverBench() { loop.clear(); }

  Answer<DeviceProperties> connect() {
    return driver->connect([this] { ++deaths; });
  }

  // Makes a call and runs the loop until its reply. Returns DEAD_OBJECT if the driver dies or hangs.
  template <class T>
  Answer<T> await(const std::function<DriverStatus(Reply<Answer<T>>)>& call) {
    const auto first = std::make_shared<std::optional<Answer<T>>>();
    const DriverStatus launched = call([this, first](Answer<T> answer) {
      ++replies;
      if (!*first) *first = std::move(answer);
    });
    if (launched != DriverStatus::kNone) return {launched};
    if (!*first) loop.run_until([&] { return first->has_value(); });
    return first->value_or(Answer<T>{DriverStatus::kDeadObject});
  }

  Answer<std::shared_ptr<PreparedModel>> try_prepare(const PrepareRequest& request, bool from_cache = false) {
    return await<std::shared_ptr<PreparedModel>>([&](auto reply) {
      return from_cache ? driver->prepare_from_cache(request, reply) : driver->prepare(request, reply);
    });
  }
  std::shared_ptr<PreparedModel> prepare(const SharedModel& model) { return try_prepare({model}).value; }
  const SharedModel& model(const std::string& name) const { return scenario.models.at(name)->model; }

  Answer<ExecutionResult> execute(auto& target, Arguments& arguments) {
    return await<ExecutionResult>([&](auto reply) { return target.execute(arguments.request(), reply); });
  }
  Answer<FencedLaunch> launch(PreparedModel& prepared, Arguments& arguments) {
    return await<FencedLaunch>(
        [&](auto reply) { return prepared.execute_fenced(arguments.request(), reply); });
  }

  Answer<std::shared_ptr<DeviceBuffer>> allocate(OperandType type) {
    const AllocateRequest request{std::move(type)};
    return await<std::shared_ptr<DeviceBuffer>>([&](auto reply) { return driver->allocate(request, reply); });
  }
  DriverStatus write(DeviceBuffer& buffer, const cpu::Tensor& tensor) {
    return await<Nothing>(
               [&](auto reply) { return buffer.copy_from(tensor.bytes, tensor.type.dimensions, reply); })
        .status;
  }
  // Returns an empty list if the copy fails.
  Numbers read(DeviceBuffer& buffer, const OperandType& type) {
    cpu::Tensor tensor{type, std::vector<std::byte>(type.bytes())};
    const DriverStatus status =
        await<Nothing>([&](auto reply) { return buffer.copy_to(tensor.bytes, reply); }).status;
    return status == DriverStatus::kNone ? tensor.numbers() : Numbers();
  }

  double now_ms() const { return in_ms(loop.now()); }

  const Scenario scenario;
  Loop loop;
  EventLog log;
  EventStream events;
  WorldContext world_context{scenario, loop, events};
  std::shared_ptr<VirtualDevice> hardware = make_virtual_device(world_context, DeviceIndex{0});
  std::shared_ptr<Device> driver = with_faults(world_context, DeviceIndex{0}, hardware);
  int deaths = 0;
  int replies = 0;
};

// The input and output type of the `bias` model.
inline const OperandType kFourFloats{OperandCode::kTensorFloat32, {1, 4}};

// Returns arguments for the `bias` model, which adds 1, 2, 3 and 4.
inline Arguments bias_arguments(double each = 10, bool hashed = false) {
  Arguments arguments;
  arguments.input(f32({1, 4}, Numbers(4, each)), hashed).output(kFourFloats);
  return arguments;
}

}  // namespace nnemu::test
