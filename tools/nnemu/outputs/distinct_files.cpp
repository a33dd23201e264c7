#include "tools/nnemu/outputs/distinct_files.h"

#include <fmt/core.h>

#include "emulator/input/output_file.h"
#include "emulator/input/text.h"

namespace nnemu::cli {
namespace {

// The same for any two names of one file.
std::string identity_of(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored).string();
}

}  // namespace

void DistinctFiles::reads(const std::string& scenario) {
  uses_.emplace(identity_of(scenario), "the scenario");
}

void DistinctFiles::writes(std::string_view option, const std::string& path) {
  if (path == "/dev/null") return;
  const auto [earlier, is_new] = uses_.emplace(identity_of(path), fmt::format("--{}", option));
  if (is_new || earlier->first.empty()) return;
  line_.fail(fmt::format("{} and --{} are both {}", earlier->second, option, in_quotes(path)),
             "Give each its own file.");
}

}  // namespace nnemu::cli
