#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using Models = App;

constexpr std::uint32_t kFirstOperands[] = {0, 1, 2};

TEST_F(Models, RejectNull) {
  start();
  ANeuralNetworksModel* model = unfinished_model();
  EXPECT_EQ(ANeuralNetworksModel_create(nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(nullptr, &kFourFloats), kNull);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValue(model, 1, nullptr, 4), kNull);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromMemory(model, 1, nullptr, 0, 4), kNull);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromModel(model, 1, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_setOperandExtensionData(model, 0, nullptr, 1), kNull);
  EXPECT_EQ(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 0, nullptr, 1, kFirstOperands),
            kNull);
  EXPECT_EQ(ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, kFirstOperands, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_relaxComputationFloat32toFloat16(nullptr, true), kNull);
  EXPECT_EQ(ANeuralNetworksModel_finish(nullptr), kNull);
  ANeuralNetworksModel_free(nullptr);
  EXPECT_EQ(ANeuralNetworksModel_finish(model), kOk);
}

TEST_F(Models, RejectBadDataAndStayUsable) {
  start();
  ANeuralNetworksModel* model = unfinished_model();
  const ANeuralNetworksOperandType no_dimensions = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, nullptr, 0, 0};
  const ANeuralNetworksOperandType no_count = {ANEURALNETWORKS_TENSOR_FLOAT32, 0, kShapeOfFour, 0, 0};
  const ANeuralNetworksSymmPerChannelQuantParams no_scales = {0, 4, nullptr};
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &no_dimensions), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &no_count), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValue(model, -1, &kInput, 4), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValue(model, 1, &kInput, 8), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromMemory(model, 1, shared_four().memory, 14, 4), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, &no_scales), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandExtensionData(model, 0, &kInput, 1), kBadData);
  for (const int code : {-1, 999, 20000, 1 << 16})
    EXPECT_EQ(ANeuralNetworksModel_addOperation(model, code, 1, kFirstOperands, 1, kFirstOperands + 2),
              kBadData)
        << code;
  EXPECT_EQ(ANeuralNetworksModel_finish(model), kOk);
}

TEST_F(Models, CannotChangeOnceFinishedOrInvalid) {
  start();
  ANeuralNetworksModel* spoiled = empty_model();
  EXPECT_EQ(ANeuralNetworksModel_finish(spoiled), kBadData);
  const ANeuralNetworksOperandType invalid = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, nullptr, 0, 0};
  const ANeuralNetworksSymmPerChannelQuantParams channels = {0, 4, nullptr};
  for (ANeuralNetworksModel* model : {doubling_model(), spoiled}) {
    EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &invalid), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_setOperandValue(model, 1, &kInput, 4), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromMemory(model, 1, shared_four().memory, 99, 4),
              kBadState);
    EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromModel(model, 1, doubling_model()), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, &channels), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_setOperandExtensionData(model, 0, nullptr, 0), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_addOperation(model, 20000, 1, kFirstOperands, 1, kFirstOperands),
              kBadState);
    EXPECT_EQ(ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, kFirstOperands, 1, kFirstOperands),
              kBadState);
    EXPECT_EQ(ANeuralNetworksModel_relaxComputationFloat32toFloat16(model, true), kBadState);
    EXPECT_EQ(ANeuralNetworksModel_finish(model), kBadState);
  }
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromModel(unfinished_model(), 1, spoiled), kBadState);
}

TEST_F(Models, SayWhichOperationsDevicesSupport) {
  start("devices: [{name: dsp, supports: {operations: [MUL]}}, {name: npu}]");
  const ANeuralNetworksDevice* devices[] = {device("dsp"), device("npu"), device("npu"), nullptr};
  ANeuralNetworksModel* model = doubling_model();
  bool supported = true;
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(model, devices, 1, &supported), kOk);
  EXPECT_FALSE(supported);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(model, devices, 2, &supported), kOk);
  EXPECT_TRUE(supported);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(model, devices, 3, &supported), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(model, devices + 2, 2, &supported), kNull);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(model, devices, 1, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(unfinished_model(), devices, 0, &supported),
            kBadData);
  EXPECT_EQ(ANeuralNetworksModel_getSupportedOperationsForDevices(unfinished_model(), devices, 1, &supported),
            kBadState);
}

TEST_F(Models, AnExtensionsOperationIsTimedOnItsDevice) {
  constexpr const char* kName = "com.example.warp";
  start(
      "devices: [{name: npu, extensions: [{name: com.example.warp, operand_types: [{code: 1, is_tensor: "
      "true, "
      "element_bytes: 4}], operations: {7: 5ms}}]}]");
  bool supported = false;
  EXPECT_EQ(ANeuralNetworksDevice_getExtensionSupport(device("npu"), kName, &supported), kOk);
  EXPECT_TRUE(supported);
  EXPECT_EQ(ANeuralNetworksDevice_getExtensionSupport(device("nnapi-reference"), kName, &supported), kOk);
  EXPECT_FALSE(supported);

  ANeuralNetworksModel* model = empty_model();
  ANeuralNetworksOperandType type = kFourFloats;
  ANeuralNetworksOperationType operation = 0;
  EXPECT_EQ(ANeuralNetworksModel_getExtensionOperandType(model, nullptr, 1, &type.type), kNull);
  EXPECT_EQ(ANeuralNetworksModel_getExtensionOperandType(model, "com.example.unknown", 1, &type.type), kOk);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &type), kBadData);
  EXPECT_EQ(ANeuralNetworksModel_getExtensionOperandType(model, kName, 1, &type.type), kOk);
  EXPECT_EQ(ANeuralNetworksModel_getExtensionOperationType(model, kName, 7, &operation), kOk);
  EXPECT_EQ(operation, 2 << 16 | 7);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &type), kOk);
  EXPECT_EQ(ANeuralNetworksModel_addOperand(model, &kFourFloats), kOk);
  EXPECT_EQ(ANeuralNetworksModel_setOperandExtensionData(model, 0, "data", 4), kOk);
  EXPECT_EQ(ANeuralNetworksModel_addOperation(model, operation, 1, kFirstOperands, 1, kFirstOperands + 1),
            kOk);
  EXPECT_EQ(ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, kFirstOperands, 1, kFirstOperands + 1),
            kOk);
  ASSERT_EQ(ANeuralNetworksModel_finish(model), kOk);

  ANeuralNetworksCompilation* compilation = unfinished_compilation("npu", model);
  EXPECT_EQ(ANeuralNetworksCompilation_addExtensionAttribute(compilation, kName, 1, "x", 1), kOk);
  EXPECT_EQ(ANeuralNetworksCompilation_addExtensionAttribute(compilation, kName, 1, nullptr, 0), kBadData);
  ASSERT_EQ(ANeuralNetworksCompilation_finish(compilation), kOk);
  Four output{};
  ANeuralNetworksExecution* execution = execution_into(output, compilation);
  EXPECT_EQ(ANeuralNetworksExecution_addExtensionAttribute(execution, kName, 1, "x", 1), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_addExtensionAttribute(execution, kName, 1, "y", 1), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kOk);
  EXPECT_EQ(executions.at(0).ended - executions[0].arrived, std::chrono::milliseconds(5));
}

}  // namespace
}  // namespace nnemu::test
