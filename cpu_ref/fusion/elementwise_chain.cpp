#include "cpu_ref/fusion/elementwise_chain.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/elementwise/unary_tables.h"
#include "cpu_ref/internal/functions.h"
#include "runtime/operations/elementwise/elementwise.h"
#include "runtime/operations/internal/arguments.h"

namespace nnemu::cpu {
namespace {

namespace op = ops::internal;
using enum OperationCode;

constexpr std::array kClampingOperations = {kAdd, kSub, kMul, kDiv};
constexpr std::array kUnclampedOperations = {kMaximum, kMinimum, kPrelu};
constexpr std::array kUnaryOperations = {kRelu, kRelu1, kRelu6, kLogistic, kTanh, kHardSwish,
                                         kAbs,  kNeg,   kExp,   kLog,      kSqrt, kRsqrt};

bool is_among(std::span<const OperationCode> codes, OperationCode code) {
  return std::ranges::count(codes, code) != 0;
}

// Returns true if broadcasting a shape to `whole` only repeats all of it.
bool repeats_whole(const Dimensions& shape, const Dimensions& whole) {
  const auto first = std::ranges::find_if(shape, [](std::uint32_t size) { return size != 1; });
  return std::equal(first, shape.end(), whole.end() - (shape.end() - first));
}

}  // namespace

bool is_chainable(OperationCode code) {
  return is_among(kClampingOperations, code) || is_among(kUnclampedOperations, code) ||
         is_among(kUnaryOperations, code) || code == kPow || code == op::kUnary || code == op::kBinary;
}

class ElementwiseChain::Builder {
 public:
  Builder(std::span<const FusedOperation> operations, std::size_t first)
      : operations_(operations),
        origins_(operations.size()),
        slots_(operations.size()),
        reads_(operations.size()) {
    // Any other operation among them only changes a shape.
    for (std::size_t at = 0; at < operations.size(); ++at) {
      const bool is_reshape = at >= first && !is_chainable(operations[at].view.code);
      origins_[at] = is_reshape ? origins_[*operations[at].writers[0]] : at;
      if (at < first || is_reshape) continue;
      for (const std::optional<std::size_t>& writer : operations[at].writers) {
        if (writer) ++reads_[origins_[*writer]];
      }
    }
  }

  std::optional<ElementwiseChain> build(std::size_t first) {
    is_taken_[0] = first > 0;
    if (first > 0) latest_ = first - 1;
    for (std::size_t at = first; at < operations_.size(); ++at) {
      if (origins_[at] == at && !add(at)) return std::nullopt;
    }
    if (!chain_.stages_.empty()) chain_.stages_.back().slot = 0;
    return std::move(chain_);
  }

 private:
  static Stage clamping_stage(Range<float> range) {
    return {.unary = [loop = float_unary_loop(kRelu), range](auto... buffers) { loop(buffers..., {range}); },
            .range = range};
  }

  static std::optional<Stage> power_stage(const OperandView& exponent) {
    if (!exponent.constant || exponent.elements() != 1) return std::nullopt;
    const FloatUnaryLoop loop = find_power_loop(exponent.at<float>(0));
    if (loop == nullptr) return std::nullopt;
    return Stage{.unary = [loop](auto... buffers) { loop(buffers..., {}); }};
  }

  static std::optional<Stage> binary_stage(OperationCode code, Range<float> range) {
    return Stage{.binary = float_binary_loop(code),
                 .range = is_among(kClampingOperations, code) ? std::optional(range) : std::nullopt};
  }

  // The shape rules have accepted the operation, so its parameters can be decoded.
  static std::optional<Stage> stage_of(const OperationView& operation) {
    const OperationCode code = operation.code;
    const op::Arguments arguments(operation);
    if (code == kPow) return power_stage(operation.inputs[1]);
    if (code == op::kBinary) {
      const op::BinaryFunction function = *arguments.choice<op::BinaryFunction>(2);
      if (function == op::BinaryFunction::kPower) return power_stage(operation.inputs[1]);
      const std::optional<OperationCode> equivalent = internal::nnapi_equivalent(function);
      return equivalent ? binary_stage(*equivalent, kNoLimits) : std::nullopt;
    }
    if (code == op::kUnary) {
      const op::UnaryParameters unary{*arguments.choice<op::UnaryFunction>(1), arguments.real(2),
                                      arguments.real(3)};
      if (unary.function == op::UnaryFunction::kRelu) return clamping_stage({0, kNoLimits.max});
      if (unary.function == op::UnaryFunction::kClamp && unary.alpha <= unary.beta)
        return clamping_stage({unary.alpha, unary.beta});
      return Stage{.unary = internal::unary_loop<float>(unary)};
    }
    if (is_among(kClampingOperations, code))
      return binary_stage(code, activation_range(ops::Arithmetic::decode(operation)->activation));
    if (is_among(kUnclampedOperations, code)) return binary_stage(code, kNoLimits);
    if (activation_of(code) != ops::Activation::kNone)
      return clamping_stage(activation_range(activation_of(code)));
    return Stage{.unary = [loop = float_unary_loop(code)](auto... buffers) { loop(buffers..., {}); }};
  }

