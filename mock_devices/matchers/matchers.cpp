#include "mock_devices/matchers/matchers.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "cpu_ref/tensor.h"
#include "emulator/simulation/values/judge.h"
#include "runtime/core/format.h"

namespace nnemu::mock {
namespace {

// A matcher made from two functions: `predicate` decides the match, and `explain` describes the actual value.
template <class T>
struct PredicateMatcher {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const T& value, std::ostream* explanation) const {
    if (explanation != nullptr && explain) *explanation << explain(value);
    return predicate(value);
  }
  void DescribeTo(std::ostream* out) const { *out << description; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not (" << description << ")"; }

  std::string description;
  std::function<bool(const T&)> predicate;
  std::function<std::string(const T&)> explain;
};

RecordMatcher record_matcher(const std::string& description, std::function<bool(const Record&)> predicate,
                             std::function<std::string(const Record&)> explain) {
  const auto checked_predicate = [description, predicate = std::move(predicate)](const Record& record) {
    // Returning false would let Not(fell_back()) pass for code that never ran anything.
    if (!record.outcome)
      throw std::logic_error(fmt::format("the matcher '{}' was applied to {}", description, record.name));
    return predicate(record);
  };
  return PredicateMatcher<Record>{description, checked_predicate, std::move(explain)};
}

bool has_ended(const Record& record) { return record.outcome != Outcome::kStuck; }
bool has_succeeded(const Record& record) { return has_ended(record) && record.status.ok(); }

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

std::string explain_status(const Record& record) {
  if (!has_ended(record)) return "it has not ended";
  return record.status.ok() ? "it succeeded" : fmt::format("it failed: {}", record.status.message());
}

std::string explain_fallbacks(const Record& record) {
  return record.fallbacks.empty() ? "it did not fall back"
                                  : "it fell back because " + joined(record.fallbacks, ", and because ");
}

std::string explain_steps(const Record& record) {
  if (record.steps.empty()) return "it has no steps, and " + explain_status(record);
  const std::string steps =
      fmt::format("its {} step(s) are on {}", record.steps.size(), joined(record.steps, ", "));
  return record.fallbacks.empty() ? steps : steps + "; " + explain_fallbacks(record);
}

std::string explain_values(const Record& record) {
  if (!has_succeeded(record)) return explain_status(record);
  if (!record.error) return "it has no values that can be compared";
  return fmt::format("it is off by {:.3g}% of the largest magnitude{}", *record.error * 100, record.mismatch);
}

// Throws for an unknown device, because otherwise a misspelt name in Not(ran_on("NPU")) would always pass.
void require_device(const Record& record, const std::string& name) {
  if (name == kInterpreter || std::ranges::count(record.devices, name) > 0) return;
  throw std::invalid_argument(
      fmt::format("the phone has no device '{}', only {}", name, joined(record.devices, ", ")));
}

// `bound` and `stated` only form the description, as in "took at least 5.00 ms".
RecordMatcher took_between(std::string_view bound, Duration stated, Duration least, Duration most) {
  return record_matcher(
      fmt::format("took {}{}", bound, to_string(stated)),
      [=](const Record& record) {
        return has_ended(record) && record.latency >= least && record.latency <= most;
      },
      [](const Record& record) {
        return has_ended(record) ? fmt::format("it took {} ns", record.latency.count())
                                 : explain_status(record);
      });
}

}  // namespace

RecordMatcher succeeded() { return record_matcher("succeeded", has_succeeded, explain_status); }

RecordMatcher failed_with(int result_code) {
  const auto code = static_cast<ResultCode>(result_code);
  return record_matcher(
      fmt::format("failed with {}", name_of(code)),
      [code](const Record& record) { return !record.status.ok() && record.status.code() == code; },
      explain_status);
}

RecordMatcher is_unfinished() {
  return record_matcher("is unfinished", std::not_fn(has_ended), explain_status);
}

RecordMatcher ran_on(std::string device) {
  const std::string description = fmt::format("ran on {} alone", device);
  return record_matcher(
      description,
      [device = std::move(device)](const Record& record) {
        require_device(record, device);
        return !record.steps.empty() && std::ranges::count(record.steps, device) == std::ssize(record.steps);
      },
      explain_steps);
}

RecordMatcher has_steps(std::vector<std::string> devices) {
  const std::string description = "has steps on " + joined(devices, ", ");
  return record_matcher(
      description,
      [devices = std::move(devices)](const Record& record) {
        for (const std::string& device : devices) require_device(record, device);
        return record.steps == devices;
      },
      explain_steps);
}

RecordMatcher has_step_count(const testing::Matcher<std::size_t>& count) {
  return record_matcher(
      "has a number of steps that " + testing::DescribeMatcher<std::size_t>(count),
      [count](const Record& record) { return count.Matches(record.steps.size()); }, explain_steps);
}

RecordMatcher fell_back() {
  return record_matcher(
      "fell back to the CPU", [](const Record& record) { return !record.fallbacks.empty(); },
      explain_fallbacks);
}

RecordMatcher took(Duration latency) { return took_between("", latency, latency, latency); }
RecordMatcher took_at_least(Duration latency) {
  return took_between("at least ", latency, latency, Duration::max());
}
RecordMatcher took_at_most(Duration latency) { return took_between("at most ", latency, {}, latency); }

RecordMatcher matches_reference() {
  return record_matcher(
      "has the outputs of the CPU reference",
      [](const Record& record) { return record.error && record.outcome == Outcome::kOk; }, explain_values);
}

RecordMatcher matches_reference(double share) {
  return record_matcher(
      fmt::format("has the outputs of the CPU reference within {:.3g}%", share * 100),
      [share](const Record& record) { return record.error && *record.error <= share; }, explain_values);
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
  reference_ = std::make_shared<const cpu::Tensor>((*outputs)[output]);
}

bool NearReference::matches(const std::vector<double>& values, std::ostream* explanation) const {
  if (values.size() != reference_->type.elements()) {
    if (explanation != nullptr) *explanation << "it has " << values.size() << " element(s)";
    return false;
  }
  const cpu::Tensor tensor = cpu::Tensor::from_numbers(reference_->type, values);
  const std::vector<double> stored = tensor.numbers();
  for (std::size_t at = 0; at < values.size(); ++at) {
    // Converting to the tensor's type may round a number, but one that was clamped must not be taken for the
    // largest or smallest value of the type.
    const bool was_clamped = std::abs(values[at] - stored[at]) > std::max(0.5, std::abs(stored[at]) / 1024);
    if (!was_clamped) continue;
    if (explanation != nullptr) *explanation << "element " << at << " does not fit the type";
    return false;
  }
  const Difference difference = compare(tensor, *reference_, tolerance_);
  if (explanation != nullptr && difference.error > 0) {
    *explanation << "element " << difference.element << " is " << difference.actual
                 << " where the reference has " << difference.expected;
  }
  return difference.right;
}

void NearReference::DescribeTo(std::ostream* out) const {
  *out << "is near the reference's " << to_string(reference_->type);
}

void NearReference::DescribeNegationTo(std::ostream* out) const {
  *out << "is far from the reference's " << to_string(reference_->type);
}

testing::Matcher<const CallRecord&> is_call(std::string device, Call call, DriverStatus status) {
  const CallRecord wanted{std::move(device), call, status};
  return PredicateMatcher<CallRecord>{testing::PrintToString(wanted), [wanted](const CallRecord& made) {
                                        return made.device == wanted.device && made.call == wanted.call &&
                                               made.status == wanted.status;
                                      }};
}

}  // namespace nnemu::mock
