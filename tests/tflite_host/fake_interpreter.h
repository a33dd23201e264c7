#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/tflite_delegate/abi.h"

// This plays TFLite's side of the delegate interface, so that the plug-in can be tested without TensorFlow.
namespace nnemu::test {

namespace abi = tflite::abi;

// These are TFLite's operator codes.
enum class Builtin : std::int32_t {
  kAdd = 0,
  kRelu = 19,
  kRnn = 24,
  kCustom = 32,
  kNeg = 59,
  kUnique = 103,
  kWhile = 119
};

using LoadedDelegate = std::unique_ptr<abi::Delegate, void (*)(abi::Delegate*)>;

// Loads the library with RTLD_LOCAL, as Python does. Returns null if that fails, or if it makes no delegate.
LoadedDelegate load_delegate(const std::string& library,
                             const std::map<std::string, std::string>& options = {});

// Its tensors are float32. It cuts the plan wherever a node is not claimed, which equals TFLite's rule for a
// chain. Its own kernels are RELU and NEG, and any other node that stays on the CPU copies its input.
class FakeInterpreter {
 public:
  FakeInterpreter();
  FakeInterpreter(const FakeInterpreter&) = delete;
  FakeInterpreter& operator=(const FakeInterpreter&) = delete;
  ~FakeInterpreter();

  // A tensor that is given values is a constant. Tensor 0 is the input, and the last tensor is the output.
  int add_tensor(const std::vector<int>& shape, const std::vector<float>& values = {});
  int add_variable(const std::vector<int>& shape);
  // `options` holds the fields of the operator's C struct.
  void add_node(Builtin code, const std::vector<int>& inputs, int output,
                std::vector<std::int32_t> options = {}, const char* custom_name = nullptr);
  // Adds an input of four elements, and nodes that each read the one before.
  void add_chain(const std::vector<Builtin>& codes);
  // Points each tensor's name at the text "tensorN" in a model file, as TFLite does when it loads one.
  void name_tensors_from(const std::string& file);

  bool apply(abi::Delegate* delegate);
  // Resizes the input if necessary. Returns nothing if a node fails.
  std::vector<float> invoke(const std::vector<float>& input);

  std::vector<float>& values(int tensor) { return values_[tensor]; }
  // Has one letter for each node of the plan: 'D' for a delegate's partition, and 'c' for a CPU kernel.
  std::string plan_summary() const;

  std::string last_error;

 private:
  struct Node {
    abi::Node node{};
    abi::Registration registration{};
    std::vector<std::int32_t> options;
  };

  abi::IntArray* make_array(const std::vector<int>& values);
  abi::Partition describe_partition(const std::vector<int>& nodes);
  void resize(int tensor, const std::vector<int>& shape);
  void replace(const abi::Registration& registration, const abi::IntArray* claimed, abi::Delegate* delegate);
  void run_on_cpu(const Node& node);

  abi::Context context_{};
  std::vector<abi::Tensor> tensors_;
  std::deque<std::vector<float>> values_;
  std::deque<Node> nodes_;
  std::vector<int> plan_;
  std::list<std::vector<std::int32_t>> arrays_;
  abi::Partition preview_{};
};

}  // namespace nnemu::test
