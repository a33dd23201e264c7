#pragma once

#include <boost/random/mersenne_twister.hpp>
#include <cstdint>
#include <string>

#include "runtime/graph/graph.h"

namespace nnemu::builtin {

// Builds a network with seeded weights, layer by layer.
//
// Plain random weights make a deep network's activations die or saturate, and then no error shows in its
// output. So each layer is scaled and centred as batch normalisation would do it, from the mean and variance
// that its input is expected to have. The weights lie on an 8-bit grid, so the float and quantised forms of
// an architecture are the same network.
class SeededNetwork {
 public:
  // An NHWC tensor, with the mean and variance that its values are expected to have.
  struct Features {
    OperandIndex operand{};
    std::uint32_t height = 0;
    std::uint32_t width = 0;
    std::uint32_t channels = 0;
    double mean = 0;
    double variance = 0;
  };

  // Says what follows a layer, which decides how its weights are scaled.
  enum class LayerOutput : std::uint8_t { kRelu6, kLinear, kLogits };

  // If `blank` is true, the network has the same shapes, but its weights are all zero and take no memory.
  SeededNetwork(OperandCode type, bool blank) : type_(type), blank_(blank) {}

  Graph& graph() { return graph_; }

  // Adds an input with values in [-1, 1].
  Features input(const std::string& name, std::uint32_t height, std::uint32_t width, std::uint32_t channels);
  Features image(std::uint32_t size) { return input("image", size, size, 3); }
  Features convolve(const std::string& name, const Features& input, std::uint32_t channels,
                    std::uint32_t window, std::int32_t stride, LayerOutput output);
  Features depthwise(const std::string& name, const Features& input, std::int32_t stride);
  Features add(const std::string& name, const Features& a, const Features& b);
  Features resize(const std::string& name, const Features& input, std::uint32_t height, std::uint32_t width);
  OperandIndex logistic(const std::string& name, const Features& input);
  // Averages the result of a RELU6 over all positions, and projects it to this many channels.
  Features pool_and_project(const Features& input, std::uint32_t channels, const std::string& name);
  // Adds the weights of a fully connected layer. Its sums have the variance 1 if its inputs have this mean
  // square.
  OperandIndex matrix(const std::string& name, const Dimensions& shape, double mean_square);
  // Ends the network with average pooling, logits and a softmax.
  SharedModel classify(const Features& input, std::uint32_t classes);

 private:
  struct Layer;

  Features add_layer(const std::string& name, const Features& input, const Layer& layer);
  std::vector<std::int8_t> draw_weights(std::size_t count);
  // Adds a constant in which each real weight is an entry of `steps` times `step`.
  OperandIndex weights(const std::string& name, const Dimensions& shape, std::vector<std::int8_t> steps,
                       float step);
  OperandIndex bias(const std::string& name, const std::vector<double>& values, float step);
  // Returns the type of an activation whose values lie in [lowest, highest).
  OperandType type_for_range(double lowest, double highest) const;
  bool quantized() const { return is_quantized(type_); }

  OperandCode type_;
  bool blank_;
  Graph graph_;
  boost::random::mt19937_64 random_;
};

}  // namespace nnemu::builtin
