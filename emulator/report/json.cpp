#include "emulator/report/json.h"

#include "emulator/report/json_document.h"

namespace nnemu {

void write_json(const Report& report, std::ostream& out) { report_json::write_document(report, out); }

}  // namespace nnemu
