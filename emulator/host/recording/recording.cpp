#include "emulator/host/recording/recording.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <initializer_list>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

#include "emulator/base/output_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/document/emit.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/variants.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

namespace fs = std::filesystem;
using reader::Node;

constexpr const char* kRecordedScenario = "scenario.yaml";
constexpr const char* kRecordedModels = "models";
constexpr const char* kRecordedInputs = "inputs";
// The lists of all streams together have at most this many times, so that the scenario is small enough to
// load.
constexpr std::size_t kMaxArrivalsListed = 300'000;

[[noreturn]] void fail_to_record(const fs::path& folder, const std::string& problem, std::string remedy) {
  throw WriteError({"--record " + printable(folder.string())}, "nothing was recorded: " + problem,
                   std::move(remedy));
}

[[noreturn]] void fail_to_write(const fs::path& folder, std::error_code error) {
  fail_to_record(folder, error.message(), "Give a folder that can be written, on a disk with free space.");
}

Node parse_generated(const std::string& yaml) { return *reader::parse_document(yaml, {"the recording"}); }

void append_entries(Node& mapping, const std::string& yaml) {
  const Node more = parse_generated(yaml);
  mapping.entries.insert(mapping.entries.end(), more.entries.begin(), more.entries.end());
}

bool has_key_among(const reader::Entry& entry, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys,
                             [&](std::string_view key) { return equal_ignoring_case(entry.key->text, key); });
}

void set_top_level(Node& document, std::string_view key, Node value) {
  append_entries(document, fmt::format("{{{}: null}}", key));
  document.entries.back().value = std::make_shared<const Node>(std::move(value));
}

// Makes the scenario's text, and gives the captured files their final names inside the capture folder.
class ScenarioWriter {
 public:
  ScenarioWriter(fs::path capture_folder, const std::string& phone)
      : folder_(std::move(capture_folder)), document_(parse_generated(phone)) {
    fs::create_directory(folder_ / kRecordedModels);
  }

  void add(const RecordedStream& recorded, std::size_t max_arrivals) {
    Node stream = parse_generated(
        fmt::format("{{name: {}, model: {}}}", yaml_string(recorded.name), model_name(recorded)));
    append_entries(stream, recorded.stream_keys);
    // Executions overlapped because several threads made them, and only these two modes let a stream's
    // overlap.
    const Node* mode = stream.find("mode");
    if (recorded.overlaps && (mode == nullptr || mode->text != name_of(Mode::kFenced))) {
      std::erase_if(stream.entries, [](const reader::Entry& entry) { return entry.key->text == "mode"; });
      append_entries(stream, "{mode: async}");
    }
    append_entries(stream, arrival_keys(recorded, max_arrivals));
    if (recorded.samples.empty()) {
      note(recorded, "nnemu could not read the program's inputs, so the stream uses random ones");
    } else {
      append_entries(stream, fmt::format("{{inputs: {}}}", move_samples(recorded)));
    }
    copy_expectations(recorded.client, stream);
    workload_.items.push_back(std::make_shared<const Node>(std::move(stream)));
  }

  const std::vector<std::string>& notes() const { return notes_; }

  // The real clock was for the program's own timers, and a replay has none.
  std::string text(bool is_timing_only) const {
    Node document = document_;
    std::erase_if(document.entries, [&](const reader::Entry& entry) {
      return has_key_among(entry, {"models", "workload", "clock"}) ||
             (is_timing_only && has_key_among(entry, {"values"}));
    });
    if (is_timing_only) append_entries(document, "{values: never}");
    set_top_level(document, "models", models_);
    set_top_level(document, "workload", workload_);
    std::string text = "# Recorded by `nnemu exec --record`.\n";
    for (const std::string& line : notes_) text += fmt::format("# {}.\n", line);
    return text + reader::emit_document(document, [](auto, const Node& scalar) { return scalar.text; });
  }

 private:
  void note(const RecordedStream& stream, std::string_view text) {
    notes_.push_back(fmt::format("{}: {}", stream.name, text));
  }

  // Returns the name of the stream's entry in `models`, which it adds if that is new.
  std::string model_name(const RecordedStream& stream) {
    std::string& file = files_[stream.model_file];
    if (file.empty()) {
      file = fmt::format("{}/model{}{}", kRecordedModels, files_.size(),
                         fs::path(stream.model_file).extension().string());
      fs::rename(folder_ / stream.model_file, folder_ / file);
    }
    std::string& name = names_[{file, stream.model_keys}];
    if (name.empty()) {
      name = fmt::format("model{}", names_.size());
      Node model = parse_generated(fmt::format("{{file: {}}}", file));
      append_entries(model, stream.model_keys);
      set_top_level(models_, name, std::move(model));
    }
    return name;
  }

  // Returns the folder that holds the stream's samples.
  std::string move_samples(const RecordedStream& stream) const {
    std::string folder = fmt::format("{}/stream{}", kRecordedInputs, workload_.items.size() + 1);
    fs::create_directories(folder_ / folder);
    for (std::size_t at = 0; at < stream.samples.size(); ++at)
      fs::rename(folder_ / stream.samples[at], folder_ / folder / fmt::format("{:03}", at + 1));
    return folder;
  }

