#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "emulator/analysis/coverage/zoo.h"
#include "emulator/report/text/style.h"
#include "emulator/scenario/device_spec.h"

// emulator/analysis/coverage counts the models that run wholly on a device, and finds the few additions to
// the device that would let the most others do so. docs/coverage.md describes each field under its name in
// JSON.
namespace nnemu {

inline constexpr std::size_t kMaxAdditions = 5;

struct ModelCoverage {
  std::string model;
  std::uint64_t nodes = 0;
  std::optional<std::uint64_t> unsupported_nodes;  // It is absent if the framework could not place the model.
  bool whole = false;
  std::vector<std::string> needs;  // All of these together make the model run wholly on the device.
  std::string blocked_by;          // If no additions can do that, this says why.
};

// One operator, limit or feature level that some models need.
struct MissingSupportCount {
  enum class Kind { kOperator, kLimit, kFeatureLevel };
  std::string name;
  Kind kind = Kind::kOperator;
  std::uint64_t needed_by = 0;
  std::uint64_t gain_alone = 0;  // The number of models that need nothing else.
};
Names<MissingSupportCount::Kind> names_of(MissingSupportCount::Kind);

struct BestAdditions {
  std::vector<std::string> add;
  std::uint64_t whole = 0;  // The number of models that then run wholly on the device.
  std::uint64_t gain = 0;
  std::vector<std::string> gained_models;
};

struct UnreadableModel {
  std::string model;
  std::string problem;
  std::string remedy;
};

struct CoverageReport {
  std::string device;
  std::string access;  // This is "direct" or "nnapi".
  std::uint64_t whole = 0;
  // Entry k of these is the best set of at most k + 1 additions. `best` adds only operators.
  std::vector<BestAdditions> best;
  std::vector<BestAdditions> best_with_limits;
  std::vector<MissingSupportCount> missing;  // The one that most models need comes first.
  std::vector<ModelCoverage> models;
  std::vector<UnreadableModel> unreadable;  // These are in no count.
};

struct CoverageOptions {
  unsigned threads = 1;  // The result does not depend on the number of threads.
  std::function<void(std::size_t finished)> progress;
};

CoverageReport measure_coverage(const std::vector<ZooModel>& zoo, const DeviceSpec& device,
                                const CoverageOptions& options = {});

std::string summarize(const CoverageReport& coverage, const TextStyle& style = {});
void write_json(const CoverageReport& coverage, std::ostream& out);
// Writes a row for each model.
void write_csv(const CoverageReport& coverage, std::ostream& out);

}  // namespace nnemu
