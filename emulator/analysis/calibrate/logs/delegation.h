#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/analysis/calibrate/logs/log.h"
#include "emulator/analysis/calibrate/logs/text_log.h"

// Works out which nodes an accelerator's delegate ran.
namespace nnemu::calibrate {

enum class DelegateKind { kCpu, kGpu, kNnapi, kOtherAccelerator };

// Classifies a delegate or an execution provider by any of the names that logs give it.
DelegateKind kind_of_delegate(std::string_view name);

// Uses the delegates' lines, which give counts and operators but no nodes. Returns nothing if no line is
// about an accelerator. Throws InputError if two accelerators shared the model.
std::optional<Delegation> delegation_from_reports(const TextRun& run, const LoggedModel& model,
                                                  const std::string& file);

// Uses a per-operator profile to complete what the delegate's lines `reported`.
Delegation delegation_in(const std::vector<KernelTime>& kernels, const source::Subgraph& graph,
                         Delegation reported);

}  // namespace nnemu::calibrate
