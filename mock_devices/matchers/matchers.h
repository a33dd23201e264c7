#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "emulator/scenario/stream_spec.h"
#include "mock_devices/matchers/records.h"
#include "runtime/device/properties.h"

namespace nnemu::cpu {
struct Tensor;
}

namespace nnemu::mock {

inline constexpr const char* kCpu = kCpuDeviceName.data();
// Names the step of a plan in which the runtime itself runs an IF or a WHILE.
inline constexpr const char* kInterpreter = "interpreter";

// Matches a compilation or an execution. If there was none, the matcher throws, so that neither it nor its
// negation can pass.
using RecordMatcher = testing::Matcher<const Record&>;

RecordMatcher succeeded();
// Takes a result code such as ANEURALNETWORKS_OP_FAILED.
RecordMatcher failed_with(int result_code);
RecordMatcher is_unfinished();

// Matches if there is at least one step, and all the steps are on this device.
RecordMatcher ran_on(std::string device);
// Matches if the steps are on these devices, in this order.
RecordMatcher has_steps(std::vector<std::string> devices);
RecordMatcher has_step_count(const testing::Matcher<std::size_t>& count);
// Matches if some or all of the work went to the CPU because something failed.
RecordMatcher fell_back();

// These three compare the latency in virtual time.
RecordMatcher took(Duration latency);
RecordMatcher took_at_least(Duration latency);
RecordMatcher took_at_most(Duration latency);

// These match an execution whose outputs agree with those of the whole model on the CPU reference. The first
// uses the scenario's tolerance, as `nnemu run` does. The second takes a share of the largest reference
// magnitude.
RecordMatcher matches_reference();
RecordMatcher matches_reference(double share);

// Matches a range of numbers that agrees with the CPU reference for one output of the model. Numbers are as
// the tensor stores them, so they are integers for a quantised tensor.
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

  std::shared_ptr<const cpu::Tensor> reference_;
  Tolerance tolerance_;
};

inline NearReference is_near_reference(const SharedModel& model,
                                       const std::vector<std::vector<double>>& inputs,
                                       Tolerance tolerance = {}, std::size_t output = 0) {
  return {model, inputs, tolerance, output};
}

// Matches an entry of Phone::calls() or Record::calls.
testing::Matcher<const CallRecord&> is_call(std::string device, Call call,
                                            DriverStatus status = DriverStatus::kNone);

}  // namespace nnemu::mock
