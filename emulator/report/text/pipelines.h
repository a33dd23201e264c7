#pragma once

#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

// Describes in words how a stream or pipeline kept up with its frames, and what its stages did.
namespace nnemu {

// Returns a number of frames or tokens each second, with as many digits as a reader needs.
std::string rate_text(double rate);

// Returns sentences about the frame rate, tokens, bottleneck, energy and throttling. It returns none for a
// stream that is not a pipeline and dropped nothing.
std::vector<std::string> describe_frames(const StreamReport& stream);

// Returns, for example, "gpu" or "npu + cpu".
std::string describe_stage_devices(const StreamReport& stage);
// Returns the fraction of the critical path of the pipeline's frames that the stage takes.
double critical_share(const StreamReport& pipeline, const StreamReport& stage);

// Returns a table with a row for each stage.
std::string stages_table(const StreamReport& pipeline, const TextStyle& style);

}  // namespace nnemu
