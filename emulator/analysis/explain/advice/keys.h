#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/document/node.h"

namespace nnemu {

// The keys by which --set reaches the parts of one scenario, however it was written.
class ScenarioKeys {
 public:
  explicit ScenarioKeys(reader::SharedNode document) : document_(std::move(document)) {}

  std::string stream(std::size_t position, std::string_view key) const;  // "workload.camera.mode"
  std::string device(std::size_t position, std::string_view key) const;
  // What the scenario itself has under that device's supports.also, which an override would replace.
  std::vector<std::string> further_operations(std::size_t device) const;

 private:
  std::string entry(std::string_view list, std::size_t position, std::string_view key) const;

  reader::SharedNode document_;
};

}  // namespace nnemu
