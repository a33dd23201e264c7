#include "emulator/analysis/calibrate/calibration.h"

#include <gmock/gmock.h>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/core/format.h"
#include "tests/support/files.h"

namespace nnemu::calibrate {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Calibration fit_published(const std::string& device, const Selection& selection = {}) {
  return fit_latency(
      read_measurements(test::source_folder() / "scenarios/measurements" / (device + ".csv"), selection));
}

Calibration fit_table(std::string_view csv, const FitOptions& options = {}) {
  const test::ScratchFolder folder;
  return fit_latency(read_measurements(folder.write("t.csv", csv)), options);
}

// Returns the median latency of a few executions of a built-in model, in nanoseconds.
double time_in_a_run(const std::string& profile, const BuiltinModelSpec& model,
                     Route route = Route::kFramework) {
  static const std::shared_ptr<ModelCache> cache = make_model_cache();
  const std::string text = fmt::format(
      "values: never\ndevices: [{{name: d, profile: {}, access: [nnapi, direct]}}]\nworkload: [{{{}: [d], "
      "count: 3}}]\n"
      "models: {{m: {{builtin: {}, width: {}, size: {}, type: {}}}}}",
      profile, route == Route::kNnapi ? "devices" : "delegates", model.name, model.width,
      model.size.value_or(224), element_name(model.type));
  const Report report = record_run(load_scenario({.text = text, .file = "run"}, cache.get()));
  EXPECT_TRUE(report.passed);
  return static_cast<double>(report.streams[0].latency.p50.count());
}

TEST(Calibration, PredictsThePixel3sMiddleWidthsAndMobileNetV2) {
  const test::ScratchFolder folder;
  for (const char* device : {"pixel3-cpu", "pixel3-gpu", "pixel3-nnapi"}) {
    const Calibration calibration = fit_published(
        device, {{}, {parse_filter("", "width=0.5,0.75"), parse_filter("", "model=mobilenet_v2")}});
    EXPECT_LT(calibration.errors.held_out.mean(), 0.16) << device;
    const std::string profile = folder.write(std::string(device) + ".yaml", to_profile(calibration, "t.csv"));
    for (const PredictedRow& row : calibration.rows) {
      if (row.measurement.builtin.name == "mobilenet_v1" && row.measurement.builtin.size != 128U) continue;
      EXPECT_NEAR(time_in_a_run(profile, row.measurement.builtin) / row.predicted, 1, 1e-3)
          << row.measurement.label;
    }
  }
}

TEST(Calibration, TheFirstProfilesMatchTheirTables) {
  for (const char* device : {"pixel3-cpu", "pixel3-gpu", "pixel3-nnapi", "edge-tpu"}) {
    ErrorSummary errors;
    for (const Measurement& row :
         read_table(test::source_folder() / "scenarios/measurements" / (std::string(device) + ".csv")))
      errors.add(time_in_a_run(device, row.builtin, Route::kNnapi), *row.latency);
    EXPECT_LT(errors.mean(), 0.08) << device;
    EXPECT_LT(errors.percentile(1), 0.25) << device;
  }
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
      fit_table(csv, {.terms = parse_terms("transfer, Dispatch, per_operation, memory, weights, compute")});
  const Latency& latency = calibration.devices.at(0).spec.latency;
  EXPECT_THAT(latency.class_rates, IsEmpty());
  EXPECT_NEAR(latency.compute.fallback->per_second, 10e9, 1e9);
  EXPECT_NEAR(latency.compute.by_type.at(OperandCode::kTensorQuant8Asymm).per_second, 40e9, 4e9);
  EXPECT_NEAR(latency.transfer->per_second, 100e6, 10e6);
  EXPECT_LT(calibration.errors.left_out.percentile(1), 0.05);
}

TEST(Calibration, ThreeRowsMoveAProfileAndKeepItsShape) {
  const DeviceSpec start =
      load_scenario({.text = "devices: [{profile: galaxy-s24-npu}]", .file = "s"}).devices[0];
  std::string csv = "model,width,size,latency_ms\n";
  for (const auto& [name, width] :
       {std::pair("mobilenet_v1", 0.5), {"mobilenet_v1", 2.0}, {"mobilenet_v2", 1.0}})
    csv += fmt::format("{},{},224,{}\n", name, width,
                       2 * time_in_a_run("galaxy-s24-npu", {name, width, 224}) / 1e6);
  const Calibration calibration = fit_table(csv + "mobilenet_v2,2,320,\n", {.starts = {{"", start}}});
  EXPECT_NEAR(calibration.rows.back().predicted / time_in_a_run("galaxy-s24-npu", {"mobilenet_v2", 2, 320}),
              2, 0.2);

  const auto softmax = [](const DeviceSpec& device) {
    return device.latency.class_rates.at(OperatorClass::kSoftmax)
        .by_precision.at(ModelPrecision::kW8a16)
        .per_second;
  };
  EXPECT_NEAR(softmax(start) / softmax(calibration.devices[0].spec), 1.7, 0.4);
  EXPECT_THAT(to_profile(calibration, "t.csv"), HasSubstr("profile: galaxy-s24-npu\n"));
}

TEST(Calibration, KernelTimesSeparateClassesThatOneTotalCannot) {
  const test::ScratchFolder folder;
  std::vector<Measurement> rows =
      read_measurements(folder.write("t.csv", "model,unit,latency_ms\nmobilenet_v1,cpu,1\n"));
  Measurement& row = rows[0];
  row.latency = 0;
  for (const source::NodeIndex index : row.graph->main().nodes.indices()) {
    const source::Work& work = row.graph->main().nodes[index].work;
    const double speed = work.kind == source::WorkClass::kDepthwiseConvolution ? 2 : 50;
    row.kernels.push_back({.nodes = {index}, .time = work.operations() / speed + 5e3});
    *row.latency += row.kernels.back().time;
  }
  const Latency latency = fit_latency(rows).devices[0].spec.latency;
  const auto speed = [&](OperatorClass kind) {
    return latency.class_rates.at(kind).by_precision.at(ModelPrecision::kFloat32).per_second;
  };
  EXPECT_NEAR(speed(OperatorClass::kDepthwiseConvolution), 2e9, 0.5e9);
  EXPECT_NEAR(speed(OperatorClass::kPointwiseConvolution), 50e9, 10e9);
}

TEST(Calibration, TheCpusShareOfAPartitionedRunIsNotChargedToTheDevice) {
  const test::ScratchFolder folder;
  std::vector<Measurement> rows = read_measurements(
      folder.write("t.csv", "model,unit,latency_ms\nmobilenet_v1,gpu,25\nmobilenet_v1,gpu,\n"));
  const source::NodeIndex last{static_cast<std::uint32_t>(rows[0].graph->main().nodes.size() - 1)};
  rows[0].delegation = Delegation{.delegated_nodes = position(last), .cpu_nodes = {last}};
  rows[0].kernels = {{.nodes = {last}, .time = 20e6}};
  const Calibration calibration = fit_latency(rows);
  EXPECT_NEAR(calibration.rows[0].predicted, 25e6, 1e6);
  EXPECT_NEAR(calibration.rows[1].predicted, 5e6, 1e6);
}

TEST(Calibration, AFamilyIsLeftOutOfEveryDeviceAtOnce) {
  const auto left_out = [](double other_row) {
    const Calibration calibration = fit_table(fmt::format(
        "phone,unit,model,size,family,latency_ms\na,cpu,mobilenet_v1,32,one,1\nb,cpu,mobilenet_v1,64,one,{}\n"
        "a,cpu,mobilenet_v2,32,two,1\nb,cpu,mobilenet_v2,32,two,2\n",
        other_row));
    EXPECT_EQ(calibration.devices.size(), 2U);
    return std::pair(*calibration.rows[0].left_out, *calibration.rows[3].left_out);
  };
  const auto [same_family, other_family] = left_out(2);
  const auto [same_family_later, other_family_later] = left_out(4);
  EXPECT_EQ(same_family, same_family_later);
  EXPECT_LT(other_family, other_family_later);
}

TEST(Calibration, SpellingsOfOnePhoneAreOneDevice) {
  std::string csv = "phone,unit,model,width,size,latency_ms\n";
  for (const std::string phone : {"Galaxy S24", "GALAXY-S24", "galaxy\u00a0s24", "galaxy_s24", "Galaxy S24+"})
    csv += phone + ",npu,mobilenet_v1,.25,32,2\n";
  std::vector<std::string> names;
  for (const FittedDevice& device : fit_table(csv).devices) names.push_back(device.name);
  EXPECT_THAT(names, testing::ElementsAre("galaxy s24-npu", "galaxy s24+-npu"));
}

TEST(Calibration, DoesNotGuessWhichDeviceARowIsFrom) {
  const auto fit_with = [](const std::string& device) {
    return fit_table("phone,unit,runtime,model,width,size,latency_ms\na,npu,qnn,mobilenet_v1,.25,32,2\n" +
                     device + ",mobilenet_v1,.25,64,3");
  };
  EXPECT_THAT([&] { fit_with(",npu,qnn"); },
              testing::ThrowsMessage<InputError>(HasSubstr("t.csv:3: 'phone' is empty")));
  EXPECT_THAT([&] { fit_with("a,,qnn"); },
              testing::ThrowsMessage<InputError>(HasSubstr("t.csv:3: 'unit' is empty")));
  EXPECT_THAT(fit_with("a,npu,tflite").cautions, Contains(HasSubstr("different runtimes, qnn and tflite")));
}

TEST(Calibration, WarnsWhenTheDataIsInsufficient) {
  const std::string header = "model,width,size,type,latency_ms\n";
  const std::string one_width =
      "mobilenet_v1,.25,32,float32,2\nmobilenet_v1,.25,64,float32,3\nmobilenet_v1,.25,96,float32,5\n";
  const Calibration one_family = fit_table(header + one_width);
  EXPECT_THAT(one_family.cautions, Contains(HasSubstr("Fewer than 4 families")));
  EXPECT_GE(one_family.devices[0].spec.latency.accuracy->high, 2);
  EXPECT_THAT(fit_table(header + one_width + "mobilenet_v1,.25,32,float32,8").cautions,
              Contains(HasSubstr("Lines 2 and 5 measure the same model")));
  EXPECT_THAT(fit_table(header + one_width + "mobilenet_v1,.25,32,quant8_asymm,").cautions,
              Contains(HasSubstr("No fitted row computes in int8")));
  EXPECT_EQ(fit_table(header + "mobilenet_v1,.25,32,float32,2").errors.left_out.rows(), 0U);
}

}  // namespace
}  // namespace nnemu::calibrate
