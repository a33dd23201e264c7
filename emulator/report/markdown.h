#pragma once

#include <ostream>

#include "emulator/report/report.h"

namespace nnemu {

// Writes a short account of the run for a pull request, in GitHub's and GitLab's Markdown: the verdict, what
// changed against the baseline, the failed expectations and each stream's figures.
void write_markdown(const Report& report, std::ostream& out);

}  // namespace nnemu
