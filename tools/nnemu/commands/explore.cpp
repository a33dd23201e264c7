#include <limits>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/search.h"
#include "emulator/base/mapped_file.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/core/format.h"
#include "tools/nnemu/explore/interruption.h"
#include "tools/nnemu/explore/search_flags.h"
#include "tools/nnemu/explore/search_outputs.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

int merge_shards(const std::vector<std::string>& files, SearchOutputs& outputs) {
  std::vector<explore::ShardFile> shards;
  shards.reserve(files.size());
  for (const std::string& file : files) {
    reject_standard_input(file, "result of explore");
    shards.push_back({file, explore::read_exploration(file)});
  }
  outputs.open();
  return outputs.finish(explore::merge(std::move(shards)));
}

// Hashes the files that the scenario refers to, so that shards which read different models, profiles or
// inputs are not merged. The result is empty if there are no such files.
std::string digest_of_named_files(const ScenarioSource& source) {
  // The scenario is loaded only so that the files that it reads are recorded.
  load_scenario(source);
  std::uint64_t sum = 0;  // A sum does not depend on the order of the files, which differs between machines.
  for (const std::filesystem::path& file : recorded_input_files()) {
    const MappedFile mapped(file, "input", std::numeric_limits<std::size_t>::max());
    if (mapped.text() != source.text) sum += static_cast<std::uint64_t>(hash_of(mapped.bytes()));
  }
  return sum == 0 ? "" : fmt::format("-{:016x}", sum);
}

explore::Exploration search_with_progress(const ScenarioSource& source, const explore::Settings& settings,
                                          explore::Shard shard, unsigned threads) {
  using Phase = explore::SearchOptions::Phase;
  std::optional<ProgressLine> line(std::in_place, shard.share_of(settings.runs), "runs");
  Phase shown = Phase::kSearching;
  const auto show = [&](Phase phase, std::uint64_t done, std::uint64_t total) {
    if (std::exchange(shown, phase) != phase) line.emplace(total, "causes shrunk");
    line->update(done);
  };
  return explore::search(source, settings, shard,
                         {threads, Interruption::stop_requested, Interruption::abort_requested, show});
}

int explore_main(CommandLine& line) {
  SearchFlags search_flags(line);
  SearchOutputs outputs(line);
  ScenarioOptions scenario_options(line);
  ThreadsOption threads(line);
  std::optional<std::string> stated_shard;
  bool merges = false;
  line.option("shard", "K/N",
              "Run only part K of N, counting from 0; under mpirun or srun, the default is the rank",
              stated_shard);
  line.flag("merge", "Merge the JSON files of all the shards of a search", merges);
  const std::vector<std::string> operands = line.parse();
  const explore::Settings settings = search_flags.settings();

  if (merges) {
    if (operands.empty() || stated_shard || scenario_options.any_given() || settings != explore::Settings())
      line.fail("--merge takes the shards' JSON files, and no search options",
                "For example: nnemu explore --merge part-*.json --json whole.json --output found.yaml");
    return merge_shards(operands, outputs);
  }
  if (operands.size() > 1) line.fail("it takes one scenario, and a command only after --");
  if (operands.empty() && settings.command.empty()) line.fail("no scenario or command is given");

  const explore::Shard shard = stated_shard ? explore::parse_shard(*stated_shard, "--shard")
                                            : explore::shard_from_launcher().value_or(explore::Shard());
  if (settings.fail_fast && !shard.is_whole())
    line.fail("--fail-fast does not work with several shards", "Leave it out, or pass --shard 0/1.");
  if (!stated_shard && !shard.is_whole()) outputs.act_as(shard);
  const ScenarioSource source =
      operands.empty() ? scenario_options.default_phone() : scenario_options.source(operands[0]);
  const std::string files_digest = digest_of_named_files(source);
  outputs.open();

  const Interruption interruption;
  int status = kExitFailed;
  try {
    explore::Exploration exploration = search_with_progress(source, settings, shard, threads.threads());
    exploration.digest += files_digest;
    status = outputs.finish(exploration);
  } catch (const explore::Stopped&) {  // NOLINT(bugprone-empty-catch): there is nothing to report yet.
  }
  Interruption::reraise();
  return status;
}

}  // namespace

constexpr Subcommand kExploreCommand = {
    .name = "explore",
    .usage = "[SCENARIO] [OPTION...] [-- COMMAND...]",
    .summary = "Search seeds and faults for failures, and shrink each to a small scenario",
    .details = R"(
Run 0 is the scenario as written, and run K adds K to its seed. A run fails if it fails an
expectation. A COMMAND also fails if it exits with an error, is killed by a signal, exceeds its time
limit, would hang for ever or leaks NNAPI objects after a fault. With no SCENARIO, it runs on the
default phone. Failures are grouped by cause. The exit status is 1 if there are any, or if no run
could have found one. Ctrl-C stops the search and reports what it has found so far.

  nnemu explore scenario.yaml --runs 10000 --output found.yaml
  nnemu explore scenario.yaml --invent-faults --effects fail,crash,delay
  nnemu explore -- ./app
  nnemu explore phone.yaml --output found.yaml -- ./app
  mpirun -n 8 nnemu explore scenario.yaml --invent-faults --json part.json
  nnemu explore --merge part-*.json --output found.yaml
)",
    .run = explore_main,
};

}  // namespace nnemu::cli
