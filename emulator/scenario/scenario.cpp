#include "emulator/scenario/scenario.h"

namespace nnemu {

Names<Values> names_of(Values) {
  using enum Values;
  static constexpr Named<Values> kNames[] = {{kAuto, "auto"}, {kAlways, "always"}, {kNever, "never"}};
  return kNames;
}

Names<Ties> names_of(Ties) {
  static constexpr Named<Ties> kNames[] = {{Ties::kInOrder, "in_order"}, {Ties::kShuffled, "shuffled"}};
  return kNames;
}

}  // namespace nnemu