  // Returns the shortest keys that give the stream its arrivals.
  std::string arrival_keys(const RecordedStream& stream, std::size_t max_arrivals) {
    FlowMapping keys;
    if (stream.start != Time()) keys.add("start", to_yaml(stream.start.time_since_epoch()));
    const std::vector<Time>& times = stream.arrivals;
    if (times.empty())
      note(stream, "no node was delegated, so nnemu saw no execution, and the stream has one");
    const Duration gap = times.size() > 1 ? times[1] - times[0] : Duration::zero();
    const auto has_other_gap = [&](Time earlier, Time later) { return later - earlier != gap; };
    const bool is_periodic =
        gap > Duration::zero() && std::ranges::adjacent_find(times, has_other_gap) == times.end();
    if (stream.is_back_to_back || is_periodic) {
      keys.add("count", std::to_string(std::max<std::size_t>(times.size(), 1)));
      if (!stream.is_back_to_back) keys.add("every", to_yaml(gap));
      return keys.text();
    }
    if (times.size() > max_arrivals)
      note(stream,
           fmt::format("only the first {} of its {} executions are listed", max_arrivals, times.size()));
    std::string list;
    for (std::size_t at = 0; at < std::min(times.size(), max_arrivals); ++at)
      list.append(at == 0 ? "" : ", ").append(to_yaml(times[at] - times[0]));
    keys.add("arrivals", "[" + list + "]");
    return keys.text();
  }

  // Copies the settings by which `nnemu exec` judged the compilation.
  void copy_expectations(ClientIndex client, Node& stream) const {
    const Node* workload = document_.find("workload");
    if (workload == nullptr) return;
    const std::vector<const Node*> given = workload->as_list();
    const std::size_t at = given.size() == 1 ? 0 : position(client);
    if (at >= given.size()) return;
    for (const reader::Entry& entry : given[at]->entries) {
      if (has_key_among(entry, {"deadline", "tolerance", "expect"})) stream.entries.push_back(entry);
    }
  }

  fs::path folder_;
  Node document_;
  Node models_{.kind = Node::Kind::kMapping};
  Node workload_{.kind = Node::Kind::kList};
  std::map<std::string, std::string> files_;  // Gives the final path of each captured model file.
  // Gives the name in `models` for each final path and its model keys.
  std::map<std::pair<std::string, std::string>, std::string> names_;
  std::vector<std::string> notes_;
};

// Returns true if the scenario loads only without values, because a model has custom operators.
bool check_recorded_scenario(const std::string& text, const fs::path& folder) {
  ScenarioSource source{.text = text, .file = "the recorded scenario", .folder = folder, .has_lines = false};
  try {
    load_experiment(source, *make_model_cache());
  } catch (const InputError& error) {
    fail_to_record(folder, fmt::format("nnemu cannot replay this program: {}", error.what()), {});
  }
  return !source.overrides.empty();
}

}  // namespace

Recording::Recording(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  for (const char* name : {kRecordedScenario, kRecordedModels, kRecordedInputs}) {
    if (!fs::exists(fs::symlink_status(folder_ / name, error))) continue;
    throw InputError({"--record " + printable(folder_.string())},
                     fmt::format("{} already exists, and a recording replaces nothing",
                                 printable((folder_ / name).string())),
                     "Give another folder, or remove the earlier recording.");
  }
  for (fs::path missing = folder_;
       !missing.empty() && fs::symlink_status(missing, error).type() == fs::file_type::not_found;
       missing = missing.parent_path())
    created_folders_.push_back(missing);
  fs::create_directories(folder_, error);
  std::string pattern = (folder_ / ".recording-XXXXXX").string();
  if (!error && ::mkdtemp(pattern.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    remove_unsaved();
    fail_to_write(folder_, error);
  }
  capture_folder_ = pattern;
}

Recording::~Recording() { remove_unsaved(); }

void Recording::remove_unsaved() {
  std::error_code ignored;
  if (!capture_folder_.empty()) fs::remove_all(capture_folder_, ignored);
  if (is_saved_) return;
  for (const fs::path& path : published_) fs::remove_all(path, ignored);
  // This removes only empty folders, so anything that the program wrote there stays.
  for (const fs::path& path : created_folders_) ::rmdir(path.c_str());
}

std::vector<std::string> Recording::save(const ScenarioSource& phone) {
  const std::vector<RecordedStream>& streams = streams_.streams();
  if (!streams_.problem().empty()) fail_to_record(folder_, printable(streams_.problem()), {});
  if (streams.empty())
    fail_to_record(folder_, "the command ran no model", "Let it run each of its models at least once.");
  try {
    ScenarioWriter writer(capture_folder_, to_yaml(phone, folder_));
    for (const RecordedStream& stream : streams)
      writer.add(stream, std::max<std::size_t>(kMaxArrivalsListed / streams.size(), 1));
    publish(kRecordedModels);
    if (fs::exists(capture_folder_ / kRecordedInputs)) publish(kRecordedInputs);
    const bool is_timing_only = check_recorded_scenario(writer.text(false), folder_);
    OutputFile file(capture_folder_ / kRecordedScenario);
    file.stream() << writer.text(is_timing_only);
    file.commit();
    publish(kRecordedScenario);
    is_saved_ = true;

    std::vector<std::string> notes = writer.notes();
    notes.push_back("recorded " + printable((folder_ / kRecordedScenario).string()));
    return notes;
  } catch (const fs::filesystem_error& error) {
    fail_to_write(folder_, error.code());
  }
}

// The program may have created the same name since the constructor looked.
void Recording::publish(const char* name) {
  const fs::path target = folder_ / name;
  if (fs::exists(fs::symlink_status(target))) {
    fail_to_record(folder_, fmt::format("the command created {}", printable(target.string())),
                   "Give a folder that the command does not use.");
  }
  fs::rename(capture_folder_ / name, target);
  published_.push_back(target);
}

}  // namespace nnemu
