#include "emulator/base/input_error.h"
#include "emulator/report/baseline/baseline.h"
#include "emulator/report/json_reader.h"

namespace nnemu {

Report read_baseline(const std::filesystem::path& file) {
  // A later version may add kinds of finding and metrics, so the parts that name those are not decoded.
  const auto keep_compared_parts = [](report_json::Json& json) {
    if (!json.contains("streams") || !json.contains("devices"))
      throw std::invalid_argument("only the reports of run and exec can be baselines");
    json.erase("baseline");
    for (const char* list : {"findings", "expectations", "faults", "compilations", "calls"})
      json[list] = report_json::Json::array();
    for (report_json::Json& stream : json["streams"]) {
      stream.erase("findings");
      if (!stream.contains("stages")) continue;
      for (report_json::Json& stage : stream["stages"]) stage.erase("findings");
    }
    for (report_json::Json& device : json["devices"]) {
      device.erase("findings");
      device["incidents"] = report_json::Json::array();
    }
  };
  auto report = report_json::read_document<Report>(file, "baseline", keep_compared_parts);
  if (report.streams.empty()) {
    throw InputError({file.string()}, "nothing ran in this baseline, so there is nothing to compare with",
                     "Write it again with --json, from a run that executes a model.");
  }
  return report;
}

}  // namespace nnemu
