#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "emulator/base/mapped_file.h"
#include "runtime/model/constant.h"

namespace nnemu::source::onnx {

// The files in which a model keeps its weights. Each is mapped once, and none is read.
class ExternalData {
 public:
  using Keys = std::map<std::string, std::string>;  // A tensor's `location`, `offset` and `length`.

  explicit ExternalData(const std::filesystem::path& model);

  // Returns the bytes of a tensor, or null if its file does not exist. Throws InputError if the file is
  // outside the model's folder or too short, and InvalidModel if the keys are wrong.
  std::shared_ptr<const Constant> find(const Keys& keys, std::size_t bytes);

  std::size_t mapped_bytes() const { return mapped_bytes_; }

 private:
  std::shared_ptr<const MappedFile> map(const std::string& location);

  std::filesystem::path model_;
  std::map<std::string, std::shared_ptr<const MappedFile>> by_location_;
  std::map<std::filesystem::path, std::shared_ptr<const MappedFile>> by_path_;
  std::size_t mapped_bytes_ = 0;
};

}  // namespace nnemu::source::onnx
