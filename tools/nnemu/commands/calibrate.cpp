#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/base/output_file.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/outputs/result_files.h"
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

int calibrate_main(CommandLine& line) {
  std::optional<std::string> output;
  std::optional<std::string> terms;
  std::vector<std::string> only;
  std::vector<std::string> hold_out;
  line.option("output", "FILE", "Write the profile to FILE; - means standard output", output);
  line.option("only", "COLUMN=A,B", "Read only the rows with these values", only);
  line.option("hold-out", "COLUMN=A,B", "Predict the rows with these values, and do not fit them", hold_out);
  line.option("terms", "A,B", "Fit only these terms", terms);
  const std::filesystem::path csv = line.parse_one("CSV file");

  DistinctFiles files(line);
  protect_input(csv, "table");
  if (output) files.writes_yaml("output", *output);
  std::optional<OutputFile> file;
  if (output) file.emplace(*output, FileKind::kProfile);

  const calibrate::Selection selection{row_filters("--only", only), row_filters("--hold-out", hold_out)};
  const calibrate::Calibration calibration =
      calibrate::fit_latency(calibrate::read_measurements(csv, selection),
                             terms ? calibrate::parse_terms(*terms) : calibrate::default_terms());
  const std::string profile = to_profile(calibration, csv);
  if (file) {
    file->stream() << with_checksum(profile, FileKind::kProfile);
    file->commit();
  }
  const Channel channel = output && is_standard_output(*output) ? Channel::kError : Channel::kOutput;
  print(summarize(calibration, style_for(channel)), channel);
  if (!output) print("\nTo save the profile, add --output FILE.\n");
  return kExitPassed;
}

}  // namespace

constexpr Subcommand kCalibrateCommand = {
    .name = "calibrate",
    .usage = "CSV [OPTION...]",
    .summary = "Fit a device profile to measured latencies",
    .details = R"(
Each row of CSV is one model that ran entirely on the device. `model` is a built-in model, with its
`width`, `size` and `type`, or a .tflite file. A row with no `latency_ms` is only predicted.

  model,width,size,type,latency_ms
  mobilenet_v1,0.25,128,quant8_asymm,2.0
  detector.tflite,,,,11.4

By default it fits compute, dispatch, memory, weights and per_operation. --terms can add transfer.

  nnemu calibrate phone.csv --hold-out model=detector.tflite --output phone.yaml
  nnemu run other.tflite --device phone.yaml
)",
    .run = calibrate_main,
};

}  // namespace nnemu::cli
