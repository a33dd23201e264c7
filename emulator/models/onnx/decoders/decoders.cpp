#include "emulator/models/onnx/decoders/decoders.h"

#include <map>

#include "runtime/core/format.h"

namespace nnemu::source::onnx {
namespace {

const std::map<std::string_view, Decoder>& all_decoders() {
  static const auto kDecoders = [] {
    std::map<std::string_view, Decoder> decoders;
    for (const Decoders& family :
         {elementwise_decoders(), tensor_decoders(), reduction_decoders(), image_decoders(),
          sequence_decoders(), quantization_decoders(), fused_decoders()}) {
      decoders.insert(family.begin(), family.end());
    }
    return decoders;
  }();
  return kDecoders;
}

}  // namespace

Decoder find_decoder(std::string_view domain, std::string_view name) {
  const auto found =
      all_decoders().find(domain.empty() ? std::string(name) : fmt::format("{}:{}", domain, name));
  return found == all_decoders().end() ? nullptr : found->second;
}

std::vector<std::string_view> decoder_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, decoder] : all_decoders()) names.push_back(name);
  return names;
}

}  // namespace nnemu::source::onnx
