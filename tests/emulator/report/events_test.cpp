#include "emulator/simulation/events.h"

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "emulator/host/journal/format.h"
#include "emulator/report/tally/executions.h"
#include "emulator/simulation/faults/injector.h"
#include "emulator/simulation/world.h"
#include "tests/emulator/report/reporting.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;

// Keeps the bytes that the journal would hold for each event.
struct EncodedEvents final : EventReader {
  void subscribe(EventSource& events) override {
    events.request_placements([](const CompilationEnded&) { return true; });
    events.subscribe_to_all([this](const AnyEvent& event) { add(event); });
  }
  void add(const AnyEvent& event) {
    journal::Encoder encoder;
    encoder(event);
    records.emplace_back(encoder.bytes());
    kinds.insert(event.index());
  }

  std::vector<std::string> records;
  std::set<std::size_t> kinds;
};

TEST(Events, OfEveryKindSurviveTheJournal) {
  const Scenario scenario = adding_scenario(R"(
faults: [{nth: 2, corrupt: nan}, {nth: 3, crash: {restart: 1ms}}]
workload: [{count: 4}]
)");
  EncodedEvents written;
  run_scenario(scenario, {.readers = {&written}});
  written.add(HangChanged{{.hang = {"it waits"}, .leaks = {{ObjectKind::kBurst, 2, {{1, 2}}}}}});
  written.add(ClientEnded{});
  written.add(TemperatureSampled{.celsius = 41.5, .peak_celsius = 42, .level = 1});
  written.add(ExecutionDropped{.dropped = Time(1ms)});
  written.add(SupportDenied{3, {{1, "ADD", "", {{"npu", "operator", "it has no ADD"}}}}});
  written.add(ExecutionCaptured{.model_file = "model.nnapi", .stream_keys = "mode: burst"});
  EXPECT_EQ(written.kinds.size(), std::variant_size_v<AnyEvent>);

  EncodedEvents read;
  journal::Decoder decoder(scenario.device_count(), scenario.faults.size(), 0);
  for (const std::string& record : written.records) {
    decoder.start_record(record);
    read.add(decoder.read<AnyEvent>());
  }
  EXPECT_EQ(read.records, written.records);
}

// Keeps the placement of each compilation, and asks only for the nth.
struct PlacementLog final : EventReader {
  explicit PlacementLog(std::size_t wanted) : nth(wanted) {}
  void subscribe(EventSource& events) override {
    events.request_placements([this](const CompilationEnded&) { return all.size() + 1 == nth; });
    events.subscribe<&PlacementLog::compilation_ended>(*this);
  }
  void compilation_ended(const CompilationEnded& event) { all.push_back(event.placement); }

  std::size_t nth;
  std::vector<std::shared_ptr<const PlacementReport>> all;
};

TEST(Placements, AreDescribedOnlyOnRequest) {
  PlacementLog log(2);
  run_scenario(adding_scenario("workload: [{count: 3, restart_every: 1}]"), {.readers = {&log}});
  ASSERT_THAT(log.all, ElementsAre(nullptr, testing::NotNull(), nullptr));
  EXPECT_THAT(log.all[1]->steps, ElementsAre(Field(&PlacedStep::device, "npu")));
  EXPECT_EQ(log.all[1]->time_on_cpu, 5ms);
}

// Stands in front of a virtual device, and says that it supports nothing, whatever the scenario says.
class DecliningDriver final : public Device {
 public:
  using Prepared = Answer<std::shared_ptr<PreparedModel>>;

  explicit DecliningDriver(std::shared_ptr<Device> inner) : inner_(std::move(inner)) {}

  DriverStatus supported_operations(const SharedModel& model,
                                    Reply<Answer<std::vector<bool>>> reply) override {
    reply({.value = std::vector<bool>(model->operations.size())});
    return DriverStatus::kNone;
  }
  Answer<DeviceProperties> connect(std::function<void()> on_death) override {
    return inner_->connect(std::move(on_death));
  }
  void when_running(std::function<void()> callback) override { callback(); }
  DriverStatus wait(Reply<Answer<Nothing>>) override { return kUnused; }
  DriverStatus prepare(const PrepareRequest&, Reply<Prepared>) override { return kUnused; }
  DriverStatus prepare_from_cache(const PrepareRequest&, Reply<Prepared>) override { return kUnused; }
  DriverStatus allocate(const AllocateRequest&, Reply<Answer<std::shared_ptr<DeviceBuffer>>>) override {
    return kUnused;
  }

 private:
  static constexpr DriverStatus kUnused = DriverStatus::kGeneralFailure;

  std::shared_ptr<Device> inner_;
};

TEST(Placements, FollowWhatTheDriverAnsweredAndNotTheScenario) {
  const auto driver_for = [](DeviceIndex index,
                             const std::shared_ptr<Injector>& injector) -> std::shared_ptr<Device> {
    if (position(index) > 0) return injector->hardware();
    return std::make_shared<DecliningDriver>(injector->hardware());
  };
  PlacementLog log(1);
  run_scenario(adding_scenario("workload: [{}]"), {.readers = {&log}, .driver_for = driver_for});
  EXPECT_THAT(log.all.at(0)->exclusions, ElementsAre(Field(&Exclusion::rule, Exclusion::Rule::kDriver)));
}

TEST(ExecutionFolding, KeepsOverlappingExecutionsApartAndIgnoresLateSteps) {
  ExecutionFold fold(ExecutionDetail::kTotals);
  const auto execution = [](std::uint64_t number) { return Origin{ClientIndex{}, number}; };
  const auto run_step = [&](std::uint64_t number, Duration time) {
    fold.add_step({.origin = execution(number),
                   .identity = {.operation_count = 1},
                   .phases = {.transfer_in = time, .transfer_out = time}});
  };
  const auto finish = [&](std::uint64_t number) {
    return fold.finish({execution(number)})->time.mean(1).transfer;
  };

  for (const std::uint64_t number : {1, 2, 3}) fold.begin({execution(number)});
  run_step(1, 1ms);
  run_step(2, 10ms);
  run_step(2, 10ms);
  run_step(3, 100ms);
  EXPECT_EQ(finish(2), 40ms);
  EXPECT_EQ(finish(1), 2ms);

  run_step(1, 1s);
  run_step(2, 1s);
  for (const std::uint64_t number : {4, 5}) fold.begin({execution(number)});
  EXPECT_EQ(fold.in_flight(ClientIndex{}).size(), 3);
  EXPECT_EQ(finish(3), 200ms);
  EXPECT_EQ(finish(4), 0ms);
  EXPECT_EQ(finish(5), 0ms);
  EXPECT_EQ(fold.finish({execution(1)}), nullptr);
}

}  // namespace
}  // namespace nnemu::test
