// The float32 kernels of SOFTMAX and the other normalisations along an axis.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/normalization/fibres.h"
#include "cpu_ref/normalization/quantized.h"
#include "cpu_ref/normalization/softmax_loop.h"

namespace nnemu::cpu {
namespace {

using InputFibre = Eigen::Map<const Eigen::ArrayXf>;
using OutputFibre = Eigen::Map<Eigen::ArrayXf>;

template <class Normalize>
Kernel float_fibre_kernel(ops::AxisSplit axis, Normalize normalize) {
  return fibre_kernel<float>(axis, [normalize](const Fibres<float>& fibres) {
    fibres.for_each([&](std::span<const float> input, std::span<float> output) {
      OutputFibre results(output.data(), std::ssize(output));
      normalize(InputFibre(input.data(), std::ssize(input)), results);
    });
  });
}

Result<Kernel> make_softmax(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(softmax, ops::SoftmaxParameters::decode(spec));
  if (is_quantized(spec.outputs[0].code)) return quantized_softmax(spec, softmax);
  const bool logarithm = spec.code == OperationCode::kLogSoftmax;
  return fibre_kernel<float>(softmax.axis, [=, loop = choose_softmax_loop()](const Fibres<float>& fibres) {
    loop(fibres, softmax.beta, logarithm);
  });
}

Result<Kernel> make_l2_normalization(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::L2NormalizationParameters::decode(spec));
  if (is_quantized(spec.outputs[0].code)) return quantized_l2_normalization(spec, parameters.axis);
  return float_fibre_kernel(parameters.axis, [](const InputFibre& x, OutputFibre& y) {
    y = x / std::max(std::sqrt(x.square().sum()), 1e-6F);
  });
}

Result<Kernel> make_local_response_normalization(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::LocalResponseParameters::decode(spec));
  return float_fibre_kernel(parameters.axis, [parameters](const InputFibre& x, OutputFibre& y) {
    const auto radius = static_cast<Eigen::Index>(parameters.radius);
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      const Eigen::Index first = std::max<Eigen::Index>(i - radius, 0);
      const float squares = x.segment(first, std::min(i + radius + 1, x.size()) - first).square().sum();
      y[i] = x[i] * std::pow(parameters.bias + parameters.alpha * squares, -parameters.beta);
    }
  });
}

Result<Kernel> make_instance_normalization(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::InstanceNormalizationParameters::decode(spec));
  return float_fibre_kernel(parameters.axis, [parameters](const InputFibre& x, OutputFibre& y) {
    const auto mean = static_cast<float>(x.cast<double>().mean());
    const float deviation = std::sqrt((x - mean).square().mean() + parameters.epsilon);
    y = (x - mean) * (parameters.gamma / deviation) + parameters.beta;
  });
}

}  // namespace

void add_normalizations(KernelMakers& all) {
  all[OperationCode::kSoftmax] = all[OperationCode::kLogSoftmax] = via_float32(make_softmax);
  all[OperationCode::kL2Normalization] = via_float32(make_l2_normalization);
  all[OperationCode::kLocalResponseNormalization] = via_float32(make_local_response_normalization);
  all[OperationCode::kInstanceNormalization] = via_float32(make_instance_normalization);
}

}  // namespace nnemu::cpu
