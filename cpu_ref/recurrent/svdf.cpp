// The kernel of SVDF. Each filter stores its last few responses to the input, oldest first, and weights them
// by age.

#include <algorithm>

#include "cpu_ref/recurrent/float_parts.h"
#include "cpu_ref/recurrent/groups.h"

namespace nnemu::cpu::recurrent {
namespace {

// The tensor inputs are the input, the feature weights, the time weights, an optional bias and the history.
// The outputs are the new history and the result.
class Svdf {
 public:
  Svdf(const KernelSpec& spec, const ops::SvdfParameters& parameters)
      : parameters_(parameters), features_(spec, 1, parameters.batches), activation_(parameters.activation) {}

  Status operator()(const KernelCall& call) const {
    const auto [batches, units, rank, memory, activation] = parameters_;
    const std::size_t filters = std::size_t{units} * rank;
    auto* responses = call.scratch.take<float>(batches * filters);
    features_.multiply(call, call.input<float>(0), std::nullopt, responses);

    // One copy shifts the history of every filter by one step.
    std::copy_n(call.input<float>(4) + 1, batches * filters * memory - 1, call.output<float>(0));

    float* output = call.output<float>(1);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      for (std::size_t unit = 0; unit < units; ++unit) {
        float sum = call.inputs[3].omitted ? 0 : call.input<float>(3)[unit];
        for (std::size_t filter = unit * rank; filter < (unit + 1) * rank; ++filter) {
          const std::size_t at = batch * filters + filter;
          sum += advance_filter(call.input<float>(2) + filter * memory, responses[at],
                                call.input<float>(4) + at * memory, call.output<float>(0) + at * memory);
        }
        output[batch * units + unit] = sum;
      }
    }
    activation_(output, output, std::size_t{batches} * units);
    return {};
  }

 private:
  // Returns the weighted sum of one filter's history, with the new response in its last slot. It also
  // corrects the last two entries of the shifted copy in `after`.
  float advance_filter(const float* weights, float response, const float* before, float* after) const {
    const Eigen::Index past = parameters_.memory - 1;
    if (past > 0) after[past - 1] = response;
    after[past] = 0;
    return (ConstValues(weights, past) * ConstValues(before, past)).sum() + weights[past] * response;
  }

  ops::SvdfParameters parameters_;
  WeightMatrix features_;
  CellFunction activation_;
};

}  // namespace

Result<Kernel> make_svdf(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::SvdfParameters::decode(spec));
  return Svdf(spec, parameters);
}

}  // namespace nnemu::cpu::recurrent
