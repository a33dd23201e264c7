#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "emulator/frameworks/support/node_support.h"
#include "emulator/scenario/stream_spec.h"

// The delegates that an app can give to a framework. A delegate is a plug-in that takes nodes of a model from
// the framework's CPU kernels, and runs them on another device.
namespace nnemu::frameworks {

// The delegate of a device that is reached without NNAPI. It decides by its own rules, and asks no driver.
struct DirectDelegate {
  std::string device;
  NodeSupport support;
  // This is not ok if the device failed to say what it supports. ONNX Runtime then gives it no nodes.
  Status query_failure;
};

struct NnapiModel;

// Returns the NNAPI model that was translated earlier for the same graph and key, or else calls the function
// and keeps its result, unless that is null. The key covers everything else that the translation depends on.
using TranslationCache = std::function<std::shared_ptr<const NnapiModel>(
    std::span<const std::size_t> key, const std::function<std::shared_ptr<const NnapiModel>()>& translate)>;

// The options of TFLite's NNAPI delegate or ONNX Runtime's NNAPI provider. Its targets are the devices for
// which it compiles.
struct NnapiDelegate {
  // The name of the only target. If it is empty, every device but nnapi-reference is a target.
  std::string accelerator;
  // This matters only if `accelerator` is empty. If true, the delegate names no targets and NNAPI chooses the
  // devices, which may include nnapi-reference.
  bool allow_nnapi_cpu = false;
  TranslationCache translations;  // It may be empty.
};

struct Delegate {
  std::variant<NnapiDelegate, DirectDelegate> kind;
  // The delegate keeps at most this many partitions, and 0 means no limit. If it is absent, the limit is 3
  // for NNAPI, and for a direct device it is that of its rule set, if it has one.
  std::optional<std::size_t> max_partitions;
  // A partition with fewer nodes than this is not delegated.
  std::size_t min_nodes = 0;

  // Returns "nnapi", or the name of the direct device.
  std::string name() const {
    const auto* direct = std::get_if<DirectDelegate>(&kind);
    return direct != nullptr ? direct->device : "nnapi";
  }
};

// The words that messages use for a framework, and for the object in which it applies its delegates.
struct Terms {
  std::string_view framework;
  std::string_view instance;
};

constexpr Terms terms_of(Framework framework) {
  return framework == Framework::kOnnxRuntime ? Terms{"ONNX Runtime", "session"}
                                              : Terms{"TFLite", "interpreter"};
}

}  // namespace nnemu::frameworks
