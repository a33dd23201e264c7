#pragma once

#include <utility>
#include <vector>

#include "emulator/frameworks/support/node_support.h"

// ONNX defines some operators as functions of others. If ONNX Runtime has no kernel for one and no provider
// takes it, it offers the providers the function's body instead. Here the node stays whole, so a provider
// gets it only if it supports all of the body.
namespace nnemu::frameworks {

bool is_expanded_if_unclaimed(const source::Node& node);

// Returns the operators of the node's body that the device does not support. Each is the node under another
// name.
std::vector<std::pair<source::Node, Rejection>> check_function_body(const NodeSupport& support,
                                                                    const NodeContext& node);

// Returns false for a node that is never expanded.
bool supports_function_body(const NodeSupport& support, const NodeContext& node);

}  // namespace nnemu::frameworks
