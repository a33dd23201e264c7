#pragma once

#include <ostream>

#include "emulator/report/text/findings.h"

// Each of these functions writes one self-contained page, which docs/reports.md describes.
namespace nnemu {

struct ComparisonReport;
struct Explanation;
namespace html {
class RunHistory;
}

// The history must have read the same events as the report's recorder.
void write_html(const Report& report, const html::RunHistory& history, std::ostream& out);
void write_html(const Explanation& explanation, std::ostream& out);
void write_html(const ComparisonReport& comparison, std::ostream& out);

}  // namespace nnemu
