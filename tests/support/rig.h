#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/load.h"
#include "emulator/simulation/world.h"
#include "runtime/execution/execution.h"
#include "tests/support/event_log.h"
#include "tests/support/values.h"

// These helpers are header-only, because the cpu_ref tests do not link the emulator.
namespace nnemu::test {

inline Scenario scenario_of(const std::string& yaml) {
  return load_scenario({.text = yaml, .file = "test.yaml"});
}

// A world whose runtime a test calls directly.
class Rig {
 public:
  explicit Rig(Scenario scenario) : world(std::move(scenario), {{&log}}) {}
  explicit Rig(const std::string& yaml) : Rig(scenario_of(yaml)) {}

  template <class T>
  T finish(Task<T> task) {
    task.start();
    NNEMU_ASSERT(task.done() || world.loop().run_until([&] { return task.done(); }));
    return task.result();
  }

  std::shared_ptr<Compilation> unfinished(const SharedModel& model,
                                          const std::vector<std::string>& devices = {}) {
    std::vector<Connection*> listed;
    listed.reserve(devices.size());
    for (const std::string& name : devices) listed.push_back(world.runtime().find_device(name));
    return std::make_shared<Compilation>(world.runtime(), model, world.add_client("test"), listed);
  }

  std::shared_ptr<Compilation> compile(const SharedModel& model,
                                       const std::vector<std::string>& devices = {}) {
    std::shared_ptr<Compilation> compilation = unfinished(model, devices);
    const Status status = finish(compilation->finish());
    EXPECT_TRUE(status.ok()) << status.message();
    return compilation;
  }

  // Returns and clears the calls so far, such as "npu execute NONE". It omits connections and support
  // queries.
  std::vector<std::string> take_calls() {
    std::vector<std::string> lines;
    for (const CallEnded& call : std::exchange(log.calls, {})) {
      if (call.call == Call::kConnect || call.call == Call::kSupportedOperations) continue;
      lines.push_back(fmt::format("{} {} {}", world.scenario().device(call.device).name, name_of(call.call),
                                  name_of(call.status)));
    }
    return lines;
  }

  EventLog log;
  World world;
};

// An execution with its inputs set, and its outputs in memory objects.
class Job {
 public:
  // `unknown_output_bytes` is the buffer length of each output whose size the model leaves unknown.
  Job(const std::shared_ptr<Compilation>& compilation, std::vector<cpu::Tensor> inputs,
      std::size_t unknown_output_bytes = 1024)
      : execution(std::make_shared<Execution>(compilation)),
        model_(compilation->model()),
        inputs_(std::move(inputs)) {
    for (std::size_t at = 0; at < inputs_.size(); ++at) {
      EXPECT_TRUE(execution
                      ->set_argument(Direction::kInput, at, nullptr, inputs_[at].bytes.data(),
                                     inputs_[at].bytes.size())
                      .ok());
    }
    for (std::size_t at = 0; at < model_->outputs.size(); ++at) {
      const std::size_t length = declared(at).has_known_size() ? declared(at).bytes() : unknown_output_bytes;
      EXPECT_TRUE(execution
                      ->set_argument(Direction::kOutput, at, nullptr,
                                     outputs_.emplace_back(Memory::on_host(length)), 0, length)
                      .ok());
    }
  }

  cpu::Tensor output(std::size_t at = 0) const {
    return snapshot(declared(at), execution->outputs()[at], outputs_[at]->data(Direction::kInput));
  }

  std::shared_ptr<Execution> execution;

 private:
  const OperandType& declared(std::size_t at) const { return model_->operands[model_->outputs[at]].type; }

  SharedModel model_;
  std::vector<cpu::Tensor> inputs_;
  std::vector<std::shared_ptr<Memory>> outputs_;
};

// Describes each stage of a plan, such as "npu 0 2" for a step or "interpreter 1" for an IF or WHILE.
inline std::vector<std::string> outline(const Plan& plan) {
  std::vector<std::string> lines;
  for_each_stage(plan.main, [&](const Block& block, const Stage& stage) {
    const Step* step = std::get_if<Step>(&stage);
    std::string line = step != nullptr ? step->device->name() : "interpreter";
    for (const OperationIndex index :
         step != nullptr ? step->operations : std::vector{std::get<Interpreted>(stage).operation}) {
      line += fmt::format(" {}", block.source->operations[index].number);
    }
    lines.push_back(line);
  });
  return lines;
}

}  // namespace nnemu::test
