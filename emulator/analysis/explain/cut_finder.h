#pragma once

#include <map>
#include <tuple>

#include "emulator/analysis/explain/placement.h"
#include "emulator/simulation/devices/support/support_rules.h"

namespace nnemu {

// Finds what keeps each operation from the devices that a reader would expect it on: any device if it is on
// the CPU, and otherwise one that claims to be better, is faster, or holds most of the model.
class CutFinder {
 public:
  // All three must outlive it.
  CutFinder(const Scenario& scenario, const CompilationEnded& compilation, const StreamSpec* stream);

  // Fills in the times, reasons and cuts of a report whose operations are on these devices.
  void explain(std::span<const SourceOperation> sources, std::span<const DeviceIndex> devices,
               PlacementReport& report);

 private:
  // What one device makes of one model.
  struct Survey {
    IndexedVector<OperationIndex, std::optional<Refusal>> refusals;
    IndexedVector<OperationIndex, double> times;
    double total_time = 0;
  };

  const Survey& survey(DeviceIndex device, const Model& model);
  bool is_listed(DeviceIndex device) const;
  float claim(DeviceIndex device, const SourceOperation& source) const;

  std::vector<Cut> cuts_at(const SourceOperation& source, DeviceIndex chosen, DeviceIndex busiest);
  std::vector<Cut> cuts_if_uncovered(const SourceOperation& source);
  std::optional<Cut> missing_answer(DeviceIndex device) const;
  Cut why_not(DeviceIndex device, const SourceOperation& source, DeviceIndex chosen);
  Cut lost_claim(DeviceIndex device, const SourceOperation& source, DeviceIndex chosen) const;
  void file(Cut cut, std::size_t operation, PlacementReport& report);

  const Scenario& scenario_;
  const CompilationEnded& compilation_;
  std::vector<std::string> listed_;
  Preference preference_;
  DeviceIndex cpu_;
  std::map<std::pair<DeviceIndex, const Model*>, Survey> surveys_;
  std::map<std::tuple<std::string, Cut::Rule, std::size_t, std::string>, std::size_t> filed_;
};

}  // namespace nnemu
