#include "runtime/operations/image/pooling.h"

#include <algorithm>

#include "runtime/operations/families.h"

namespace nnemu::ops {

Result<PoolParameters> PoolParameters::decode(const OperationView& operation) {
  ParameterReader reader(operation, 1);
  // The form with explicit padding has 10 or 11 inputs, and the form with a padding scheme has 7 or 8.
  const Paddings paddings = Paddings::read(reader, operation.inputs.size() >= 10);
  Window window;
  window.horizontal.stride = reader.integer();
  window.vertical.stride = reader.integer();
  window.horizontal.taps = reader.integer();
  window.vertical.taps = reader.integer();
  NNEMU_TRY_VALUE(activation, decode_activation(reader.next()));
  window.nchw = reader.flag();

  NNEMU_TRY_VALUE(input, ImageShape::of(operation.inputs[0], window.nchw));
  NNEMU_TRY(input.require_pixels());
  window.input = window.output = input;
  NNEMU_TRY(window.slide(paddings));
  return PoolParameters{window, activation};
}

namespace {

Status infer_pool(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(pool, PoolParameters::decode(operation));
  outputs[0].dimensions = pool.window.output.dimensions(pool.window.nchw);
  copy_quantization(*operation.inputs[0].type, outputs[0]);
  return {};
}

double pool_work(const OperationView& operation) {
  const Window window = PoolParameters::decode(operation)->window;
  return static_cast<double>(operation.outputs[0].elements()) *
         std::min<double>(window.vertical.taps, window.input.height) *
         std::min<double>(window.horizontal.taps, window.input.width);
}

Definition define_pool(OperationCode code, std::string_view name, const std::vector<MainType>& types) {
  Definition pool{.code = code, .name = name, .infer = infer_pool, .work = pool_work, .accepts_empty = true};
  for (const bool is_explicit : {false, true}) {
    pool.signatures.push_back(
        {.types = types,
         .inputs = join({{tensor("input")},
                         padding_and_stride_slots(is_explicit),
                         {integer("window_w"), integer("window_h"), integer("activation"), optional_nchw()}}),
         .outputs = {tensor("output")}});
  }
  return pool;
}

}  // namespace

void add_pooling(Definitions& all) {
  const std::vector<MainType> types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}};
  all.push_back(define_pool(OperationCode::kAveragePool2D, "AVERAGE_POOL_2D", types));
  all.push_back(define_pool(OperationCode::kMaxPool2D, "MAX_POOL_2D", types));
  all.push_back(define_pool(OperationCode::kL2Pool2D, "L2_POOL_2D", {{kF32, 1}, {kF16, 3}}));
}

}  // namespace nnemu::ops
