#include "mock_devices/matchers/matchers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "emulator/simulation/values/judge.h"

namespace nnemu::mock {
namespace {

// `holds` decides, and `observe` says what there is instead.
template <class T>
struct Claimed {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const T& value, std::ostream* explanation) const {
    if (explanation != nullptr && observe) *explanation << observe(value);
    return holds(value);
  }
  void DescribeTo(std::ostream* out) const { *out << claim; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not (" << claim << ")"; }

  std::string claim;
  std::function<bool(const T&)> holds;
  std::function<std::string(const T&)> observe;
};

RecordMatcher claim_of_record(const std::string& claim, std::function<bool(const Record&)> holds,
                              std::function<std::string(const Record&)> observe) {
  const auto exists_and_holds = [claim, holds = std::move(holds)](const Record& record) {
    // False would not do: Not(fell_back()) would pass for code that never ran anything.
    if (!record.outcome) throw std::logic_error(fmt::format("'{}' was asked of {}", claim, record.name));
    return holds(record);
  };
  return Claimed<Record>{claim, exists_and_holds, std::move(observe)};
}

bool has_ended(const Record& record) { return record.outcome != Outcome::kStuck; }
bool has_succeeded(const Record& record) { return has_ended(record) && record.status.ok(); }

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

std::string observe_status(const Record& record) {
  if (!has_ended(record)) return "it has not ended";
  return record.status.ok() ? "it succeeded" : fmt::format("it failed: {}", record.status.message());
}

std::string observe_fallbacks(const Record& record) {
  return record.fallbacks.empty() ? "it did not fall back"
                                  : "it fell back because " + joined(record.fallbacks, ", and because ");
}

std::string observe_steps(const Record& record) {
  if (record.steps.empty()) return "it has no steps, and " + observe_status(record);
  const std::string steps =
      fmt::format("its {} step(s) are on {}", record.steps.size(), joined(record.steps, ", "));
  return record.fallbacks.empty() ? steps : steps + "; " + observe_fallbacks(record);
}

std::string observe_values(const Record& record) {
  if (!has_succeeded(record)) return observe_status(record);
  if (!record.error) return "it has no values that can be compared";
  return fmt::format("it is off by {:.3g}% of the largest magnitude{}", *record.error * 100,
                     record.departure);
}

// Otherwise Not(ran_on("NPU")) could never fail.
void require_device(const Record& record, const std::string& name) {
  if (name == kInterpreter || std::ranges::count(record.devices, name) > 0) return;
  throw std::invalid_argument(
      fmt::format("the phone has no device '{}', only {}", name, joined(record.devices, ", ")));
}

RecordMatcher took_between(std::string_view bound, Duration stated, Duration least, Duration most) {
  return claim_of_record(
      fmt::format("took {}{}", bound, to_string(stated)),
      [=](const Record& record) {
        return has_ended(record) && record.latency >= least && record.latency <= most;
      },
      [](const Record& record) {
        return has_ended(record) ? fmt::format("it took {} ns", record.latency.count())
                                 : observe_status(record);
      });
}

}  // namespace

RecordMatcher succeeded() { return claim_of_record("succeeded", has_succeeded, observe_status); }

RecordMatcher failed_with(int result_code) {
  const auto code = static_cast<ResultCode>(result_code);
  return claim_of_record(
      fmt::format("failed with {}", name_of(code)),
      [code](const Record& record) { return !record.status.ok() && record.status.code() == code; },
      observe_status);
}

RecordMatcher is_unfinished() {
  return claim_of_record("is unfinished", std::not_fn(has_ended), observe_status);
}

RecordMatcher ran_on(std::string device) {
  const std::string claim = fmt::format("ran on {} alone", device);
  return claim_of_record(
      claim,
      [device = std::move(device)](const Record& record) {
        require_device(record, device);
        return !record.steps.empty() && std::ranges::count(record.steps, device) == std::ssize(record.steps);
      },
      observe_steps);
}

RecordMatcher has_steps(std::vector<std::string> devices) {
  const std::string claim = "has steps on " + joined(devices, ", ");
  return claim_of_record(
      claim,
      [devices = std::move(devices)](const Record& record) {
        for (const std::string& device : devices) require_device(record, device);
        return record.steps == devices;
      },
      observe_steps);
}

RecordMatcher has_step_count(const testing::Matcher<std::size_t>& count) {
  return claim_of_record(
      "has a number of steps that " + testing::DescribeMatcher<std::size_t>(count),
      [count](const Record& record) { return count.Matches(record.steps.size()); }, observe_steps);
}

RecordMatcher fell_back() {
  return claim_of_record(
      "fell back to the CPU", [](const Record& record) { return !record.fallbacks.empty(); },
      observe_fallbacks);
}

RecordMatcher took(Duration latency) { return took_between("", latency, latency, latency); }
RecordMatcher took_at_least(Duration latency) {
  return took_between("at least ", latency, latency, Duration::max());
}
RecordMatcher took_at_most(Duration latency) { return took_between("at most ", latency, {}, latency); }

RecordMatcher matches_reference() {
  return claim_of_record(
      "has the reference's outputs",
      [](const Record& record) { return record.error && record.outcome == Outcome::kOk; }, observe_values);
}

RecordMatcher matches_reference(double share) {
  return claim_of_record(
      fmt::format("has the reference's outputs within {:.3g}%", share * 100),
      [share](const Record& record) { return record.error && *record.error <= share; }, observe_values);
}

NearReference::NearReference(const SharedModel& model, const std::vector<std::vector<double>>& inputs,
                             Tolerance tolerance, std::size_t output)
    : tolerance_(tolerance) {
  if (inputs.size() != model->inputs.size() || output >= model->outputs.size()) {
    throw std::invalid_argument(fmt::format("is_near_reference: the model has {} input(s) and {} output(s)",
                                            model->inputs.size(), model->outputs.size()));
  }
  std::vector<cpu::Tensor> tensors;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const OperandType& type = model->operands[model->inputs[index]].type;
    if (!type.has_known_size() || inputs[index].size() != type.elements()) {
      throw std::invalid_argument(fmt::format("is_near_reference: input {} is {}, but was given {} number(s)",
                                              index, to_string(type), inputs[index].size()));
    }
    tensors.push_back(cpu::Tensor::from_numbers(type, inputs[index]));
  }
  const auto outputs = cpu::evaluate(model, tensors);
  if (!outputs.ok())
    throw std::invalid_argument(fmt::format("is_near_reference: {}", outputs.status().message()));
  reference_ = (*outputs)[output];
}

