#include "tests/support/samples/families.h"

namespace nnemu::test {

const Samples& all_samples() {
  static const Samples kSamples = [] {
    Samples all;
    return all;
  }();
  return kSamples;
}

}  // namespace nnemu::test
