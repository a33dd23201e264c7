#include "runtime/device/request.h"

namespace nnemu {

Names<Preference> names_of(Preference) {
  static constexpr Named<Preference> kNames[] = {{Preference::kFastSingleAnswer, "fast_single_answer"},
                                                 {Preference::kSustainedSpeed, "sustained_speed"},
                                                 {Preference::kLowPower, "low_power"}};
  return kNames;
}

Names<Priority> names_of(Priority) {
  static constexpr Named<Priority> kNames[] = {
      {Priority::kLow, "low"}, {Priority::kMedium, "medium"}, {Priority::kHigh, "high"}};
  return kNames;
}

Names<Direction> names_of(Direction) {
  static constexpr Named<Direction> kNames[] = {{Direction::kInput, "input"}, {Direction::kOutput, "output"}};
  return kNames;
}

}  // namespace nnemu