bool NearReference::matches(const std::vector<double>& values, std::ostream* explanation) const {
  if (values.size() != reference_.type.elements()) {
    if (explanation != nullptr) *explanation << "it has " << values.size() << " element(s)";
    return false;
  }
  const cpu::Tensor tensor = cpu::Tensor::from_numbers(reference_.type, values);
  const std::vector<double> stored = tensor.numbers();
  for (std::size_t at = 0; at < values.size(); ++at) {
    // Storing may round a number, but one that was clamped must not pass for the end of the range.
    const bool was_clamped = std::abs(values[at] - stored[at]) > std::max(0.5, std::abs(stored[at]) / 1024);
    if (!was_clamped) continue;
    if (explanation != nullptr) *explanation << "element " << at << " does not fit the type";
    return false;
  }
  const Difference difference = compare(tensor, reference_, tolerance_);
  if (explanation != nullptr && difference.error > 0) {
    *explanation << "element " << difference.element << " is " << difference.actual
                 << " where the reference has " << difference.expected;
  }
  return difference.right;
}

void NearReference::DescribeTo(std::ostream* out) const {
  *out << "is near the reference's " << to_string(reference_.type);
}

void NearReference::DescribeNegationTo(std::ostream* out) const {
  *out << "is far from the reference's " << to_string(reference_.type);
}

testing::Matcher<const CallRecord&> is_call(std::string device, Call call, DriverStatus status) {
  const CallRecord wanted{std::move(device), call, status};
  return Claimed<CallRecord>{testing::PrintToString(wanted), [wanted](const CallRecord& made) {
                               return made.device == wanted.device && made.call == wanted.call &&
                                      made.status == wanted.status;
                             }};
}

}  // namespace nnemu::mock
