#include <limits>

#include "tests/support/samples/families.h"

namespace nnemu::test {

void add_sampling_samples(Samples& all) {
  using enum OperationCode;
  constexpr double kNever = -std::numeric_limits<double>::infinity();
  // The expected bits were computed from the published Fingerprint64 algorithm, without the library.
  const Argument salts = constant(f32({2, 3}, {0.5, 1, 1.5, 2, 2.5, 3}));
  const cpu::Tensor rows = i32({2, 2}, {1, 2, 3, 4});
  add_with_twins(
      all, {
               {"lsh_dense",
                kLshProjection,
                {salts, rows, f32({2}, {0.5, -2}), 2},
                {i32({6}, {0, 1, 0, 0, 1, 1})}},
               {"lsh_sparse_overlapping", kLshProjection, {salts, rows, kOmitted, 1}, {i32({2}, {0, 4})}},
               {"lsh_sparse", kLshProjection, {salts, rows, kOmitted, 3}, {i32({2}, {0, 12})}},
               {"multinomial_with_no_choice",
                kRandomMultinomial,
                {f32({2, 3}, {kNever, 1, kNever, -900, -900, 5}), 2, i32({2}, {7, 8})},
                {i32({2, 2}, {1, 1, 2, 2})}},
           });
}

}  // namespace nnemu::test
