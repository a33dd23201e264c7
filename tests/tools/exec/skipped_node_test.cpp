#include <gmock/gmock.h>

#include "tests/emulator/models/tflite_writer.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

class SkippedNode : public Shell {};

TEST_F(SkippedNode, TheNnapiDelegateDoesNotDequantizeAFloat16Input) {
  TfliteWriter file;
  const int half = file.input({fb::Element::FLOAT16, {4}});
  const int real = file.tensor(f32({4}));
  file.add({.code = DEQUANTIZE, .inputs = {half}, .outputs = {real}});
  folder.write("half.tflite", file.bytes({real}));
  folder.write("s.yaml",
               "{devices: [{name: npu}], models: {m: half.tflite}, workload: [{delegates: [nnapi]}]}");
  EXPECT_EQ(run("nnemu run s.yaml"), 1) << err;
  EXPECT_THAT(out, HasSubstr("CAST,"));
}

TEST_F(SkippedNode, ExplainSaysWhichRuleOfADriverRefusedIt) {
  ASSERT_EQ(run("nnemu explain builtin:keyword_spotter --device edge-npu --set values=never --set "
                "workload.app.framework=tflite"),
            0)
      << err;
  EXPECT_THAT(out, HasSubstr("supports.except[0]"));
}

}  // namespace
}  // namespace nnemu::test
