#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/models/loaded_model.h"
#include "emulator/models/lowering/target.h"
#include "emulator/models/model_file.h"
#include "tests/support/files.h"

namespace onnx {
class ModelProto;
}

namespace nnemu::test {

// A tensor as the model's author sees it.
struct OnnxArray {
  std::string type;
  Dimensions shape;
  std::vector<double> numbers;
};
std::ostream& operator<<(std::ostream& out, const OnnxArray& array);
// Parses "float32[2,1]=0.5,3".
OnnxArray parse_array(std::string_view text);
// Matches an array with the type and the shape of `text`, and with its numbers to within rounding.
testing::Matcher<const OnnxArray&> is_onnx_array(std::string_view text);

// Writes an .onnx file from a line of text, then imports and runs it. The line is `opset | inputs | nodes`:
//
//   13 | x:float[2,3] W:float[3,1]=1,2,3 | h=MatMul(x,W) y=Relu(h)
//
// An input whose name starts with a capital is a stored constant. One without numbers gets made-up ones,
// which lie between 0 and 1 if a + follows its shape. The nodes are in ONNX's own text syntax, and every
// result whose name starts with y is an output. Functions in the same syntax may follow after another |.
class OnnxModel {
 public:
  explicit OnnxModel(std::string_view text);
  ~OnnxModel();

  ::onnx::ModelProto& proto() { return *proto_; }
  const ScratchFolder& folder() const { return folder_; }
  ModelOptions& options() { return options_; }

  // Leaves a dimension of an input open.
  void open_dimension(int input, int axis, const std::string& name);
  // Moves a constant to external data, and returns the bytes that belong there.
  std::string make_external(int constant, const std::string& location, std::size_t offset = 0);

  std::filesystem::path write() const;
  source::SharedGraph read() const { return read_onnx(write(), options_); }
  LoadedModel lower(source::Target target = source::Target::kInternal) const;
  std::vector<OnnxArray> run(source::Target target = source::Target::kInternal) const;
  // Returns the message of the InputError that reading must throw.
  std::string refusal() const;

 private:
  std::unique_ptr<::onnx::ModelProto> proto_;
  std::vector<OnnxArray> inputs_;
  ModelOptions options_;
  ScratchFolder folder_;
};

// A model from one of this folder's .txt files, with the indented lines that follow it.
struct RecordedCase {
  std::string model;
  std::vector<std::string> lines;
};
std::vector<RecordedCase> recorded_cases(std::string_view file);

// Returns the names of a lowered model's operations.
std::vector<std::string_view> operation_names(const LoadedModel& loaded);

}  // namespace nnemu::test
