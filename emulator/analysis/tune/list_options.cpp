#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/analysis/tune/evaluation.h"
#include "emulator/analysis/tune/space.h"
#include "emulator/base/parallel.h"
#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/text/plans.h"
#include "emulator/scenario/variants.h"
#include "runtime/core/format.h"

// Finds the options of each stream and stage. It starts from what the scenario states, and applies the
// changes that `explain` tries to every option that behaves unlike the earlier ones, until no new option
// appears.
namespace nnemu::tune {
namespace {

// These limit the options of one form of one stream or stage.
constexpr std::size_t kMaxOptions = 64;
constexpr std::size_t kMaxOptionsTried = 512;

using OverrideList = std::vector<Override>;

// A change to a model's entry.
struct Form {
  std::string key;  // It is empty for the model as it is.
  std::string value;
  std::optional<ModelPrecision> precision;
};

// Returns `overrides` with the keys of `changes` added or replaced, in the order of their keys.
OverrideList with_changes(OverrideList overrides, const OverrideList& changes) {
  for (const Override& change : changes) {
    std::erase_if(overrides, [&](const Override& old) { return old.key == change.key; });
    overrides.push_back(change);
  }
  std::ranges::sort(overrides, {}, &Override::key);
  return overrides;
}

std::string text_of(const OverrideList& overrides) {
  std::string text;
  for (const Override& change : overrides) text += fmt::format("{}={}\n", change.key, change.value);
  return text;
}

// Returns the stream or stage as a stream that runs once, by itself.
StreamSpec alone(StreamSpec spec) {
  spec.count = 1;
  spec.start = {};
  spec.drop = Drop::kNever;
  spec.every.reset();
  spec.rate.reset();
  spec.duration.reset();
  spec.arrivals.reset();
  spec.after.reset();
  spec.restart_every.reset();
  spec.stage.reset();
  spec.timeout.reset();
  spec.on_error = {};
  spec.expect.clear();
  return spec;
}

bool can_reject_work(const DeviceSpec& device) {
  return device.queue || device.watchdog || device.resources.memory || device.resources.handles;
}

// A device without `numerics` gives exact values even if float16 makes it faster. The real one would not, so
// an option that allows float16 is checked with rounding.
Scenario with_float16_numerics(Scenario scenario) {
  const cpu::Numerics rounding{.storage = cpu::Precision::kFloat16};
  scenario.cpu.numerics = rounding;
  for (DeviceSpec& device : scenario.devices) device.numerics = rounding;
  return scenario;
}

// An option that has run alone.
struct Probe {
  Option option;
  std::string behaviour;  // Options with equal text give the same results in every combination.
  std::shared_ptr<const PlacementReport> placement;
  std::vector<PartitionReport> partitions;
  bool may_alter_values = false;
};

class OptionLister {
 public:
  OptionLister(ScenarioSource source, const Settings& settings, ModelCache& models, ResultCache& results)
      : source_(std::move(source)),
        settings_(settings),
        models_(models),
        results_(results),
        space_{.scenario = load_experiment(source_, models_)},
        clients_(clients_of(space_.scenario)),
        keys_(document_of(source_, &models_)),
        empty_phone_(space_.scenario) {
    const Scenario& scenario = space_.scenario;
    empty_phone_.workload.clear();
    empty_phone_.faults = {};
    work_may_fail_ = !scenario.faults.empty() || std::ranges::any_of(scenario.devices, can_reject_work);
    compiling_may_fail_ = std::ranges::any_of(
        scenario.faults, [](const FaultSpec& fault) { return fault.call != Call::kExecute; });
    for (std::size_t at = 0; at < clients_.size(); ++at) {
      if (clients_[at].spec->model) space_.decisions.push_back({at, clients_[at].stream, clients_[at].stage});
    }
    std::ranges::stable_sort(space_.decisions, {}, &Decision::stream);
    std::map<std::string, std::size_t> leaders;
    for (std::size_t at = 0; at < space_.decisions.size(); ++at)
      space_.decisions[at].leader = leaders.emplace(client_of(at).spec->model_name, at).first->second;
  }

  Space list() && {
    std::vector<Form> forms = {{}, {"relaxed", "false"}};
    for (const ModelPrecision precision : settings_.precisions)
      forms.push_back({"precision", std::string(name_of(precision)), precision});
    for (std::size_t form = 0; form < forms.size(); ++form) list_form(form, forms[form]);
    check_values();
    exclude_forms_that_others_lack();
    return std::move(space_);
  }

