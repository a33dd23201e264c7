#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/models/onnx/node_reader.h"
#include "emulator/models/operators/window.h"

// The decoders of ONNX's operators, by family. To add an operator, add a row to its family's table.
namespace nnemu::source::onnx {

// A name outside the standard domain is written with its domain, as in "com.microsoft:FusedConv".
using Decoders = std::vector<std::pair<std::string_view, Decoder>>;

Decoders elementwise_decoders();
Decoders tensor_decoders();
Decoders reduction_decoders();
Decoders image_decoders();
Decoders sequence_decoders();
Decoders quantization_decoders();
Decoders fused_decoders();

// Returns null for an operator that nnemu does not know.
Decoder find_decoder(std::string_view domain, std::string_view name);
// Returns every name that has a decoder, in alphabetical order.
std::vector<std::string_view> decoder_names();

// Decodes an operator that has no attributes.
template <class Kind>
Operator without_attributes(NodeReader& /*node*/) {
  return Kind{};
}

// Returns the attributes that convolutions and pooling share, for an expansion to pass on.
Attributes window_attributes(Expansion& expansion);
// Ends the expansion of ONNX Runtime's Attention or QAttention. `inputs` are the arguments of SelfAttention.
Operator finish_self_attention(NodeReader& node, Expansion& body, std::vector<std::string> inputs);
// Reads the attributes of a window, apart from `kernel_shape`, `group` and `ceil_mode`.
Window read_window(NodeReader& node);

}  // namespace nnemu::source::onnx
