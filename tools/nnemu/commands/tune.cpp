#include "emulator/analysis/tune/tune.h"

#include <algorithm>
#include <filesystem>
#include <list>

#include "emulator/analysis/explore/results/scenario_files.h"
#include "emulator/base/text.h"
#include "emulator/scenario/variants.h"
#include "runtime/core/format.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

constexpr std::uint64_t kMaxTuneRuns = 1'000'000;
constexpr std::uint64_t kProgressStepsOfPhone = 100;

template <class Enum>
Enum option_value_named(const CommandLine& line, std::string_view option, const std::string& word) {
  if (const std::optional<Enum> value = find_by_name<Enum>(word)) return *value;
  std::vector<std::string_view> known;
  for (const Named<Enum>& entry : names_of(Enum())) known.push_back(entry.name);
  line.fail(fmt::format("--{} cannot be {}", option, in_quotes(word)), suggest(word, known));
}

// The scenarios that `tune` writes, which are one for each phone.
class TunedFiles {
 public:
  // With several phones, each file has its phone's name added. A pipe gets them all as one YAML stream.
  TunedFiles(const std::string& output, const std::vector<std::string>& phones, DistinctFiles& names) {
    for (const std::string& phone : phones) {
      const std::string path =
          phones.size() > 1 ? explore::sibling_of(output, device_name_for(phone)).string() : output;
      if (path != output || files_.empty()) {
        names.writes_yaml("output", path);
        files_.emplace_back(path, FileKind::kTuned);
      }
      targets_.push_back({path, &files_.back()});
    }
  }

  // Returns the folder that the paths in the scenarios are relative to.
  std::filesystem::path folder() const {
    return is_standard_output(targets_.front().path)
               ? ""
               : std::filesystem::path(targets_.front().path).parent_path();
  }

  // Writes the scenarios to temporary files. A phone with no result leaves its file as it was.
  void write(std::span<tune::Tuning> tunings, const std::string& origin) {
    for (std::size_t at = 0; at < tunings.size(); ++at) {
      tune::Tuning& tuning = tunings[at];
      if (!is_standard_output(targets_[at].path)) tuning.output = targets_[at].path;
      if (!tuning.passed()) continue;
      OutputFile* file = targets_[at].file;
      std::string heading = fmt::format("# Placed by nnemu tune from {}, for {}.\n", printable(origin),
                                        tuning.goal == tune::Goal::kEnergy ? "low energy" : "low latency");
      for (const std::string& note : tuning.notes) heading += fmt::format("# {}\n", printable(note));
      const bool is_shared = !written_.empty() && written_.back() == file;
      file->stream() << (is_shared ? "---\n" : "")
                     << with_checksum(heading + tuning.scenario, FileKind::kTuned);
      if (!is_shared) written_.push_back(file);
    }
    for (OutputFile* file : written_) file->close();
  }

  void commit() {
    for (OutputFile* file : written_) file->commit();
  }

 private:
  struct Target {
    std::string path;
    OutputFile* file = nullptr;
  };

  std::list<OutputFile> files_;
  std::vector<Target> targets_;
  std::vector<OutputFile*> written_;
};

int tune_main(CommandLine& line) {
  ScenarioOptions options(line);
  tune::Settings settings;
  std::optional<std::string> output;
  line.option("output", "FILE", "Write the best scenario; with several phones, each gets FILE-PHONE.yaml",
              output);
  std::optional<std::string> goal;
  line.option("minimize", "FIGURE", "energy or latency; the default is energy if there are expectations",
              goal);
  std::vector<std::string> precisions;
  line.option("precision", "A,B,C", "Also try each float model as if converted, such as to int8; unchecked",
              precisions);
  line.flag("allow-unchecked", "Allow placements that may change values which are not computed",
            settings.allow_unchecked);
  line.option("runs", "N", "Make about this many full runs; the default takes a few seconds", settings.runs);
  ThreadsOption parallel(line);
  std::optional<std::string> json;
  line.option("json", "FILE", "Write the choices as JSON; - means standard output, instead of the summary",
              json);

  const std::string scenario = line.parse_one("scenario");
  settings.threads = parallel.threads();
  if (goal) settings.goal = option_value_named<tune::Goal>(line, "minimize", *goal);
  for (const std::string& list : precisions) {
    for (const std::string& word : split_list(list)) {
      const auto precision = option_value_named<ModelPrecision>(line, "precision", word);
      if (std::ranges::count(settings.precisions, precision) == 0) settings.precisions.push_back(precision);
    }
  }
  if (settings.runs == 0 || settings.runs > kMaxTuneRuns)
    line.fail("--runs must be from 1 to " + with_commas(kMaxTuneRuns), "Leave it out for the default.");

  std::vector<std::string> phones = options.phones();
  if (phones.empty()) phones.emplace_back();
  // Every phone is loaded first, so that an error shows at once, and so that no output can replace an input.
  std::vector<ScenarioSource> sources;
  const std::shared_ptr<ModelCache> models = make_model_cache();
  for (const std::string& phone : phones)
    load_experiment(sources.emplace_back(options.source_on_phone(scenario, phone)), *models);
  DistinctFiles names(line);
  std::optional<TunedFiles> scenario_files;
  std::optional<OutputFile> json_file;
  if (json) names.writes_report("json", *json);
  if (output) settings.folder = scenario_files.emplace(*output, phones, names).folder();
  if (json) json_file.emplace(*json);

  std::vector<tune::Tuning> tunings;
  ProgressLine progress(kProgressStepsOfPhone * phones.size(), "parts of the search");
  settings.progress = [&](double done) {
    progress.update(kProgressStepsOfPhone * tunings.size() +
                    static_cast<std::uint64_t>(std::min(done, 1.0) * kProgressStepsOfPhone));
  };
  for (const ScenarioSource& source : sources) tunings.push_back(tune::find_best(source, *models, settings));
  progress.clear();

  // No file is committed until all are written, so that a full disk leaves every existing file unchanged.
  if (scenario_files) scenario_files->write(tunings, sources.front().file);
  if (json_file) {
    tune::write_json(tunings, json_file->stream());
    json_file->commit();
  }
  if (scenario_files) scenario_files->commit();
  if (output && is_standard_output(*output)) {
    print(tune::summarize(tunings, style_for(Channel::kError)), Channel::kError);
  } else if (!json || !is_standard_output(*json)) {
    print(tune::summarize(tunings, style_for(Channel::kOutput)));
  }
  return std::ranges::all_of(tunings, &tune::Tuning::passed) ? kExitPassed : kExitFailed;
}

}  // namespace

constexpr Subcommand kTuneCommand = {
    .name = "tune",
    .usage = "SCENARIO [OPTION...]",
    .summary = "Find the best placement of all streams and stages, and write it as a scenario",
    .details = R"(
It searches the devices, delegates, delegate options and float16 arithmetic of all models together.
It chooses the placement that meets the expectations with the least energy or, if there are none, the
one with the lowest latency. It never chooses one that gives wrong values. --phone takes a list here,
or `all`. The exit status is 1 if no placement meets the expectations.

  nnemu tune app.yaml --output best.yaml
  nnemu tune app.yaml --phone galaxy-s24,pixel-3 --precision int8 --output best.yaml
)",
    .run = tune_main,
};

}  // namespace nnemu::cli
