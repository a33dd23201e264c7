#pragma once

#include <string>
#include <vector>

#include "emulator/analysis/explore/shrinker.h"

// Describes and classifies the causes of failures. Each function takes a failure whose unneeded faults have
// been removed.
namespace nnemu::explore {

// Returns text such as "npu fails while compiling and gpu crashes while executing", or an empty string if the
// failure needs no fault. The description is coarse on purpose: to an application, a failed support query and
// a malformed reply to `prepare` are the same problem.
std::string describe_cause(const Failure& failure);

// Returns the parts of the cause without their devices, such as "fails while compiling", sorted and without
// duplicates.
std::vector<std::string> fault_kinds_of(const Failure& failure);

// Gives failures their grouping keys. Failures with equal keys probably share a root cause.
//
// One failure of each group is shrunk. If a scenario has very many streams or devices, the keys leave out
// which of them is involved. There could otherwise be a group for each, and the time to shrink them all would
// grow with the square of their number.
class Grouping {
 public:
  explicit Grouping(const Scenario& scenario);

  std::string key_of(const Failure& failure) const;

 private:
  bool names_streams_;
  bool names_devices_;
};

// Returns true if the failure is the direct result of a generated fault: a hang that left work stuck, or
// corruption that gave wrong values or made a program abort.
bool is_inevitable(const Failure& failure);

}  // namespace nnemu::explore
