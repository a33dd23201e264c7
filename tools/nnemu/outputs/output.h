#pragma once

#include <filesystem>
#include <memory>

#include "emulator/base/output_file.h"
#include "emulator/report/recorder.h"

// The outputs that a run can write. Each has a row in the table in run_outputs.cpp.
namespace nnemu::cli {

// An output checks that it can be written when it is opened. It then receives the run's events, and finally
// the report.
class Output {
 public:
  virtual ~Output() = default;
  virtual EventReader* reader() { return nullptr; }
  virtual void write(const Report& report) = 0;
  // Puts the written files in place. It is called only after every output has been written, so that a full
  // disk leaves every existing file unchanged.
  virtual void commit() {}
};

// An output that is a single file. A subclass writes the contents to stream(), at the latest in fill().
class FileOutput : public Output {
 public:
  explicit FileOutput(const std::filesystem::path& path) : file_(path) {}

  void write(const Report& report) final {
    fill(report);
    file_.close();
  }
  void commit() final { file_.commit(); }

 protected:
  std::ostream& stream() { return file_.stream(); }

 private:
  virtual void fill(const Report& report) = 0;

  OutputFile file_;
};

// Describes the run that an output is opened for.
struct RunSubject {
  const Scenario& scenario;  // The scenario must outlive the output.
  Recorder::Clients clients;
};

// Opens an output whose format needs only the finished report.
template <void (*kWrite)(const Report&, std::ostream&)>
std::unique_ptr<Output> open_report(const std::filesystem::path& file, const RunSubject&) {
  struct ReportFile final : FileOutput {
    using FileOutput::FileOutput;
    void fill(const Report& report) override { kWrite(report, stream()); }
  };
  return std::make_unique<ReportFile>(file);
}

std::unique_ptr<Output> open_trace(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_html(const std::filesystem::path& file, const RunSubject& run);
std::unique_ptr<Output> open_saved_outputs(const std::filesystem::path& folder, const RunSubject& run);

}  // namespace nnemu::cli
