#include <algorithm>
#include <cctype>
#include <deque>
#include <filesystem>

#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/base/output_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/load.h"
#include "emulator/scenario/profiles.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

std::vector<calibrate::RowFilter> row_filters(const std::string& option,
                                              const std::vector<std::string>& texts) {
  std::vector<calibrate::RowFilter> filters;
  filters.reserve(texts.size());
  for (const std::string& text : texts) filters.push_back(calibrate::parse_filter(option, text));
  return filters;
}

Scenario scenario_for_option(const std::string& option, const std::string& text) {
  return load_scenario({.text = text, .file = option, .has_lines = false});
}

// The new profile names the one that it builds on, and may be saved in any folder.
void start_from_profile(const std::string& profile, calibrate::FitOptions& options) {
  const bool is_file = find_builtin_profile(profile) == nullptr && std::filesystem::exists(profile);
  const std::string name = is_file ? std::filesystem::absolute(profile).string() : profile;
  const Scenario scenario = scenario_for_option(
      "--from", fmt::format("devices: [{{name: start, profile: {}}}]", yaml_string(name)));
  options.starts[""] = scenario.devices.front();
}

void start_from_phone(const std::string& phone, const std::vector<calibrate::Measurement>& rows,
                      calibrate::FitOptions& options) {
  const Scenario scenario = scenario_for_option("--phone", "phone: " + yaml_string(phone));
  options.cpu = options.starts["cpu"] = scenario.cpu;
  for (const DeviceSpec& device : scenario.devices) options.starts[device.name] = device;
  for (const calibrate::Measurement& row : rows) {
    if (options.starts.contains(row.unit)) continue;
    throw InputError(
        row.where,
        row.unit.empty() ? "this row does not say which unit of the phone it ran on"
                         : fmt::format("{} has no {}", printable(phone), in_quotes(row.unit)),
        "Give the column `unit` one of the phone's units, or start from one profile with --from.");
  }
}

// Reads "SIZE" or "PHONE=SIZE".
void add_weight_memory(const std::string& text, const std::vector<calibrate::Measurement>& rows,
                       calibrate::FitOptions& options) {
  const std::size_t sign = text.find('=');
  const std::string phone = sign == std::string::npos ? "" : to_lower(text.substr(0, sign));
  if (!phone.empty() && std::ranges::count(rows, phone, &calibrate::Measurement::phone) == 0)
    throw InputError({"--weight-memory"}, "no row is from the phone " + in_quotes(phone),
                     "Check the column `phone`.");
  const std::string size = sign == std::string::npos ? text : text.substr(sign + 1);
  options.weight_memory[phone] =
      reader::Size::read(*reader::parse_document(yaml_string(size), {"--weight-memory"}));
}

std::string file_name_of(const calibrate::FittedDevice& device) {
  std::string name = device.name.empty() ? "device" : device.name;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, '-');
  return name + ".yaml";
}

void write_profiles(const calibrate::Calibration& calibration, const std::filesystem::path& csv,
                    const std::filesystem::path& folder, DistinctFiles& distinct) {
  std::vector<std::string> profiles;
  profiles.reserve(calibration.devices.size());
  for (std::size_t at = 0; at < calibration.devices.size(); ++at)
    profiles.push_back(to_profile(calibration, csv, at));
  std::error_code reported_by_output_file;
  std::filesystem::create_directories(folder, reported_by_output_file);
  std::deque<OutputFile> files;
  for (std::size_t at = 0; at < profiles.size(); ++at) {
    const std::filesystem::path path = folder / file_name_of(calibration.devices[at]);
    distinct.writes_yaml("output-dir", path.string());
    files.emplace_back(path, FileKind::kProfile).stream() << with_checksum(profiles[at], FileKind::kProfile);
    files.back().close();
  }
  for (OutputFile& file : files) file.commit();
}

