#pragma once

#include <span>
#include <string>

#include "emulator/report/report.h"

// Describes in words where a stream's time went.
namespace nnemu {

// Draws a bar for each height, which is from 0 to 1, as one line of text.
std::string bars(std::span<const double> heights);

// Returns, for example, "compute 80%, dispatch 20%". Returns an empty string if nearly all of the time is
// compute.
std::string describe_time(const StreamReport& stream);

// Draws the mean latency over the run as a row of bars. Returns an empty string if it hardly varied.
std::string describe_trend(const StreamReport& stream);

}  // namespace nnemu
