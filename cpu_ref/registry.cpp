#include "cpu_ref/families.h"

namespace nnemu::cpu {

const KernelMaker* find_kernel_maker(OperationCode code) {
  static const KernelMakers kMakers = [] {
    KernelMakers all;
    add_recurrent(all);
    add_sampling(all);
    add_detection(all);
    add_binary(all);
    add_unary(all);
    add_reduction(all);
    add_ranking(all);
    add_movement(all);
    add_convolutions(all);
    add_matrix_products(all);
    add_pooling(all);
    add_resizing(all);
    add_normalizations(all);
    add_internal(all);
    return all;
  }();
  const auto found = kMakers.find(code);
  return found == kMakers.end() ? nullptr : &found->second;
}

}  // namespace nnemu::cpu
