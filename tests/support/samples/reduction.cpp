#include "tests/support/samples/families.h"

namespace nnemu::test {

void add_reduction_samples(Samples& all) {
  using enum OperationCode;
  const cpu::Tensor x = f32({2, 3}, {1, 5, 3, -4, 2, 2});
  const cpu::Tensor whole = i32({2, 3}, {1, 5, 3, -4, 2, 2});
  const cpu::Tensor q = qu8({2, 3}, 0.5F, 130, {132, 140, 136, 122, 134, 134});
  const cpu::Tensor truths = b8({2, 3}, {1, 0, 0, 9, 1, 0});
  const auto like_q = [](Dimensions shape, const Numbers& numbers) {
    return qu8(std::move(shape), 0.5F, 130, numbers);
  };
  add_with_twins(all,
                 {
                     {"mean", kMean, {x, ints({1}), 0}, {f32({2}, {3, 0})}},
                     {"mean_keeps_dimensions", kMean, {x, ints({-2}), 1}, {f32({1, 3}, {-1.5, 3.5, 2.5})}},
                     {"mean_of_everything", kMean, {x, ints({0, 1, -1}), -1}, {f32({1}, {1.5})}},
                     {"mean_quantized", kMean, {q, ints({1}), 0}, {like_q({2}, {136, 130})}},
                     {"sum", kReduceSum, {x, ints({0}), false}, {f32({3}, {-3, 7, 5})}},
                     {"sum_of_axes_apart",
                      kReduceSum,
                      {f32({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}), ints({0, 2}), true},
                      {f32({1, 2, 1}, {14, 22})}},
                     {"product", kReduceProd, {x, ints({1}), true}, {f32({2, 1}, {15, -16})}},
                     {"max", kReduceMax, {x, ints({1}), false}, {f32({2}, {5, 2})}},
                     {"min", kReduceMin, {x, ints({0}), false}, {f32({3}, {-4, 2, 2})}},
                     {"max_quantized", kReduceMax, {q, ints({1}), false}, {like_q({2}, {140, 134})}},
                     {"min_quantized", kReduceMin, {q, ints({0}), false}, {like_q({3}, {122, 134, 134})}},
                     {"all", kReduceAll, {truths, ints({0}), false}, {b8({3}, {1, 0, 0})}},
                     {"any", kReduceAny, {truths, ints({0}), false}, {b8({3}, {1, 1, 0})}},
                 });

  // Ties go to the lowest index in ARGMAX and ARGMIN, but to the highest in TOPK_V2.
  const std::pair<cpu::Tensor, cpu::Tensor> inputs_and_tops[] = {{x, f32({2, 2}, {5, 3, 2, 2})},
                                                                 {whole, i32({2, 2}, {5, 3, 2, 2})},
                                                                 {q, like_q({2, 2}, {140, 136, 134, 134})}};
  for (const auto& [input, top] : inputs_and_tops) {
    const std::string type(element_name(input.type.code));
    add_with_twins(all, {{"argmax_" + type, kArgmax, {input, -1}, {i32({2}, {1, 1})}},
                         {"argmin_" + type, kArgmin, {input, 0}, {i32({3}, {1, 1, 1})}},
                         {"top_k_" + type, kTopkV2, {input, 2}, {top, i32({2, 2}, {1, 2, 2, 1})}}});
  }
}

}  // namespace nnemu::test
