#include "emulator/analysis/calibrate/table/measurements.h"

#include <gmock/gmock.h>

#include "runtime/core/format.h"
#include "tests/support/files.h"

namespace nnemu::calibrate {
namespace {

using ::testing::HasSubstr;

// Returns the parsed rows on one line, or the error message.
std::string rows_of(std::string_view csv, const Selection& selection = {}) {
  const test::ScratchFolder folder;
  std::string text;
  try {
    for (const Measurement& row : read_table(folder.write("t.csv", csv), selection)) {
      text +=
          fmt::format("[{}: {}{}]", row.label, row.latency ? fmt::format("{:g}", *row.latency / 1e6) : "?",
                      row.held_out ? ", held out" : "");
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return text;
}

TEST(Measurements, ATableMeansTheSameHoweverItWasSaved) {
  for (const char* csv : {
           "model,width,latency_ms\nmobilenet_v1,0.5,1234.5\nmobilenet_v2,1,2.125\n",
           "\xef\xbb\xbfmodel,width,latency_ms\r\nmobilenet_v1,0.5,1234.5\r\nmobilenet_v2,1,2.125",
           "model,width,latency_ms\rmobilenet_v1,0.5,1234.5\rmobilenet_v2,1,2.125\r",
           "sep=;\nmodel;width;latency_ms\nmobilenet_v1;0,5;1.234,5\nmobilenet_v2;1;2,125\n",
           "model\twidth\tlatency_ms\nmobilenet_v1\t0,5\t1\u00a0234,5\nmobilenet_v2\t1\t2,125\n",
           "\"model\",\"width\",\"latency_ms\"\n\"mobilenet_v1\",\"0.5\",\"1,234.5\"\nmobilenet_v2,1,2.125\n",
           "Model times, \"May\",\n,,\n Model , WIDTH, Latency (ms)\n\nMobileNet v1, .5, 1234.5 ms,,\n,,\n"
           "# a remark, with commas, many, of "
           "them\nModel,width,latency_ms\nbuiltin:MOBILENET_V2,1.0,2125e-3\n",
           "note,latency_ms,model,width\n\"a, "
           "\"\"b\"\"\nc\",1234.5,mobilenet_v1,0.5\ncaf\xe9,2.125,mobilenet_v2,1",
           "```csv\nmodel,width,latency_ms\n,-,[ms]\nmobilenet_v1,0.5,1234.5\nmobilenet_v2,1,2.125\nTotal:,,"
           "1237\n```",
           "model,width,latency（ms）\nmobilenet\u00a0v1,０．５,1234.5\nmobilenet_v2,１,2.125\n",
       }) {
    EXPECT_EQ(rows_of(csv), "[mobilenet_v1 0.5 224 float32: 1234.5][mobilenet_v2 1 224 float32: 2.125]")
        << csv;
  }
}

TEST(Measurements, WhatIsAmbiguousOrWrongIsNamedWithItsLine) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"model;latency_ms\nmobilenet_v1;1,234", "t.csv:2: '1,234' could mean 1.234 or 1234"},
      {"model;latency_ms\nmobilenet_v1;1.234", "t.csv:2: '1.234' could mean 1.234 or 1234"},
      {"model,latency_ms\n\nmobilenet_v1,2,5", "t.csv:3: this row has 3 cells"},
      {"model,latency_ms,note\nmobilenet_v1,2,\"a\nb\"\nmobilenet_v1,-2", "t.csv:4: 'latency_ms' must be"},
      {"model,latency_ms\nmobilenet_v1,0", "t.csv:2: 'latency_ms' must be"},
      {"model,latency_ms\nmobilenet_v1,nan", "t.csv:2: 'latency_ms' must be"},
      {"model,latency_ms\nmobilenet_v1,2 fps", "t.csv:2: 'latency_ms' must be"},
      {"model,latency\nmobilenet_v1,2", "t.csv:2: 'latency' must be"},
      {"model,latency_s\nmobilenet_v1,3601", "t.csv:2: 'latency_s' must be"},
      {"model,latency_ms,precision\nmobilenet_v1,2,high", "t.csv:2: 'precision' must be"},
      {"model,latency_ms,input_shapes\na.onnx,2,1x3", "t.csv:2: 'input_shapes' must be"},
      {"model,latency_ms\n\"mobilenet_v1,2\n", "t.csv:2: a quote opens here"},
      {"model,latency_ms\n,2", "t.csv:2: this row has no model"},
      {"model,size,latency_ms\nmobilenet_v1,22.5,2", "t.csv:2: 'size' must be"},
      {"model,type,latency_ms\nmobilenet_v1,fast,2", "t.csv:2: 'type' must be"},
      {"model,latency_ms\n,us\nmobilenet_v1,2", "t.csv:2: this row has no model"},
      {"model,size,latency_ms\nmobilenet_v1,96,2\nmobilenet_v1,,3", "t.csv:3: 'size' is empty here"},
      {"model,input_size,latency_ms\nmobilenet_v1,96,2",
       "t.csv:1: the column 'input_size' might be a misspelling"},
      {"model,latency_ms,Latency MS\nmobilenet_v1,1,2", "t.csv:1: columns 2 and 3 are both"},
      {"title\nmodel,time\nmobilenet_v1,2", "t.csv:2: the header has no column 'latency_ms'"},
      {"model,latency_ms\n", "t.csv:1: there is no row to fit"},
      {"", "t.csv: there is no header row"},
      {std::string_view("\xff\xfem\0o\0", 6), "t.csv:1: there is a NUL byte here"},
  };
  for (const auto& [csv, message] : cases) EXPECT_THAT(rows_of(csv), HasSubstr(message));
}

TEST(Measurements, LettersOfEveryScriptCount) {
  EXPECT_EQ(rows_of("设备,model,latency_ms,备注\nA,mobilenet_v1,2,B\nB,mobilenet_v1,3,A",
                    {{parse_filter("", "设备=A")}}),
            "[mobilenet_v1 1 224 float32: 2]");
  EXPECT_THAT(rows_of("model,latency_ms\nmobilenet_v1 量化,2"), HasSubstr("'mobilenet_v1 量化'"));
}

TEST(Measurements, TypesMayHaveTensorFlowsNamesAndRowsMayEndEarly) {
  EXPECT_EQ(rows_of("model,type,latency_ms\nmobilenet_v1,UINT8,2\nmobilenet_v1,int8"),
            "[mobilenet_v1 1 224 quant8_asymm: 2][mobilenet_v1 1 224 quant8_asymm_signed: ?]");
}

TEST(Measurements, TimesMayHaveAnyUnit) {
  for (const char* csv : {
           "model,latency_us\nmobilenet_v1,12500",
           "model,Latency (\u00b5s)\nmobilenet_v1,12500",
           "model,latency_ns\nmobilenet_v1,1.25e7",
           "model;latency [s]\nmobilenet_v1;0,0125",
           "model,latency\nmobilenet_v1,12.5 ms",
           "model,latency\nmobilenet_v1,12500\u00a0US",
           "model,latency_ms\nmobilenet_v1,0.0125s",
           "model,latency\n,[us]\nmobilenet_v1,12500",
           "model,latency,unit\nmobilenet_v1,12500,us",
           "model,latency_us,latency_ms\nmobilenet_v1,1,12.5",
       }) {
    EXPECT_EQ(rows_of(csv), "[mobilenet_v1 1 224 float32: 12.5]") << csv;
  }
}

TEST(Measurements, ATableOfPhonesKeepsItsColumns) {
  const test::ScratchFolder folder;
  const std::vector<Measurement> rows = read_table(
      folder.write("t.csv",
                   "phone,unit,runtime,family,model,precision,input_shapes,latency_ms,log\n"
                   "Pixel-8,NPU,tflite,resnet,a.onnx,FP16,\"x: [1, 3]\",4,logs\\a.json\n,,,,a.onnx,,,5,"),
      {}, "graphs");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_THAT((std::vector{rows[0].phone, rows[0].unit, rows[0].runtime, rows[0].family}),
              testing::ElementsAre("pixel-8", "npu", "tflite", "resnet"));
  EXPECT_EQ(rows[0].file, "graphs/a.onnx");
  EXPECT_EQ(rows[0].log, folder.path() / "logs/a.json");
  EXPECT_EQ(rows[0].precision, ModelPrecision::kFloat16);
  EXPECT_EQ(rows[0].options.input_shapes.at("x"), (Dimensions{1, 3}));
  EXPECT_EQ(rows[1].precision, std::nullopt);
  EXPECT_NE(rows[0].label, rows[1].label);
}

TEST(Measurements, FiltersPickRowsByAnyColumn) {
  constexpr std::string_view kCsv =
      "phone;model;width;latency_ms\nA;mobilenet_v1;1,0;1\nA;mobilenet_v1;0,50;2\nB;unknown;x;y\nA;b.tflite;"
      ";";
  const RowFilter phone = parse_filter("--only", "Phone=a");
  EXPECT_EQ(rows_of(kCsv, {{phone}, {parse_filter("--hold-out", "width=0.5")}}),
            "[mobilenet_v1 1 224 float32: 1][mobilenet_v1 0.5 224 float32: 2, held out][b.tflite: ?]");
  EXPECT_THAT(rows_of(kCsv, {{phone}, {parse_filter("--hold-out", "width=0.5,0.7")}}),
              HasSubstr("--hold-out: no row has '0.7'"));
  EXPECT_THAT(rows_of(kCsv, {{parse_filter("--only", "phome=A")}}), HasSubstr("Did you mean 'phone'"));
}

}  // namespace
}  // namespace nnemu::calibrate
