#include "emulator/html/pages.h"
#include "emulator/html/run_history.h"
#include "emulator/input/output_file.h"
#include "emulator/report/trace/trace_writer.h"
#include "tools/nnemu/outputs/output.h"

namespace nnemu::cli {
namespace {

class TraceOutput final : public Output {
 public:
  TraceOutput(const std::filesystem::path& path, const Scenario& scenario)
      : file_(path), writer_(scenario, file_.stream()) {}

  EventReader* reader() override { return &writer_; }

  void finish(const Report&) override {
    writer_.finish();
    file_.commit();
  }

 private:
  OutputFile file_;
  trace::TraceWriter writer_;
};

class PageOutput final : public Output {
 public:
  PageOutput(const std::filesystem::path& path, const RunSubject& run)
      : file_(path), history_(run.scenario, run.clients) {}

  EventReader* reader() override { return &history_; }

  void finish(const Report& report) override {
    write_html(report, history_, file_.stream());
    file_.commit();
  }

 private:
  OutputFile file_;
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
