#pragma once

#include <functional>
#include <string>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/scenario.h"

namespace nnemu {

struct ZooModel {
  std::string name;
  // Reads the model when it is needed, so that a large zoo is never in memory at once. Throws InputError.
  std::function<source::SharedGraph()> read;
  bool is_onnx = false;
};

// Lists the models that the arguments name: files, builtin:NAME, and the .tflite and .onnx files anywhere
// under folders. A file is listed once, whatever its names. If the scenario has entries for a file, those
// stand in for it, since they may give input shapes or signatures. Without arguments, this lists the
// scenario's models. Throws InputError for a path that does not exist, and for a folder without models.
std::vector<ZooModel> list_zoo(const std::vector<std::string>& arguments, const Scenario& scenario);

}  // namespace nnemu
