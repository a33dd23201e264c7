// How tensors are stored, and what happens to damaged and oversized files.

#include <onnx/onnx_pb.h>

#include <fstream>

#include "emulator/models/lowering/lower.h"
#include "tests/emulator/onnx/onnx_model.h"

namespace nnemu::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kWeightedModel = "13 | x:float[1,2]=1,2 W:float[2,1]=10,100 | y=MatMul(x,W)";

std::string refusal_of_file(const fs::path& file) {
  try {
    read_onnx(file);
  } catch (const InputError& error) {
    EXPECT_EQ(error.where().file, file.string());
    return error.what();
  }
  ADD_FAILURE() << "The file was accepted.";
  return {};
}

std::string refusal_of_bytes(std::string_view bytes) {
  return refusal_of_file(ScratchFolder().write("model.onnx", bytes));
}

TEST(OnnxTensors, MayBeStoredInTypedLists) {
  OnnxModel model(
      "21 | x:float[2]=0,0 F:float[2] H:float[2] I:int8[2] N:int8[3] L:int64[2] | y0=Add(x,F) "
      "y1=Cast<to=1>(H) y2=Identity(I) y3=Cast<to=6>(N) y4=Identity(L)");
  auto& constants = *model.proto().mutable_graph()->mutable_initializer();
  for (::onnx::TensorProto& constant : constants) constant.clear_raw_data();
  for (const float number : {0.5F, -2.0F}) constants[0].add_float_data(number);
  constants[1].set_data_type(::onnx::TensorProto::FLOAT16);
  for (const int bits : {0x3c00, 0xc000}) constants[1].add_int32_data(bits);
  for (const int number : {-128, 5}) constants[2].add_int32_data(number);
  constants[3].set_data_type(22);  // This is int4, which packs two numbers into each entry.
  for (const int pair : {0x7f, 0x08}) constants[3].add_int32_data(pair);
  for (const std::int64_t number : {std::int64_t{-1}, std::int64_t{1} << 40})
    constants[4].add_int64_data(number);
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[2]=0.5,-2"), is_onnx_array("float32[2]=1,-2"),
                                       is_onnx_array("int8[2]=-128,5"), is_onnx_array("int32[3]=-1,7,-8"),
                                       is_onnx_array("int64[2]=-1,1099511627776")));
}

TEST(OnnxTensors, MayBeSparse) {
  OnnxModel model("13 | x:float[1]=0 W:float[2]=5,6 I:int64[2,2]=0,1,1,0 | y=Add(x,W)");
  ::onnx::GraphProto& graph = *model.proto().mutable_graph();
  ::onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer();
  *sparse.mutable_values() = graph.initializer(0);
  *sparse.mutable_indices() = graph.initializer(1);
  graph.clear_initializer();
  for (const int size : {2, 2}) sparse.add_dims(size);
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[2,2]=0,5,6,0")));
  sparse.set_dims(1, 1);
  EXPECT_THAT(model.refusal(), HasSubstr("'W'"));
}

TEST(OnnxTensors, AnInputWithAStoredValueIsAConstant) {
  OnnxModel model(kWeightedModel);
  model.proto().mutable_graph()->add_input()->set_name("W");
  EXPECT_EQ(model.read()->main().inputs.size(), 1);
}

TEST(OnnxTensors, MustHoldWhatTheirShapesNeed) {
  OnnxModel model(kWeightedModel);
  ::onnx::TensorProto& weights = *model.proto().mutable_graph()->mutable_initializer(0);
  weights.set_dims(1, 2);
  EXPECT_THAT(model.refusal(), HasSubstr("'W'"));
  weights.set_dims(1, -1);
  EXPECT_THAT(model.refusal(), HasSubstr("-1"));
  weights.set_dims(1, 1 << 30);
  EXPECT_THAT(model.refusal(), HasSubstr("2 GiB"));
}

TEST(OnnxExternalData, IsMappedAndNotCopied) {
  OnnxModel model(kWeightedModel);
  const fs::path file =
      model.folder().write("weights/all.bin", "abc" + model.make_external(0, "weights/all.bin", 3));
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[1,1]=210")));

  const source::SharedGraph graph = model.read();
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(3).put('!');
  EXPECT_EQ(graph->main().input(graph->main().nodes[source::NodeIndex{0}], 1)->data->bytes().front(),
            std::byte{'!'});
}

