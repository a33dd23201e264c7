#include "emulator/input/output_file.h"
#include "emulator/report/json.h"
#include "emulator/report/junit.h"
#include "tools/nnemu/outputs/output.h"

namespace nnemu::cli {
namespace {

// A file that needs only the finished report.
class ReportFile final : public Output {
 public:
  using Writer = void (*)(const Report&, std::ostream&);

  ReportFile(const std::filesystem::path& path, Writer write) : file_(path), write_(write) {}

  void finish(const Report& report) override {
    write_(report, file_.stream());
    file_.commit();
  }

 private:
  OutputFile file_;
  Writer write_;
};

}  // namespace

std::unique_ptr<Output> open_json(const std::filesystem::path& file, const RunSubject&) {
  return std::make_unique<ReportFile>(file, write_json);
}

std::unique_ptr<Output> open_junit(const std::filesystem::path& file, const RunSubject&) {
  return std::make_unique<ReportFile>(file, write_junit);
}

}  // namespace nnemu::cli
