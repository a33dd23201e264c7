#pragma once

#include <span>
#include <string>

#include "emulator/report/report.h"

// Where a stream's time went, in plain words. Each is empty if there is little to say.
namespace nnemu {

// "compute 80%, dispatch 20%"
std::string describe_time(const StreamReport& stream);

// Mean latency over the run as a row of bars.
std::string describe_trend(const StreamReport& stream);

// Waking up and reloading weights, with the time that an execution takes without them.
std::string describe_avoidable_time(const StreamReport& stream);

// Latency while cold against latency at the end, and which stream of the same model overtook it.
std::string describe_sustained(const StreamReport& stream, std::span<const StreamReport* const> others);

}  // namespace nnemu
