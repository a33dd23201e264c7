#include "emulator/models/tflite/in_memory.h"

#include <algorithm>

#include "emulator/models/tflite/file.h"

namespace nnemu::tflite {
namespace {

// A flatbuffer starts with the offset of its root table, which its identifier follows.
constexpr std::size_t kIdentifierOffset = sizeof(flatbuffers::uoffset_t);

// A flatbuffer does not store its length, so this finds the shortest start of `memory` that holds all its
// tables.
std::size_t length_of_tables(std::string_view memory) {
  std::size_t too_short = 0;
  std::size_t enough = memory.size();
  while (enough - too_short > 1) {
    const std::size_t middle = too_short + (enough - too_short) / 2;
    (has_valid_tables(memory.substr(0, middle)) ? enough : too_short) = middle;
  }
  return enough;
}

// In a large file, weights and custom options follow the tables.
std::size_t length_of_file(const fb::Model& model, std::string_view memory) {
  std::size_t length = length_of_tables(memory);
  const auto include = [&](std::uint64_t offset, std::uint64_t size) {
    if (offset > 1) length = std::max<std::size_t>(length, offset + size);
  };
  for (std::size_t at = 0; at < size_of(model.buffers()); ++at)
    include(model.buffers()->Get(at)->offset(), model.buffers()->Get(at)->size());
  for (const fb::Subgraph* subgraph : *model.subgraphs()) {
    for (std::size_t at = 0; at < size_of(subgraph->operators()); ++at) {
      const fb::Operator& op = *subgraph->operators()->Get(at);
      include(op.custom_options_offset(), op.custom_options_size());
    }
  }
  return length;
}

// An interpreter adds tensors of its own after those of the file.
bool has_addresses(const fb::Model& model, const fb::Subgraph& subgraph, const char* file,
                   std::span<const TensorAddresses> tensors) {
  if (size_of(subgraph.tensors()) > tensors.size()) return false;
  bool has_match = false;
  for (std::size_t at = 0; at < size_of(subgraph.tensors()); ++at) {
    const fb::Tensor& stored = *subgraph.tensors()->Get(at);
    if (stored.name() != nullptr) {
      if (stored.name()->c_str() != tensors[at].name) return false;
      has_match = true;
    } else if (tensors[at].data != nullptr) {
      if (stored.buffer() >= size_of(model.buffers())) return false;
      const fb::Buffer& buffer = *model.buffers()->Get(stored.buffer());
      const void* data = span_of(buffer.data()).data();
      if ((buffer.offset() > 1 ? file + buffer.offset() : data) != tensors[at].data) return false;
      has_match = true;
    }
  }
  return has_match;
}

FileInMemory describe_file_in_memory(const fb::Model& model, std::uint32_t subgraph,
                                     std::string_view memory) {
  FileInMemory file{.contents = memory.substr(0, length_of_file(model, memory)),
                    .is_entry = size_of(model.signatures()) == 0 && subgraph == 0};
  for (std::size_t at = 0; at < size_of(model.signatures()) && !file.is_entry; ++at) {
    const fb::Signature& signature = *model.signatures()->Get(at);
    file.is_entry = signature.subgraph() == subgraph;
    if (file.is_entry && size_of(model.signatures()) > 1) file.signature = text_of(signature.key());
  }
  const fb::Subgraph& stored = *model.subgraphs()->Get(subgraph);
  for (const std::int32_t input : span_of(stored.inputs())) {
    const std::span<const std::int32_t> shape = span_of(entry_of(stored.tensors(), input, "tensor").shape());
    file.inputs.push_back({static_cast<std::uint32_t>(input), Dimensions(shape.begin(), shape.end())});
  }
  return file;
}

}  // namespace

std::optional<FileInMemory> find_file_in_memory(std::string_view memory, std::size_t inside,
                                                std::span<const TensorAddresses> tensors) {
  // Weights may contain the identifier by chance, so the search goes on until a file matches.
  for (std::size_t at = memory.rfind(fb::ModelIdentifier(), inside);
       at != std::string_view::npos && at >= kIdentifierOffset;
       at = memory.rfind(fb::ModelIdentifier(), at - 1)) {
    const std::string_view candidate = memory.substr(at - kIdentifierOffset);
    if (!has_valid_tables(candidate)) continue;
    const fb::Model& model = *fb::GetModel(candidate.data());
    for (std::uint32_t subgraph = 0; subgraph < size_of(model.subgraphs()); ++subgraph) {
      if (has_addresses(model, *model.subgraphs()->Get(subgraph), candidate.data(), tensors))
        return describe_file_in_memory(model, subgraph, candidate);
    }
  }
  return std::nullopt;
}

}  // namespace nnemu::tflite
