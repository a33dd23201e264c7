#include "emulator/analysis/calibrate/calibration.h"
#include "tests/emulator/models/tflite_writer.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

std::string sum_of_vectors(int elements) {
  TfliteWriter writer;
  const int x = writer.input(f32({elements}));
  return writer.bytes({writer.add(ADD, {x, x}, f32({elements}))});
}

TEST(TfliteMeasured, FilesBesideATableCanBeCalibratedOn) {
  const ScratchFolder folder;
  folder.write("small.tflite", sum_of_vectors(1000));
  folder.write("large one.TFLITE", sum_of_vectors(3000));
  folder.write("huge.tflite", sum_of_vectors(10'000));
  const calibrate::Calibration calibration = calibrate::fit_latency(
      calibrate::read_measurements(
          folder.write("t.csv", "model,latency_ms\nsmall.tflite,3\nlarge one.TFLITE,5\nhuge.tflite,\n")),
      {.terms = calibrate::parse_terms("compute,dispatch")});
  EXPECT_NEAR(calibration.rows[2].predicted, 12e6, 0.5e6);
}

TEST(TfliteMeasured, AModelWhoseWorkDependsOnItsInputsDoesNotBendTheFit) {
  TfliteWriter writer;
  const int branch = writer.begin_subgraph();
  writer.end_subgraph({writer.add(NEG, {writer.input(f32())})});
  const int chosen = writer.add(IF, {writer.input(flags()), writer.input(f32({4}))}, f32(),
                                fb::CreateIfOptions(writer.builder(), branch, branch));
  const ScratchFolder folder;
  folder.write("open.tflite", writer.bytes({chosen}));
  folder.write("fixed.tflite", sum_of_vectors(1000));
  const calibrate::Calibration calibration = calibrate::fit_latency(calibrate::read_measurements(
      folder.write("t.csv", "model,latency_ms\nfixed.tflite,1\nopen.tflite,50\n")));
  EXPECT_EQ(calibration.errors.fitted.rows(), 1U);
  EXPECT_THAT(calibration.cautions, testing::Contains(HasSubstr("open.tflite depends on its inputs")));
}

}  // namespace
}  // namespace nnemu::test
