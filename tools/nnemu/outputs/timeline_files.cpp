#include "emulator/report/html/pages.h"
#include "emulator/report/html/run_history.h"
#include "emulator/report/trace/trace_writer.h"
#include "tools/nnemu/outputs/output.h"

namespace nnemu::cli {
namespace {

class TraceOutput final : public FileOutput {
 public:
  TraceOutput(const std::filesystem::path& path, const Scenario& scenario)
      : FileOutput(path), writer_(scenario, stream()) {}

  EventReader* reader() override { return &writer_; }

 private:
  void fill(const Report&) override { writer_.finish(); }

  trace::TraceWriter writer_;
};

class PageOutput final : public FileOutput {
 public:
  PageOutput(const std::filesystem::path& path, const RunSubject& run)
      : FileOutput(path), history_(run.scenario, run.clients) {}

  EventReader* reader() override { return &history_; }

 private:
  void fill(const Report& report) override { write_html(report, history_, stream()); }

  html::RunHistory history_;
};

}  // namespace

std::unique_ptr<Output> open_trace(const std::filesystem::path& file, const RunSubject& run) {
  return std::make_unique<TraceOutput>(file, run.scenario);
}

std::unique_ptr<Output> open_html(const std::filesystem::path& file, const RunSubject& run) {
  return std::make_unique<PageOutput>(file, run);
}

}  // namespace nnemu::cli
