#include "runtime/partition/partitioning.h"

namespace nnemu {

Names<Partitioning> names_of(Partitioning) {
  static constexpr Named<Partitioning> kNames[] = {{Partitioning::kWithFallback, "with_fallback"},
                                                   {Partitioning::kWithoutFallback, "without_fallback"},
                                                   {Partitioning::kOff, "off"}};
  return kNames;
}

Names<Partitioner> names_of(Partitioner) {
  static constexpr Named<Partitioner> kNames[] = {{Partitioner::kAndroid, "android"},
                                                  {Partitioner::kFastest, "fastest"}};
  return kNames;
}

}  // namespace nnemu
