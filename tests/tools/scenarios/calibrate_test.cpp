#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <regex>
#include <utility>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using CalibrateCommand = Shell;

constexpr std::string_view kThreeRows =
    "model,width,size,latency_ms\nmobilenet_v1,0.25,32,1\nmobilenet_v1,0.25,96,2\nmobilenet_v1,0.5,96,5\n";

TEST_F(CalibrateCommand, AnyFileNameStaysTextInAProfileThatRuns) {
  folder.write("a: \"b\" #c\nslots: 9.csv", kThreeRows);
  ASSERT_EQ(run("nnemu calibrate a*.csv --output phone.yaml"), 0) << err;
  EXPECT_THAT(out, testing::HasSubstr("leave-one-out"));
  ASSERT_EQ(run("nnemu run builtin:mobilenet_v1 --device phone.yaml --set values=never --json report.json"
                " --set 'models.model={builtin: mobilenet_v1, width: 0.5, size: 96}'"),
            0)
      << err;
  EXPECT_EQ(report()["devices"][0]["slots"], 1);
  EXPECT_NEAR(report()["streams"][0]["latency_ns"]["mean"].get<double>(), 5e6, 5e5);
}

TEST_F(CalibrateCommand, StandardOutputCanHoldTheProfileAlone) {
  folder.write("t.csv", kThreeRows);
  ASSERT_EQ(run("nnemu calibrate t.csv --output t.yaml >/dev/null; nnemu calibrate t.csv --output -"), 0);
  EXPECT_EQ(out, read_text(folder.path() / "t.yaml"));
  EXPECT_THAT(err, testing::HasSubstr("Terms"));
}

TEST_F(CalibrateCommand, BadInputLeavesEveryFileAsItWas) {
  folder.write("t.csv", kThreeRows);
  folder.write("bad.csv", std::string(kThreeRows) + "missing.tflite,,,3\n");
  ASSERT_EQ(run("nnemu calibrate t.csv --output old.yaml"), 0);
  const std::string old_profile = read_text(folder.path() / "old.yaml");
  EXPECT_EQ(run("nnemu calibrate bad.csv --output old.yaml"), 2);
  EXPECT_THAT(err, testing::HasSubstr("bad.csv:5:"));
  EXPECT_EQ(read_text(folder.path() / "old.yaml"), old_profile);
  folder.write("hand-written.yaml", "slots: 2\n");
  EXPECT_EQ(run("nnemu calibrate t.csv --output hand-written.yaml"), 2);
  EXPECT_EQ(read_text(folder.path() / "hand-written.yaml"), "slots: 2\n");
  EXPECT_EQ(run("nnemu calibrate t.csv --output ./t.csv"), 2);
  EXPECT_EQ(read_text(folder.path() / "t.csv"), kThreeRows);
}

TEST_F(CalibrateCommand, ATableOfSeveralDevicesNeedsAFolder) {
  folder.write("t.csv", "phone,unit,model,latency_ms\n../a,cpu,mobilenet_v1,9\nb,npu,mobilenet_v1,1\n");
  EXPECT_EQ(run("nnemu calibrate t.csv --output t.yaml"), 2);
  ASSERT_EQ(run("nnemu calibrate t.csv --output-dir out >/dev/null && LC_ALL=C ls -A out"), 0) << err;
  EXPECT_EQ(out, "---a-cpu.yaml\nb-npu.yaml\n");
}

// Splits text into its numbers and the rest. A number followed by a unit is scaled by the unit's prefix.
std::pair<std::vector<double>, std::string> numbers_and_words(const std::string& text) {
  static const std::regex kNumber(R"(([0-9]+\.?[0-9]*)(?: ([kMGT])(?=OPS|B/s))?)");
  const std::string body = text.substr(0, text.rfind("\n#"));
  std::vector<double> numbers;
  for (std::sregex_iterator match(body.begin(), body.end(), kNumber); match != std::sregex_iterator();
       ++match) {
    const double thousands =
        (*match)[2].matched ? 1.0 + static_cast<double>(std::string_view("kMGT").find((*match)[2].str())) : 0;
    numbers.push_back(std::stod((*match)[1]) * std::pow(1000, thousands));
  }
  return {numbers, std::regex_replace(body, kNumber, "#")};
}

// This is the command in docs/profiles.md. Compilers round differently, so the numbers may differ a little.
TEST_F(CalibrateCommand, TheBuiltInPhonesAreItsOutput) {
  const std::string table = (source_folder() / "scenarios/measurements/phones").string();
  ASSERT_EQ(run("nnemu calibrate '" + table + "/latencies.csv' --models '" + table +
                "/graphs' --weight-memory coral-dev-board=7.16MiB --output-dir fitted"),
            0)
      << err;
  const std::filesystem::path committed = source_folder() / "scenarios/profiles/fitted";
  using Files = std::filesystem::directory_iterator;
  EXPECT_EQ(std::distance(Files(folder.path() / "fitted"), Files()),
            std::distance(Files(committed), Files()));
  for (const auto& file : Files(committed)) {
    SCOPED_TRACE(file.path());
    const auto [old_numbers, old_words] = numbers_and_words(read_text(file.path()));
    const auto [numbers, words] =
        numbers_and_words(read_text(folder.path() / "fitted" / file.path().filename()));
    ASSERT_EQ(words, old_words);
    for (std::size_t at = 0; at < numbers.size(); ++at)
      EXPECT_NEAR(numbers[at], old_numbers[at], 0.02 * old_numbers[at]);
  }

  std::smatch errors;
  ASSERT_TRUE(
      std::regex_search(out, errors, std::regex(R"(leave-one-family-out +394 +([0-9.]+)% +([0-9.]+)%)")));
  EXPECT_LE(std::stod(errors[1]), 15);
  EXPECT_LE(std::stod(errors[2]), 45);
}

}  // namespace
}  // namespace nnemu::test