 private:
  // The state of one decision while the options of one form are listed.
  struct Worklist {
    std::deque<OverrideList> waiting;
    std::set<std::string> offered;
    std::set<std::string> behaviours;
    bool is_cut_short = false;

    void offer(OverrideList overrides) {
      if (offered.contains(text_of(overrides))) return;
      if (offered.size() == kMaxOptionsTried) {
        is_cut_short = true;
        return;
      }
      offered.insert(text_of(overrides));
      waiting.push_back(std::move(overrides));
    }
  };

  struct Candidate {
    std::size_t decision = 0;
    OverrideList overrides;
    std::optional<StreamSpec> spec;  // It is absent if the overrides do not load.
    std::string error;
  };

  // An option that may change values.
  struct ValueCheck {
    std::size_t decision = 0;
    std::size_t option = 0;
    bool needs_float16_numerics = false;
  };

  const WorkloadClient& client_of(std::size_t decision) const {
    return clients_[space_.decisions[decision].client];
  }

  void note(std::string text) {
    if (std::ranges::count(space_.notes, text) == 0) space_.notes.push_back(std::move(text));
  }

  void list_form(std::size_t number, const Form& form) {
    std::vector<Worklist> lists(space_.decisions.size());
    for (std::size_t at = 0; at < lists.size(); ++at) {
      const StreamSpec& spec = *client_of(at).spec;
      if (form.key.empty()) {
        lists[at].offer({});
      } else if (form.precision ? spec.model->converted_to != form.precision : entry_is_relaxed(spec)) {
        lists[at].offer({{fmt::format("models.{}.{}", spec.model_name, form.key), form.value}});
      }
    }
    for (bool is_first = true;; is_first = false) {
      std::vector<Candidate> round;
      for (std::size_t at = 0; at < lists.size(); ++at) {
        if (lists[at].waiting.empty()) continue;
        round.push_back({at, std::move(lists[at].waiting.front())});
        lists[at].waiting.pop_front();
      }
      if (round.empty()) break;
      load(round);
      std::erase_if(round, [&](const Candidate& each) {
        return is_first && form.precision ? !is_converted(each, form) : !each.spec;
      });
      std::vector<Probe> probes = parallel_map(
          round.size(), settings_.threads, [&](std::size_t at) { return probe(round[at], number, form); });
      for (std::size_t at = 0; at < round.size(); ++at)
        add(round[at].decision, std::move(probes[at]), lists[round[at].decision]);
    }
    for (std::size_t at = 0; at < lists.size(); ++at) {
      if (lists[at].is_cut_short)
        note(fmt::format("{} has too many options, so the longest lists of devices were not tried.",
                         client_of(at).name));
    }
  }

  // A stream's own `relaxed: false` does not undo the key in the model's entry.
  bool entry_is_relaxed(const StreamSpec& spec) const {
    return space_.scenario.models.at(spec.model_name)->model->relaxed;
  }

  bool is_converted(const Candidate& candidate, const Form& form) {
    const WorkloadClient& client = client_of(candidate.decision);
    const auto skip = [&](std::string_view reason) {
      note(fmt::format("The model {} was not tried as {}: {}.", in_quotes(client.spec->model_name),
                       form.value, reason));
      return false;
    };
    if (!candidate.spec) return skip(candidate.error);
    const auto bounds_wrong = [](const StreamSpec& spec) {
      return std::ranges::count(spec.expect, Metric::kWrong, &Expectation::metric) > 0;
    };
    if (!candidate.spec->model->has_values() &&
        (bounds_wrong(*client.spec) || bounds_wrong(space_.scenario.workload[client.stream])))
      return skip("it would have no values, and `expect` has a bound on `wrong`");
    // A model that already has the precision is not converted.
    return candidate.spec->model->converted_to != client.spec->model->converted_to;
  }

