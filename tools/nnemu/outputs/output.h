#pragma once

#include <filesystem>
#include <memory>

#include "emulator/report/report.h"

// The things that a run can write. Each is declared here, and has a line in the table in run_outputs.cpp.
namespace nnemu::cli {

// Opening one finds out whether it can be written. It hears the run's events, and is then given the report.
class Output {
 public:
  virtual ~Output() = default;
  virtual EventReader* reader() { return nullptr; }
  virtual void finish(const Report& report) = 0;
};

// The scenario outlives the output.
std::unique_ptr<Output> open_json(const std::filesystem::path& file, const Scenario& scenario);
std::unique_ptr<Output> open_junit(const std::filesystem::path& file, const Scenario& scenario);
std::unique_ptr<Output> open_saved_outputs(const std::filesystem::path& folder, const Scenario& scenario);

}  // namespace nnemu::cli
