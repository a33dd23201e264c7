// The kernels of LSH_PROJECTION and RANDOM_MULTINOMIAL.

#include "runtime/operations/sampling/sampling.h"

#include <farmhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/sampling/philox.h"
#include "runtime/core/half.h"

namespace nnemu::cpu {
namespace {

// Reads a float32 or float16 element. The float16 adapter cannot be used, because it would change the bytes
// that are hashed.
float float_at(const OperandView& tensor, std::size_t index) {
  return tensor.code() == OperandCode::kTensorFloat16 ? static_cast<float>(tensor.at<Half>(index))
                                                      : tensor.at<float>(index);
}

// For each salt, returns the weighted sum over the input's rows of hash(salt, row). The hash is FarmHash's
// Fingerprint64, as on Android.
std::span<const double> sum_salted_hashes(const KernelCall& call) {
  const OperandView& salts = call.inputs[0];
  const OperandView& input = call.inputs[1];
  const OperandView& weights = call.inputs[2];
  const std::span sums(call.scratch.take<double>(salts.elements()), salts.elements());
  std::ranges::fill(sums, 0);

  const std::size_t row_bytes = input.type->bytes() / input.dimension(0);
  char* key = call.scratch.take<char>(sizeof(float) + row_bytes);
  for (std::size_t row = 0; row < input.dimension(0); ++row) {
    std::memcpy(key + sizeof(float), input.data + row * row_bytes, row_bytes);
    const double weight = weights.omitted ? 1 : float_at(weights, row);
    for (std::size_t index = 0; index < sums.size(); ++index) {
      const float salt = float_at(salts, index);
      std::memcpy(key, &salt, sizeof(salt));
      const auto hash = static_cast<std::int64_t>(util::Fingerprint64(key, sizeof(float) + row_bytes));
      sums[index] += weight * static_cast<double>(hash);
    }
  }
  return sums;
}

// Each result holds the signs of `bits` sums. With kSparse, its index goes above those bits, so that each
// hash function has its own range of results.
Result<Kernel> make_lsh_projection(const KernelSpec& spec) {
  using Kind = ops::LshParameters::Kind;
  NNEMU_TRY_VALUE(parameters, ops::LshParameters::decode(spec));
  const std::size_t bits = parameters.kind == Kind::kDense ? 1 : parameters.bits;
  return [bits, ranged = parameters.kind == Kind::kSparse](const KernelCall& call) {
    const std::span<const double> sums = sum_salted_hashes(call);
    for (std::size_t index = 0; index < sums.size() / bits; ++index) {
      std::uint32_t number = ranged ? index : 0;
      for (const double sum : sums.subspan(index * bits, bits)) number = number << 1 | (sum > 0 ? 1U : 0U);
      call.output<std::int32_t>()[index] = static_cast<std::int32_t>(number);
    }
    return Status();
  };
}

// Writes the cumulative weights of the classes. A logit that is not finite has weight 0.
void accumulate_class_weights(std::span<const float> logits, std::span<double> sums) {
  double highest = std::numeric_limits<double>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) highest = std::max(highest, logit);
  }
  double total = 0;
  for (std::size_t index = 0; index < logits.size(); ++index) {
    if (std::isfinite(logits[index])) total += std::exp(logits[index] - highest);
    sums[index] = total;
  }
}

// On Android the key (0, 0) requests a random key. Here it is an ordinary key, so that runs are reproducible.
Result<Kernel> make_multinomial(const KernelSpec& spec) {
  const std::size_t rows = spec.inputs[0].dimension(0);
  const std::size_t classes = spec.inputs[0].dimension(1);
  const std::size_t samples = spec.outputs[0].dimensions[1];
  return [rows, classes, samples](const KernelCall& call) {
    Philox generator(call.input<std::int32_t>(2)[0], call.input<std::int32_t>(2)[1]);
    const std::span sums(call.scratch.take<double>(classes), classes);
    for (std::size_t row = 0; row < rows; ++row) {
      accumulate_class_weights({call.input<float>(0) + row * classes, classes}, sums);
      if (sums.back() == 0) return op_failed("row {} of logits has no finite value to draw", row);
      std::generate_n(call.output<std::int32_t>() + row * samples, samples, [&] {
        return std::ranges::upper_bound(sums, generator.uniform() * sums.back()) - sums.begin();
      });
    }
    return Status();
  };
}

}  // namespace

void add_sampling(KernelMakers& all) {
  all[OperationCode::kLshProjection] = make_lsh_projection;
  all[OperationCode::kRandomMultinomial] = via_float32(make_multinomial);
}

}  // namespace nnemu::cpu