TEST(OnnxExternalData, ThatIsMissingLeavesAModelThatCanBeTimed) {
  OnnxModel model(kWeightedModel);
  model.make_external(0, "absent.bin");
  const source::Work work = model.read()->main().nodes[source::NodeIndex{0}].work;
  EXPECT_EQ(work.multiply_adds, 2);
  EXPECT_EQ(work.weight_bytes, 8);
  EXPECT_NE(model.lower(source::Target::kTimingOnly).model, nullptr);
  EXPECT_THAT(model.lower().custom_operators, ElementsAre(HasSubstr("absent.bin")));
}

TEST(OnnxExternalData, MustLieInTheModelsFolder) {
  const ScratchFolder elsewhere;
  const fs::path outside = elsewhere.write("weights.bin", std::string(8, '\0'));
  const std::string upwards = (".." / elsewhere.path().filename() / "weights.bin").string();
  for (const std::string& location : {outside.string(), upwards, "inner/../" + upwards,
                                      std::string("file_link"), std::string("folder_link/weights.bin")}) {
    OnnxModel model(kWeightedModel);
    fs::create_symlink(outside, model.folder().path() / "file_link");
    fs::create_symlink(elsewhere.path(), model.folder().path() / "folder_link");
    model.make_external(0, location);
    EXPECT_THAT(model.refusal(), HasSubstr("outside")) << location;
  }
}

TEST(OnnxExternalData, MayBeLinkedAsInADownloadCache) {
  OnnxModel model(kWeightedModel);
  const fs::path blob = model.folder().write("1234", model.make_external(0, "model.onnx_data"));
  const ScratchFolder snapshot;
  fs::create_symlink(model.write(), snapshot.path() / "model.onnx");
  fs::create_symlink(blob, snapshot.path() / "model.onnx_data");
  EXPECT_THAT(source::lower_graph(read_onnx(snapshot.path() / "model.onnx"), source::Target::kInternal)
                  .custom_operators,
              testing::IsEmpty());
}

TEST(OnnxExternalData, MustBeAWholeOrdinaryFile) {
  OnnxModel model(kWeightedModel);
  const fs::path file = model.folder().write("weights.bin", model.make_external(0, "weights.bin", 1));
  EXPECT_THAT(model.refusal(), HasSubstr("offset 1"));
  fs::remove(file);
  fs::create_directory(file);
  EXPECT_THAT(model.refusal(), HasSubstr("ordinary"));
  model.proto().mutable_graph()->mutable_initializer(0)->mutable_external_data(1)->set_value("-4");
  EXPECT_THAT(model.refusal(), HasSubstr("'-4'"));
}

TEST(OnnxFile, ThatIsNotAModelIsRefused) {
  const std::string whole = OnnxModel(kWeightedModel).proto().SerializeAsString();
  EXPECT_THAT(refusal_of_bytes(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(refusal_of_bytes("<!DOCTYPE html>"), HasSubstr("ONNX"));
  for (std::size_t length = 1; length < whole.size(); ++length)
    EXPECT_NE(refusal_of_bytes(whole.substr(0, length)), "") << length;
}

TEST(OnnxFile, ThatIsTooLargeForProtobufIsRefused) {
  const ScratchFolder folder;
  const fs::path file = folder.write("model.onnx", "");
  fs::resize_file(file, std::size_t{2} << 30);
  EXPECT_THAT(refusal_of_file(file), HasSubstr("2 GiB"));
}

TEST(OnnxFile, OfCountlessEmptyMessagesIsRefused) {
  // Protobuf merges repeated graphs, and each of these holds one node with 50 empty attributes.
  std::string graph = "\x3a\x66\x0a\x64";
  for (int count = 0; count < 50; ++count) graph += std::string("\x2a\x00", 2);
  std::string bytes;
  for (int count = 0; count < 40'000; ++count) bytes += graph;
  EXPECT_THAT(refusal_of_bytes(bytes), HasSubstr("too large"));
}

}  // namespace
}  // namespace nnemu::test
