#include "emulator/models/model_file.h"

#include <memory>
#include <string>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/nnapi/file.h"
#include "emulator/models/nnapi/graph_of.h"
#include "emulator/models/onnx/builder.h"
#include "emulator/models/onnx/file.h"
#include "emulator/models/onnx/optimizer/optimizer.h"

namespace nnemu {

bool is_onnx_file(const std::filesystem::path& file) {
  return to_lower(file.extension().string()) == ".onnx";
}

source::SharedGraph read_onnx(const std::filesystem::path& file, const ModelOptions& options) {
  const SourceLocation where = options.where.file.empty() ? SourceLocation{file.string()} : options.where;
  if (!options.signature.empty())
    throw InputError(where, "an ONNX model has no signatures", "Remove `signature`.");
  std::string remedy;
  try {
    const source::onnx::ModelDescription model = source::onnx::read_description(file, options.where);
    const source::onnx::InputShapes shapes =
        source::onnx::settle_input_shapes(model.graph, options.input_shapes, where);
    source::Graph graph = source::onnx::build_graph(model, shapes);
    if (shapes.has_open_dimensions)
      remedy = "The file leaves input dimensions open. Check that those in `input_shapes` suit this model.";
    source::analyse(graph);
    source::onnx::apply_basic_optimizations(graph.subgraphs[graph.entry]);
    return std::make_shared<const source::Graph>(std::move(graph));
  } catch (const std::runtime_error&) {
    source::rethrow_as_input_error(file.string(), remedy);
  }
}

source::SharedGraph read_model(const std::filesystem::path& file, const ModelOptions& options) {
  if (is_nnapi_file(file)) return source::graph_of(import_model(file, options));
  return is_onnx_file(file) ? read_onnx(file, options) : read_tflite(file, options);
}

LoadedModel import_model(const std::filesystem::path& file, const ModelOptions& options,
                         ExtensionRegistry* extensions) {
  if (is_nnapi_file(file)) {
    if (!options.signature.empty() || !options.input_shapes.empty()) {
      throw InputError(options.where, "a .nnapi model takes neither `signature` nor `input_shapes`",
                       "Remove it. If the model leaves a shape open, the stream's `inputs` give it.");
    }
    ExtensionRegistry none;
    return import_nnapi_file(file, extensions != nullptr ? *extensions : none, options.where);
  }
  if (!is_onnx_file(file)) return import_tflite(file, options);
  return source::lower_graph(read_onnx(file, options), source::Target::kInternal);
}

}  // namespace nnemu