int calibrate_main(CommandLine& line) {
  std::optional<std::string> output;
  std::optional<std::string> folder;
  std::optional<std::string> models;
  std::optional<std::string> from;
  std::optional<std::string> phone;
  std::optional<std::string> terms;
  std::vector<std::string> only;
  std::vector<std::string> hold_out;
  std::vector<std::string> weight_memory;
  line.option("output", "FILE", "Write the profile to FILE; - means standard output", output);
  line.option("output-dir", "DIR", "Write a profile for each phone and unit of the table", folder);
  line.option("models", "DIR", "Look for the models in DIR instead of beside the table", models);
  line.option("from", "PROFILE", "Start from this profile, and change it only as far as the rows require",
              from);
  line.option("phone", "NAME", "Start from the units of this built-in phone", phone);
  line.option("only", "COLUMN=A,B", "Read only the rows with these values", only);
  line.option("hold-out", "COLUMN=A,B", "Predict the rows with these values, and do not fit them", hold_out);
  line.option("terms", "A,B", "Fit a plain sum of only these terms", terms);
  line.option("weight-memory", "[PHONE=]SIZE", "The device keeps this much of its weights on the chip",
              weight_memory);
  ThreadsOption parallel(line);
  const std::filesystem::path csv = line.parse_one("CSV file");
  reject_standard_input(csv.string(), "table");
  if (from.has_value() + phone.has_value() + terms.has_value() > 1)
    line.fail("--from, --phone and --terms cannot be combined", "Keep one of them.");
  if (output && folder) line.fail("--output and --output-dir cannot be combined", "Keep one of them.");

  DistinctFiles files(line);
  protect_input(csv, "table");
  // The CPU's share of a partitioned run is timed on a typical phone, unless --phone names one.
  calibrate::FitOptions options{
      .cpu = scenario_for_option("calibrate", fmt::format("cpu: {{profile: {}}}", kPhoneCpuProfile)).cpu,
      .threads = parallel.threads()};
  if (terms) options.terms = calibrate::parse_terms(*terms);
  if (from) start_from_profile(*from, options);
  if (output) files.writes_yaml("output", *output);
  std::optional<OutputFile> file;
  if (output) file.emplace(*output, FileKind::kProfile);

  const calibrate::Selection selection{row_filters("--only", only), row_filters("--hold-out", hold_out)};
  std::vector<calibrate::Measurement> rows =
      calibrate::read_measurements(csv, selection, models.value_or(""));
  if (phone) start_from_phone(*phone, rows, options);
  for (const std::string& text : weight_memory) add_weight_memory(text, rows, options);
  const calibrate::Calibration calibration = calibrate::fit_latency(std::move(rows), options);
  const bool has_several = calibration.devices.size() > 1;
  if (folder) {
    write_profiles(calibration, csv, *folder, files);
  } else if (file && has_several) {
    line.fail(fmt::format("the table holds {} devices, and --output writes one profile",
                          calibration.devices.size()),
              "Use --output-dir DIR, or pick one device with --only phone=NAME --only unit=NAME.");
  } else if (const std::string profile = to_profile(calibration, csv); file) {
    file->stream() << with_checksum(profile, FileKind::kProfile);
    file->commit();
  }
  const Channel channel = output && is_standard_output(*output) ? Channel::kError : Channel::kOutput;
  print(summarize(calibration, style_for(channel)), channel);
  if (!output && !folder)
    print(has_several ? "\nTo save the profiles, add --output-dir DIR.\n"
                      : "\nTo save the profile, add --output FILE.\n");
  return kExitPassed;
}

}  // namespace

constexpr Subcommand kCalibrateCommand = {
    .name = "calibrate",
    .usage = "CSV [OPTION...]",
    .summary = "Fit a device profile to measured latencies",
    .details = R"(
Each row of CSV is one measured model. `model` is a .tflite or .onnx file, or a built-in model with
its `width`, `size` and `type`. A row with no `latency_ms` and no `log` is only predicted. `unit` is
cpu, gpu or npu, and `precision` is that in which a float model was measured.

  model,unit,precision,latency_ms
  detector.onnx,npu,int8,1.4
  segmenter.tflite,npu,float16,11.4

It fits a speed for each class of operator, the bandwidths and the overheads. With --terms, it fits
a plain sum of some of compute, dispatch, memory, weights, per_operation and transfer instead.

  nnemu calibrate phone.csv --phone galaxy-s24 --output npu.yaml
  nnemu run other.tflite --device npu.yaml
)",
    .run = calibrate_main,
};

}  // namespace nnemu::cli
