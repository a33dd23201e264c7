#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

// A run as things to draw on a timeline, for the trace and the page alike.
//
//   episode  an execution with its steps, or a compilation
//   mark     something that took no time: a fault, an incident, a fallback
namespace nnemu::trace {

struct StepPhase {
  std::string_view name;
  Duration StepRan::* length;
};

// In the order in which they pass.
inline constexpr StepPhase kStepPhases[] = {
    {"dispatch", &StepRan::dispatch},       {"fence_wait", &StepRan::fence_wait},
    {"transfer_in", &StepRan::transfer_in}, {"slot_wait", &StepRan::slot_wait},
    {"compile", &StepRan::compile},         {"wake_up", &StepRan::wake_up},
    {"reload", &StepRan::reload},           {"compute", &StepRan::compute},
    {"throttled", &StepRan::throttled},     {"transfer_out", &StepRan::transfer_out}};

// Enough to find a step on a timeline.
struct StepPlace {
  DeviceIndex device{};
  std::uint32_t slot = 0;
  Time took_slot;
};

// A step that outlasts its event, and so has no model.
struct StepSpan : StepRan {
  explicit StepSpan(const StepRan& event);

  StepPlace place() const { return {device, slot, took_slot}; }
  std::string label() const;  // "63 operations" or "SOFTMAX".

  Time took_slot;
  Time left_slot;
  Time ended;
  std::size_t operation_count = 0;
  std::string_view only_kind;
};

struct Episode {
  static constexpr std::size_t kMaxSteps = 1'000;  // A loop may run millions.

  bool is_compilation() const { return origin.execution == 0; }
  Duration length() const { return ended - began; }

  Origin origin;
  Time began;  // An execution's arrival. For a stuck one, the first that was heard of it.
  Time ended;
  Outcome outcome = Outcome::kOk;
  bool ran = true;
  bool fell_back = false;
  bool late = false;
  bool marked = false;  // A fault or an incident came from one of its calls.
  std::uint32_t retries = 0;
  std::string detail;           // Why it failed or was wrong.
  std::vector<StepSpan> steps;  // The first kMaxSteps, in the order they ended.
  std::uint64_t step_count = 0;
  std::optional<StepPlace> last_step;
  std::optional<Origin> after;          // The execution whose fence it waited on,
  std::optional<StepPlace> after_step;  // and the last step of that.
};

struct Mark {
  enum class Kind { kFault, kIncident, kFallback, kStuck };
  Kind kind = Kind::kFault;
  Time time;
  std::optional<DeviceIndex> device;  // Without one it belongs to its stream.
  Origin origin;
  std::string title;
  std::string detail;
};
Names<Mark::Kind> names_of(Mark::Kind);

// Gathers events into episodes. It holds only those that are under way.
class EpisodeReader : public EventReader {
 public:
  // The scenario must outlive it.
  explicit EpisodeReader(const Scenario& scenario) : scenario_(scenario) {}

  void client_started(const ClientStarted& event) override;
  void compilation_ended(const CompilationEnded& event) override;
  void fell_back(const FellBack& event) override;
  void step_ran(const StepRan& event) override;
  void fault_fired(const FaultFired& event) override;
  void device_incident(const DeviceIncident& event) override;
  void values_departed(const ValuesDeparted& event) override;
  void execution_ended(const ExecutionEnded& event) override;
  void run_ended(const RunEnded& event) override;

 protected:
  // `previous` is the step before it in the same execution.
  virtual void add_step(const StepSpan& step, const std::optional<StepPlace>& previous) = 0;
  virtual void add_episode(Episode&& episode) = 0;
  virtual void add_mark(Mark&& mark) = 0;

  const Scenario& scenario() const { return scenario_; }
  std::string_view stream_name(ClientIndex client) const;  // Empty for nobody.

 private:
  struct Remembered {
    std::uint64_t execution = 0;
    std::optional<StepPlace> last_step;
  };
  struct Client {
    std::string name;
    std::vector<Remembered> recent;  // A ring of its executions that have ended.
  };
  using Key = std::pair<ClientIndex, std::uint64_t>;

  // Null if the origin is no execution, or one that is over.
  Episode* under_way(Origin origin, Time heard);
  void remember(const Episode& episode);
  const Remembered* recall(Origin origin) const;
  std::optional<StepPlace> last_step_of(Origin origin) const;
  std::optional<Duration> deadline_of(ClientIndex client) const;
  void mark_device(Mark&& mark);

  const Scenario& scenario_;
  IndexedVector<ClientIndex, Client> clients_;
  std::map<Key, Episode> under_way_;
};

}  // namespace nnemu::trace
