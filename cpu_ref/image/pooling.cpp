#include "runtime/operations/image/pooling.h"

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/image/image_loops.h"

namespace nnemu::cpu {
namespace {

Range<float> stored_range(ops::Activation activation, const OperandType& output) {
  if (!is_quantized(output.code)) return activation_range(activation);
  const auto [min, max] = activation_range(activation, output);
  return {static_cast<float>(min), static_cast<float>(max)};
}

Result<Kernel> make_pool(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::PoolParameters::decode(spec));
  const Pooling pooling{parameters.window, stored_range(parameters.activation, spec.outputs[0])};
  const PoolLoop loop = choose_pool_loop(spec, parameters.window);
  return [pooling, loop](const KernelCall& call) {
    loop(pooling, call);
    return Status();
  };
}

}  // namespace

void add_pooling(KernelMakers& all) {
  for (const OperationCode code :
       {OperationCode::kAveragePool2D, OperationCode::kMaxPool2D, OperationCode::kL2Pool2D}) {
    all[code] = via_nhwc(via_float32(make_pool));
  }
}

}  // namespace nnemu::cpu
