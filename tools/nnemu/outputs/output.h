#pragma once

#include <filesystem>
#include <memory>

#include "emulator/report/recorder.h"

// The things that a run can write. Each is declared here, and has a line in the table in run_outputs.cpp.
namespace nnemu::cli {

// Opening one finds out whether it can be written. It hears the run's events, and is then given the report.
class Output {
 public:
  virtual ~Output() = default;
  virtual EventReader* reader() { return nullptr; }
  virtual void finish(const Report& report) = 0;
};

struct RunSubject {
  const Scenario& scenario;  // It outlives the output.
  Recorder::Clients clients;
};

std::unique_ptr<Output> open_json(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_junit(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_trace(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_html(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_saved_outputs(const std::filesystem::path& folder, const RunSubject& run);

}  // namespace nnemu::cli
