#include <algorithm>
#include <sstream>

#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/json.h"
#include "emulator/report/junit.h"
#include "emulator/report/recorder.h"
#include "emulator/report/summary.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/world.h"
#include "tests/fuzz/targets/small_run.h"
#include "tests/fuzz/targets/targets.h"

namespace nnemu::fuzz {
namespace {

constexpr int kMaxActions = 300;

// A path could lead anywhere on the machine, and a built-in model takes too long to make.
bool reaches_outside(const reader::Node& node) {
  const auto in_entry = [](const reader::Entry& entry) {
    return equal_ignoring_case(entry.key->text, "builtin") || reaches_outside(*entry.value);
  };
  return node.text.starts_with('/') || node.text.starts_with('~') ||
         node.text.find("..") != std::string::npos || std::ranges::any_of(node.entries, in_entry) ||
         std::ranges::any_of(node.items,
                             [](const reader::SharedNode& item) { return reaches_outside(*item); });
}

bool has_loop(const Model& model) {
  return std::ranges::count(model.operations, OperationCode::kWhile, &Operation::code) > 0;
}

// False if it cannot be made brief.
bool shorten(Scenario& scenario) {
  scenario.clock = Clock::kVirtual;
  scenario.cache_directory.clear();
  for (StreamSpec& stream : scenario.workload) {
    stream.count = std::min<std::uint64_t>(stream.count, 8);
    stream.on_error.retry = std::min(stream.on_error.retry, 3U);
    stream.loop_timeout = std::min(stream.loop_timeout.value_or(Duration::max()), Duration(100'000));
  }
  for (const auto& [name, loaded] : scenario.models) {
    if (!is_small(*loaded->model)) return false;
    // The reference follows an endless loop for a million rounds.
    if (has_loop(*loaded->model)) scenario.values = Values::kNever;
  }
  return true;
}

void run_briefly(const Scenario& scenario) {
  Recorder recorder(scenario);
  World world(scenario, {.readers = {&recorder}});
  world.start_workload();
  int actions = 0;
  world.loop().run_ready([&] { return ++actions > kMaxActions; });
  world.events().send(world.closing_event());

  const Report report = recorder.report();
  std::ostringstream out;
  out << summarize(report);
  write_json(report, out);
  write_junit(report, out);
}

}  // namespace

bool try_scenario(std::string_view text) {
  try {
    const ScenarioSource source{std::string(text), "fuzz.yaml"};
    if (reaches_outside(*document_of(source))) return false;
    Scenario scenario = load_scenario(source);
    if (shorten(scenario)) run_briefly(scenario);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;  // A constant may be larger than a fuzzer allows itself.
  }
}

}  // namespace nnemu::fuzz