  // Loads one option of every decision at once, which is much faster than loading each. If that fails, it
  // looks for the options that are invalid by halving.
  void load(std::span<Candidate> candidates) {
    ScenarioSource changed = source_;
    for (const Candidate& each : candidates)
      changed.overrides.insert(changed.overrides.end(), each.overrides.begin(), each.overrides.end());
    try {
      const Scenario scenario = load_scenario(changed, &models_);
      const std::vector<WorkloadClient> loaded = clients_of(scenario);
      for (Candidate& each : candidates) each.spec = *loaded[space_.decisions[each.decision].client].spec;
    } catch (const InputError& error) {
      if (candidates.size() == 1) {
        candidates.front().error = error.problem();
        return;
      }
      load(candidates.first(candidates.size() / 2));
      load(candidates.subspan(candidates.size() / 2));
    }
  }

  ObservedRun run_alone(Scenario scenario, const StreamSpec& spec, Values values) const {
    scenario.values = values;
    scenario.workload.push_back(alone(spec));
    return observe(scenario, results_, spec.framework != Framework::kNnapi);
  }

  Probe probe(const Candidate& candidate, std::size_t number, const Form& form) const {
    const StreamSpec& spec = *candidate.spec;
    ObservedRun run = run_alone(empty_phone_, spec, Values::kNever);
    StreamReport& ran = run.report.streams.front();
    const ClientFacts& facts = run.clients.front();
    const std::optional<ModelPrecision> precision = spec.model->converted_to;
    Option option{.overrides = candidate.overrides,
                  .form = number,
                  .spec = spec,
                  .assignment = {.stream = client_of(candidate.decision).name,
                                 .own_name = client_of(candidate.decision).spec->name,
                                 .devices = devices_in(ran.plan),
                                 .steps = ran.plan.size(),
                                 .relaxed = spec.model->model->relaxed,
                                 .precision = precision ? std::string(name_of(*precision)) : "",
                                 .values_checked = !form.precision && spec.model->has_values()},
                  .latency = ran.latency.mean - ran.time.compile,
                  .energy_joules = ran.energy_joules};
    if (!facts.compiled.ok()) {
      option.problem = fmt::format("does not compile: {}", facts.compiled.message());
    } else if (ran.unknown_cost) {
      option.problem =
          fmt::format("runs {}, whose cost is unknown; give it under latency.operations", *ran.unknown_cost);
    }
    return {std::move(option), behaviour_of(candidate, ran, facts), facts.placement,
            std::move(ran.partitions), facts.may_alter_values};
  }

  std::string behaviour_of(const Candidate& candidate, const StreamReport& ran,
                           const ClientFacts& facts) const {
    const StreamSpec& spec = *candidate.spec;
    if (!facts.compiled.ok()) return "fails";
    std::string text = fmt::format("{} {} {} {}", name_of(spec.framework), ran.latency.mean.count(),
                                   ran.compiling.first.count(), facts.may_alter_values);
    for (const StepReport& step : ran.plan) {
      text += '\n' + step.device;
      for (const std::uint32_t operation : step.operations) text += ' ' + std::to_string(operation);
    }
    for (const PartitionReport& partition : ran.partitions) text += '\n' + partition.delegate;
    // NNAPI falls back to the CPU only if it chose the devices itself, so equal plans may differ after a
    // failure.
    if (work_may_fail_) {
      const bool uses_nnapi =
          std::ranges::count(ran.partitions, kNnapiDelegateName, &PartitionReport::delegate) > 0;
      const auto nnapi = std::ranges::find_if(spec.delegates, &DelegateSpec::is_nnapi);
      text += spec.devices.empty() ? "\nautomatic" : "\nexplicit";
      if (uses_nnapi && !nnapi->accelerator.empty()) text += " accelerator";
    }
    // A device that gets no work here may get it when another fails to compile the model.
    const bool compiles_again = spec.on_error.recompile ||
                                space_.scenario.workload[client_of(candidate.decision).stream].restart_every;
    if (compiling_may_fail_ || (work_may_fail_ && compiles_again)) {
      for (const std::string& device : spec.devices) text += '\n' + device;
      for (const DelegateSpec& delegate : spec.delegates) text += '\n' + delegate.device;
    }
    return text;
  }

