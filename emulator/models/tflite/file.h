#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/mapped_file.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/tflite/schema_generated.h"
#include "runtime/model/constant.h"

namespace nnemu::tflite {

// These two treat an absent vector as empty.
template <class T>
std::size_t size_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}

template <class T>
std::span<const T> span_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? std::span<const T>() : std::span(vector->data(), vector->size());
}

// The verifier checks that every table lies inside the file, but knows nothing of indexes between tables.
template <class T>
const T& entry_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables, std::int64_t index,
                  const char* noun) {
  if (index < 0 || static_cast<std::size_t>(index) >= size_of(tables)) {
    source::invalid("{} {} is used, but there are only {}", noun, index, size_of(tables));
  }
  return *tables->Get(index);
}

// Returns the entries of a list of int64. The verifier promises only that they are aligned to 4 bytes.
std::vector<std::int64_t> copy_of(const flatbuffers::Vector<std::int64_t>* vector);

// Returns a name from the file, made fit for messages and reports: valid UTF-8 on one line, of bounded
// length.
std::string text_of(const flatbuffers::String* name);

// Returns true if the contents start with a model whose tables all lie within them.
bool has_valid_tables(std::string_view contents);

// A mapped .tflite file that has passed the FlatBuffers verifier.
class File {
 public:
  // Throws InputError.
  File(const std::filesystem::path& path, const SourceLocation& where);

  const SourceLocation& location() const { return location_; }
  std::size_t size() const { return mapping_->bytes().size(); }
  const fb::Model& model() const { return *model_; }

  // The remaining functions throw source::InvalidModel.
  const fb::Subgraph& subgraph(std::int32_t index) const;
  fb::Code code_of(const fb::Operator& op) const;
  // Returns "CONV_2D", or a custom operator's own name.
  std::string name_of(const fb::Operator& op) const;
  std::int32_t version_of(const fb::Operator& op) const;
  std::span<const std::byte> custom_options(const fb::Operator& op) const;
  // Returns the stored bytes, which stay in the file, or null if the tensor is not a constant.
  std::shared_ptr<const Constant> data_of(const fb::Tensor& tensor) const;

 private:
  std::span<const std::byte> locate(const flatbuffers::Vector<std::uint8_t>* inside, std::uint64_t offset,
                                    std::uint64_t length) const;

  SourceLocation location_;
  std::shared_ptr<const MappedFile> mapping_;
  const fb::Model* model_ = nullptr;
};

}  // namespace nnemu::tflite
