#pragma once

#include <gmock/gmock.h>

#include <span>
#include <string>
#include <vector>

#include "emulator/scenario/stream_spec.h"
#include "mock_devices/matchers/records.h"

namespace nnemu::mock {

inline constexpr const char* kCpu = kCpuDeviceName.data();
// The step of a plan at which the runtime itself runs an IF or a WHILE.
inline constexpr const char* kInterpreter = "interpreter";

// For a compilation or an execution. If there was none, every one of these fails, and so does its negation.
using RecordMatcher = testing::Matcher<const Record&>;

RecordMatcher succeeded();
// With a code such as ANEURALNETWORKS_OP_FAILED.
RecordMatcher failed_with(int result_code);
RecordMatcher is_unfinished();

// It has steps, and all of them are on that device.
RecordMatcher ran_on(std::string device);
// Its steps are on these devices, in this order.
RecordMatcher has_steps(std::vector<std::string> devices);
RecordMatcher has_step_count(const testing::Matcher<std::size_t>& count);
// Some or all of it went to the CPU because something failed.
RecordMatcher fell_back();

// In virtual time.
RecordMatcher took(Duration latency);
RecordMatcher took_at_least(Duration latency);
RecordMatcher took_at_most(Duration latency);

// An execution's outputs are those of the whole model on the CPU reference: within the scenario's
// tolerance, as `nnemu run` judges them, or within the share that is given.
RecordMatcher matches_reference();
RecordMatcher matches_reference(double share);

// The values that the code under test ended up with are the reference's for one output of the model. Numbers
// are as stored, so a quantised tensor takes its integers.
class NearReference {
 public:
  using is_gtest_matcher = void;

  NearReference(const SharedModel& model, const std::vector<std::vector<double>>& inputs, Tolerance tolerance,
                std::size_t output);

  template <class Range>
  bool MatchAndExplain(const Range& values, std::ostream* explanation) const {
    return matches({std::begin(values), std::end(values)}, explanation);
  }
  void DescribeTo(std::ostream* out) const;
  void DescribeNegationTo(std::ostream* out) const;

 private:
  bool matches(const std::vector<double>& values, std::ostream* explanation) const;

  cpu::Tensor reference_;
  Tolerance tolerance_;
};

inline NearReference is_near_reference(const SharedModel& model,
                                       const std::vector<std::vector<double>>& inputs,
                                       Tolerance tolerance = {}, std::size_t output = 0) {
  return {model, inputs, tolerance, output};
}

// For the entries of Phone::calls() and Record::calls.
testing::Matcher<const CallRecord&> is_call(std::string device, Call call,
                                            DriverStatus status = DriverStatus::kNone);

}  // namespace nnemu::mock
