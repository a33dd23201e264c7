#include "emulator/analysis/calibrate/calibration.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "tests/support/files.h"

namespace nnemu::calibrate {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Calibration fit_published(const std::string& device, const Selection& selection = {},
                          const std::vector<Term>& terms = default_terms()) {
  return fit_latency(
      read_measurements(test::source_folder() / "scenarios/measurements" / (device + ".csv"), selection),
      terms);
}

Calibration fit_table(std::string_view csv, const std::vector<Term>& terms = default_terms()) {
  const test::ScratchFolder folder;
  return fit_latency(read_measurements(folder.write("t.csv", csv)), terms);
}

// Returns the median latency of a few executions of a built-in model, in nanoseconds.
double time_in_a_run(const std::string& profile, const BuiltinModelSpec& model) {
  static const std::shared_ptr<ModelCache> cache = make_model_cache();
  const std::string text = fmt::format(
      "values: never\ndevices: [{{name: d, profile: {}}}]\nworkload: [{{devices: [d], count: 3}}]\n"
      "models: {{m: {{builtin: {}, width: {}, size: {}, type: {}}}}}",
      profile, model.name, model.width, model.size.value_or(224), element_name(model.type));
  const Report report = record_run(load_scenario({.text = text, .file = "run"}, cache.get()));
  EXPECT_TRUE(report.passed);
  return static_cast<double>(report.streams[0].latency.p50.count());
}

void expect_runs_as_predicted(const std::string& profile, const Calibration& calibration) {
  for (const PredictedRow& row : calibration.rows) {
    EXPECT_NEAR(time_in_a_run(profile, row.measurement.builtin), row.predicted, 100)
        << profile << ", " << row.measurement.label;
  }
}

TEST(Calibration, PredictsThePixel3sMiddleWidthsAndMobileNetV2) {
  const std::pair<const char*, const char*> paths[] = {{"pixel3-cpu", "type=float32"},
                                                       {"pixel3-cpu", "type=quant8_asymm"},
                                                       {"pixel3-gpu", "type=float32"},
                                                       {"pixel3-nnapi", "type=float32"},
                                                       {"pixel3-nnapi", "type=quant8_asymm"}};
  const test::ScratchFolder folder;
  ErrorSummary middle_widths;
  ErrorSummary version_2;
  for (const auto& [device, type] : paths) {
    const Calibration calibration =
        fit_published(device, {{parse_filter("", type)},
                               {parse_filter("", "width=0.5,0.75"), parse_filter("", "model=mobilenet_v2")}});
    ASSERT_EQ(calibration.fitted.rows, 8U);
    const std::string profile = folder.write("fitted.yaml", to_profile(calibration, "t.csv"));
    for (const auto& [row, predicted, left_out] : calibration.rows) {
      if (!row.held_out) continue;
      const double time = time_in_a_run(profile, row.builtin);
      EXPECT_NEAR(time, predicted, 100);
      (row.builtin.name == "mobilenet_v2" ? version_2 : middle_widths).add(time, *row.latency);
    }
  }
  EXPECT_EQ(middle_widths.rows, 40U);
  EXPECT_LT(middle_widths.mean, 0.08);
  EXPECT_EQ(version_2.rows, 5U);
  EXPECT_LT(version_2.worst, 0.25);
}

TEST(Calibration, TheBuiltInProfilesAreTheFitsOfTheirTables) {
  for (const char* device : {"pixel3-cpu", "pixel3-gpu", "pixel3-nnapi"}) {
    const Calibration calibration = fit_published(device);
    EXPECT_LT(calibration.fitted.mean, 0.08) << device;
    EXPECT_LT(calibration.fitted.worst, 0.25) << device;
    expect_runs_as_predicted(device, calibration);
  }
  for (const PredictedRow& row : fit_published("edge-tpu").rows)
    EXPECT_NEAR(time_in_a_run("edge-tpu", row.measurement.builtin), *row.measurement.latency, 1000);
}

TEST(Calibration, RefusesTooManyBuiltInModels) {
  std::string csv = "model,width,latency_ms\n";
  for (std::size_t row = 0; row <= kMaxBuiltinModels; ++row)
    csv += fmt::format("mobilenet_v1,3.{:04}1,5\n", row);
  EXPECT_THAT([&] { fit_table(csv); },
              testing::ThrowsMessage<InputError>(HasSubstr(":4098: there are more than 4096")));
}

TEST(Calibration, RecoversTheDeviceThatMadeItsRows) {
  const test::ScratchFolder folder;
  const std::string truth = folder.write(
      "truth.yaml",
      "latency: {dispatch: 300us, per_operation: 20us, memory: 5 GB/s, weights: 2 GB/s, transfer: 100 MB/s,"
      " compute: {default: 10 GOPS, quant8_asymm_signed: 40 GOPS}}");
  std::string csv = "model,width,size,type,latency_ms\n";
  for (const char* name : {"mobilenet_v1", "mobilenet_v2"}) {
    for (const OperandCode type : {OperandCode::kTensorFloat32, OperandCode::kTensorQuant8AsymmSigned}) {
      for (const auto& [width, size] : {std::pair(0.25, 32U), {0.25, 224U}, {0.75, 32U}, {0.75, 128U}}) {
        csv += fmt::format("{},{},{},{},{}\n", name, width, size, element_name(type),
                           time_in_a_run(truth, {name, width, size, type}) / 1e6);
      }
    }
  }
  const Calibration calibration =
      fit_table(csv, parse_terms("transfer, Dispatch, per_operation, memory, weights, compute"));
  EXPECT_THAT(to_profile(calibration, "t.csv"),
              HasSubstr("  compute: {default: 10 GOPS, quant8_asymm_signed: 40 GOPS, quant8_asymm: 40 GOPS}\n"
                        "  dispatch: 300us\n  memory: 5 GB/s\n  weights: 2 GB/s\n  per_operation: 20us\n"
                        "  transfer: 100 MB/s\n"));
  EXPECT_LT(calibration.left_out.worst, 1e-3);
  EXPECT_THAT(calibration.cautions, IsEmpty());
}

// The file is a QUANTIZE and two int8 activations, so it does a little work in float32.
TEST(Calibration, DoesNotLeaveOutTheOnlyRowOfAType) {
  const Calibration calibration = fit_table(fmt::format(
      "model,size,type,latency_ms\nmobilenet_v1,32,float32,9\nmobilenet_v1,32,int8,2\n{},,,1\n",
      (test::source_folder() / "tests/emulator/calibrate/int8_with_float_input.tflite").string()));
  EXPECT_EQ(calibration.rows.at(0).left_out, std::nullopt);
  EXPECT_EQ(calibration.left_out.rows, 2U);
}

TEST(Calibration, WarnsWhenTheDataIsInsufficient) {
  const std::string header = "model,width,size,type,latency_ms\n";
  const std::string one_width =
      "mobilenet_v1,.25,32,float32,2\nmobilenet_v1,.25,64,float32,3\nmobilenet_v1,.25,96,float32,5\n";
  EXPECT_THAT(fit_table(header + one_width).cautions,
              Contains(HasSubstr("separate weights and per_operation from dispatch")));
  EXPECT_THAT(fit_table(header + one_width + "mobilenet_v1,.25,32,float32,8").cautions,
              Contains(HasSubstr("Lines 2 and 5 measure the same model")));
  EXPECT_THAT(fit_table(header + one_width + "mobilenet_v1,.25,32,quant8_asymm,").cautions,
              Contains(HasSubstr("No fitted row computes in quant8_asymm")));

  const Calibration one_row = fit_table(header + "mobilenet_v1,.25,32,float32,2");
  EXPECT_THAT(one_row.cautions, Contains(HasSubstr("a close fit proves nothing")));
  EXPECT_EQ(one_row.left_out.rows, 0U);
}

}  // namespace
}  // namespace nnemu::calibrate
