#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "emulator/base/input_error.h"
#include "emulator/models/loaded_model.h"

// This part of the emulator reads model files and builds the built-in models. A reader decodes a file into
// the source graph of graph/graph.h. The kinds of node are in operators/, and lowering/lower.h turns nodes
// into models that compute their values. Every function here throws InputError for bad input.
namespace nnemu {

struct ModelOptions {
  // Shapes for inputs that the file leaves open, by tensor name or by position ("0").
  std::map<std::string, Dimensions> input_shapes;
  SourceLocation where;   // The line that asked for the file.
  std::string signature;  // The key of the signature to run. A file with several needs one.
};

// Reads and analyses a file. Its weights stay mapped, and are not touched.
source::SharedGraph read_tflite(const std::filesystem::path& file, const ModelOptions& options = {});
// Reads a file and lowers all of it for NNAPI.
LoadedModel import_tflite(const std::filesystem::path& file, const ModelOptions& options = {});

inline constexpr int kMaxBuiltinWidth = 4;
inline constexpr std::uint32_t kMaxBuiltinSize = 2048;
inline constexpr std::size_t kMaxBuiltinModels = 4096;  // Counts the different ones in a scenario or a table.

// A well-known architecture with seeded weights.
struct BuiltinModelSpec {
  std::string name;  // "mobilenet_v1"
  // The factor by which the number of channels is multiplied.
  double width = 1.0;
  // The side of the input image in pixels, or the number of audio frames or tokens. If it is absent, the
  // model's usual size applies.
  std::optional<std::uint32_t> size;
  OperandCode type = OperandCode::kTensorFloat32;
  SourceLocation where;
  // True if the model is only measured and never run. Its weights are then zeros that take no time or memory.
  bool blank = false;
  std::string signature;  // The signature to build. A model that has signatures needs one.
};

LoadedModel make_builtin_model(const BuiltinModelSpec& spec);
// Returns a label such as "mobilenet_v1 0.5 128 float32". Specs of the same model have the same label.
std::string label_of(const BuiltinModelSpec& spec);
// Throws an error about `latest` if `count` different built-in models are more than the limit.
void check_builtin_count(std::size_t count, const BuiltinModelSpec& latest);

struct BuiltinModelEntry {
  std::string_view name;
  std::string_view description;
  SharedModel (*build)(const BuiltinModelSpec&) = nullptr;
  std::uint32_t usual_size = 224;
  std::span<const std::string_view> signatures;
  bool is_float_only = false;
};
std::span<const BuiltinModelEntry> builtin_models();

}  // namespace nnemu
