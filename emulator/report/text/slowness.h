#pragma once

#include <span>
#include <string>

#include "emulator/report/report.h"

// What a device's state cost a stream, in plain words. Each is empty if that was little.
namespace nnemu {

// Waking up and reloading weights, with the time that an execution takes without them.
std::string describe_avoidable_time(const StreamReport& stream);

// Latency while cold against latency at the end, and which stream of the same model overtook it.
std::string describe_sustained(const StreamReport& stream, std::span<const StreamReport* const> others);

}  // namespace nnemu