  std::optional<Source> source_of(const FusedOperation& operation, std::size_t index) {
    if (const std::optional<std::size_t> writer = operation.writers[index]) {
      const std::size_t origin = origins_[*writer];
      if (--reads_[origin] == 0) is_taken_[slots_[origin]] = false;
      return Source{.slot = slots_[origin]};
    }
    const OperandView& input = operation.view.inputs[index];
    const OperandType& output = operation.view.outputs[0];
    const std::size_t period = input.elements();
    if (period == output.elements() || period == 1)
      return Source{.input = &input, .moves = period == output.elements()};
    if (!input.constant || !repeats_whole(input.dimensions(), output.dimensions)) return std::nullopt;
    Source source{.repeated = std::vector<float>(std::min(period + kChunk, output.elements())),
                  .period = period};
    for (std::size_t i = 0; i < source.repeated.size(); ++i)
      source.repeated[i] = input.as<float>()[i % period];
    return source;
  }

  // Folds a clamp into the loop before it, if that clamps anyway and nothing else reads its result.
  bool fold_clamp(std::size_t at, Range<float> limits) {
    const std::optional<std::size_t> writer = operations_[at].writers[0];
    if (!writer || origins_[*writer] != latest_ || reads_[*latest_] != 1) return false;
    Stage* before = chain_.stages_.empty() ? nullptr : &chain_.stages_.back();
    if (before && !(before->binary && before->range)) return false;
    Range<float>& range = before ? *before->range : chain_.first_limits_;
    range = {limits.clamp(range.min), limits.clamp(range.max)};
    slots_[at] = slots_[*latest_];
    latest_ = at;
    return true;
  }

  bool add(std::size_t at) {
    const FusedOperation& operation = operations_[at];
    std::optional<Stage> stage = stage_of(operation.view);
    if (!stage) return false;
    if (stage->unary && stage->range && fold_clamp(at, *stage->range)) return true;
    for (std::size_t index = 0; index < (stage->binary ? 2 : 1); ++index) {
      std::optional<Source> source = source_of(operation, index);
      if (!source) return false;
      stage->sources.push_back(*std::move(source));
    }
    // The loops can work in place, so a slot that this stage has just finished with will do.
    stage->slot = slots_[at] = std::ranges::find(is_taken_, false) - is_taken_.begin();
    if (stage->slot == kMostSlots) return false;
    is_taken_[stage->slot] = true;
    latest_ = at;
    chain_.stages_.push_back(*std::move(stage));
    return true;
  }

  std::span<const FusedOperation> operations_;
  // These have an entry for each operation. The origin is the operation that computes its result's bytes.
  std::vector<std::size_t> origins_;
  std::vector<std::size_t> slots_;
  std::vector<std::size_t> reads_;  // It counts the reads that are still to come.
  std::array<bool, kMostSlots> is_taken_ = {};
  std::optional<std::size_t> latest_;  // The operation whose result the last stage gives.
  ElementwiseChain chain_;
};

std::optional<ElementwiseChain> ElementwiseChain::of(std::span<const FusedOperation> operations,
                                                     std::size_t first) {
  return Builder(operations, first).build(first);
}

void ElementwiseChain::apply(float* results, std::size_t first, std::size_t count) const {
  alignas(64) float stack[kMostSlots - 1][kChunk];
  for (std::size_t done = 0; done < count; done += kChunk) {
    const std::size_t size = std::min(kChunk, count - done);
    const auto slot = [&](std::size_t index) { return index == 0 ? results + done : stack[index - 1]; };
    const auto read = [&](const Source& source) -> const float* {
      if (source.slot) return slot(*source.slot);
      if (source.input) return source.input->as<float>() + (source.moves ? first + done : 0);
      return &source.repeated[(first + done) % source.period];
    };
    const auto operand = [&](const Source& source) {
      return Block::Operand{.data = reinterpret_cast<const std::byte*>(read(source)), .moves = source.moves};
    };
    for (const Stage& stage : stages_) {
      if (stage.unary) {
        stage.unary(read(stage.sources[0]), slot(stage.slot), size);
        continue;
      }
      stage.binary({.a = operand(stage.sources[0]),
                    .b = operand(stage.sources[1]),
                    .output = reinterpret_cast<std::byte*>(slot(stage.slot)),
                    .columns = size},
                   stage.range.value_or(kNoLimits));
    }
  }
}

}  // namespace nnemu::cpu
