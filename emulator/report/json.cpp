#include "emulator/report/json.h"

#include "emulator/report/json_reader.h"

namespace nnemu {

void write_json(const Report& report, std::ostream& out) { report_json::write_document(report, out); }

Report read_report(const std::filesystem::path& file) {
  return report_json::read_document<Report>(file, "report");
}

}  // namespace nnemu