  void add(std::size_t decision, Probe probe, Worklist& list) {
    if (list.behaviours.contains(probe.behaviour)) return;
    if (list.behaviours.size() == kMaxOptions) {
      list.is_cut_short = true;
      list.waiting.clear();
      return;
    }
    list.behaviours.insert(probe.behaviour);
    for (const OverrideList& change : changes_to(decision, probe))
      list.offer(with_changes(probe.option.overrides, change));
    std::vector<Option>& options = space_.decisions[decision].options;
    const bool is_newly_relaxed =
        probe.option.assignment.relaxed && !client_of(decision).spec->model->model->relaxed;
    if ((probe.may_alter_values || is_newly_relaxed) && probe.option.is_usable())
      to_check_.push_back({decision, options.size(), !probe.may_alter_values});
    options.push_back(std::move(probe.option));
  }

  std::vector<OverrideList> changes_to(std::size_t decision, const Probe& probe) const {
    WorkloadClient client = client_of(decision);
    client.spec = &probe.option.spec;
    const PlacementReport no_placement;
    const ExplainedStream explained{.scenario = space_.scenario,
                                    .keys = keys_,
                                    .clients = {&client, 1},
                                    .placement = probe.placement ? *probe.placement : no_placement,
                                    .partitions = probe.partitions};
    std::vector<OverrideList> changes;
    const auto add_all = [&](std::vector<Suggestion> suggestions) {
      for (Suggestion& suggestion : suggestions) changes.push_back(std::move(suggestion.overrides));
    };
    add_all({use_the_cpu_alone(explained)});
    if (explained.calls_framework()) {
      add_all(delegate_lists(explained));
      add_all(partition_limit_changes(explained));
    } else {
      add_all(device_lists(explained));
      // Only a framework reaches direct devices. If the stream has other keys that need NNAPI, this does not
      // load.
      const auto is_direct = [](const DeviceSpec& device) { return device.access.direct; };
      if (std::ranges::any_of(space_.scenario.devices, is_direct))
        changes.push_back({explained.set("devices", "null"), explained.set("delegates", "[]")});
    }
    if (client.spec->model->model->relaxed) {
      changes.push_back({explained.set("relaxed", "false")});
    } else if (const std::optional<Suggestion> relaxed = relax_to_float16(explained)) {
      changes.push_back(relaxed->overrides);
    }
    return changes;
  }

  // One execution is enough, because a stream replays all its other inputs on a device that may change
  // values.
  void check_values() {
    const bool has_values = space_.scenario.values != Values::kNever;
    parallel_map(to_check_.size(), settings_.threads, [&](std::size_t at) {
      const ValueCheck& check = to_check_[at];
      Option& option = space_.decisions[check.decision].options[check.option];
      // Whoever converts a model to integers knows that it has no values, and the choice is marked as
      // unchecked.
      if (!option.spec.model->has_values()) return false;
      const ObservedRun run =
          run_alone(check.needs_float16_numerics ? with_float16_numerics(empty_phone_) : empty_phone_,
                    option.spec, has_values ? Values::kAuto : Values::kNever);
      const StreamReport& ran = run.report.streams.front();
      option.problem = why_values_are_unfit(ran, run.clients.front(), settings_.allow_unchecked);
      option.assignment.values_checked &= ran.verified > 0;
      return true;
    });
  }

  void exclude_forms_that_others_lack() {
    std::map<std::size_t, std::size_t> sharers;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> sharers_with_form;
    for (const Decision& decision : space_.decisions) {
      ++sharers[decision.leader];
      std::set<std::size_t> forms;
      for (const Option& option : decision.options) {
        if (option.is_usable()) forms.insert(option.form);
      }
      for (const std::size_t form : forms) ++sharers_with_form[{decision.leader, form}];
    }
    for (Decision& decision : space_.decisions) {
      for (Option& option : decision.options) {
        if (option.is_usable() &&
            sharers_with_form[{decision.leader, option.form}] < sharers[decision.leader])
          option.problem = "shares its model with a stream that cannot use it in this form";
      }
    }
  }

  ScenarioSource source_;
  const Settings& settings_;
  ModelCache& models_;
  ResultCache& results_;
  Space space_;
  std::vector<WorkloadClient> clients_;
  ScenarioKeys keys_;
  Scenario empty_phone_;  // The scenario without its streams and faults.
  bool work_may_fail_ = false;
  bool compiling_may_fail_ = false;
  std::vector<ValueCheck> to_check_;
};

}  // namespace

Space list_options(ScenarioSource source, const Settings& settings, ModelCache& models,
                   ResultCache& results) {
  return OptionLister(std::move(source), settings, models, results).list();
}

}  // namespace nnemu::tune
