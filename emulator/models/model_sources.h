#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "emulator/base/input_error.h"
#include "emulator/models/loaded_model.h"

// Where models come from. Every function throws InputError for bad input.
namespace nnemu {

struct TfliteOptions {
  // Shapes for inputs that the file leaves open, by tensor name or by position ("0").
  std::map<std::string, Dimensions> input_shapes;
  SourceLocation where;   // The line that asked for the file.
  std::string signature;  // The key of the signature to run. A file with several needs one.
};

// Reads and analyses a file. Its weights stay mapped, and are not touched.
source::SharedGraph read_tflite(const std::filesystem::path& file, const TfliteOptions& options = {});
// Reads a file and lowers all of it for NNAPI.
LoadedModel import_tflite(const std::filesystem::path& file, const TfliteOptions& options = {});

inline constexpr int kMaxBuiltinWidth = 4;
inline constexpr std::uint32_t kMaxBuiltinSize = 2048;
inline constexpr std::size_t kMaxBuiltinModels = 4096;  // Different ones, in a scenario or a table.

// A well-known architecture with seeded weights.
struct BuiltinModelSpec {
  std::string name;  // "mobilenet_v1"
  double width = 1.0;
  std::uint32_t size = 224;
  OperandCode type = OperandCode::kTensorFloat32;
  SourceLocation where;
  bool blank =
      false;  // Its weights are zeros that take no time or memory, for a model that is only sized up.
};

LoadedModel make_builtin_model(const BuiltinModelSpec& spec);
// "mobilenet_v1 0.5 128 float32". It is the same for specs of the same model.
std::string label_of(const BuiltinModelSpec& spec);
// Refuses `latest` if it brings the count of different ones past the limit.
void check_builtin_count(std::size_t count, const BuiltinModelSpec& latest);

struct BuiltinModelEntry {
  std::string_view name;
  std::string_view description;
  SharedModel (*build)(const BuiltinModelSpec&) = nullptr;
};
std::span<const BuiltinModelEntry> builtin_models();

}  // namespace nnemu
