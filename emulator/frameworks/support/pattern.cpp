#include "emulator/frameworks/support/pattern.h"

#include <algorithm>

#include "emulator/base/text.h"
#include "emulator/frameworks/node_context.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

std::string limit_text(const Bound& bound) {
  return fmt::format("({} {:.10g})", name_of(bound.comparison), bound.limit);
}

// Tests the parts of one pattern, and collects the values that matched.
class Match {
 public:
  Match(const OperationPattern& pattern, const OperatorFacts& facts, bool wants_evidence)
      : pattern_(pattern), facts_(facts), wants_evidence_(wants_evidence) {}

  bool holds() {
    return identity_holds() && tensors_hold() && activations_hold() && parameters_hold() && feeds_hold();
  }
  std::string take_evidence() { return std::move(evidence_); }

 private:
  using Tensor = OperatorFacts::Tensor;

  // Adds a phrase to the evidence. This and the next function always return true, so that they can end a
  // chain of conditions joined by &&.
  template <class... Args>
  bool note(fmt::format_string<Args...> format, Args&&... args) {
    if (!wants_evidence_) return true;
    if (!evidence_.empty()) evidence_ += ", ";
    evidence_ += fmt::format(format, std::forward<Args>(args)...);
    return true;
  }

  template <class... Args>
  bool note_tensor(const Tensor& tensor, fmt::format_string<Args...> format, Args&&... args) {
    if (!wants_evidence_) return true;
    std::string subject = tensor.operand ? fmt::format("operand {}", *tensor.operand) : "a tensor";
    if (!tensor.name.empty()) subject = fmt::format("tensor '{}'", printable(tensor.name));
    return note("{} {}", subject, fmt::format(format, std::forward<Args>(args)...));
  }

  // A size of 0 is unknown or missing, and meets no bound.
  static bool meets(const Bound& bound, double size) { return size != 0 && bound.holds_for(size); }

  bool identity_holds() {
    if (!may_match(pattern_, facts_)) return false;
    if (!pattern_.types.empty()) note("its input is {}", facts_.type_name);
    if (pattern_.version) note("its version is {} {}", facts_.version, limit_text(*pattern_.version));
    return true;
  }

  bool tensors_hold() {
    const auto has_rank = [&](const Tensor& tensor) {
      const std::size_t rank = tensor.shape.size();
      // A tensor with an unknown shape and no dimensions has an unknown rank, which meets no bound.
      return (rank != 0 || !tensor.has_unknown_shape) &&
             pattern_.rank->holds_for(static_cast<double>(rank)) &&
             note_tensor(tensor, "has rank {} {}", rank, limit_text(*pattern_.rank));
    };
    const auto has_dimension = [&](const Tensor& tensor) {
      const Bound& bound = *pattern_.dimension;
      return std::ranges::any_of(tensor.shape, [&](std::uint32_t size) { return meets(bound, size); }) &&
             note_tensor(tensor, "has shape {} (a dimension {} {:.10g})", to_string(tensor.shape),
                         name_of(bound.comparison), bound.limit);
    };
    const auto has_bytes = [&](const Tensor& tensor) {
      const auto size = [](double bytes) {
        return to_string(Bytes{static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 0x1p63))});
      };
      const Bound& bound = *pattern_.bytes;
      return meets(bound, tensor.bytes) && note_tensor(tensor, "takes {} ({} {})", size(tensor.bytes),
                                                       name_of(bound.comparison), size(bound.limit));
    };
    const auto is_unknown = [&](const Tensor& tensor) {
      return tensor.has_unknown_shape && note_tensor(tensor, "has an unknown shape");
    };
    const std::vector<Tensor>& tensors = facts_.tensors;
    return (!pattern_.rank || std::ranges::any_of(tensors, has_rank)) &&
           (!pattern_.dimension || std::ranges::any_of(tensors, has_dimension)) &&
           (!pattern_.bytes || std::ranges::any_of(tensors, has_bytes)) &&
           (!pattern_.unknown_shape || std::ranges::any_of(tensors, is_unknown) == *pattern_.unknown_shape);
  }

  bool activations_hold() {
    const auto axis_holds = [&](const std::pair<std::int32_t, Bound>& axis) {
      return std::ranges::any_of(facts_.activations, [&](const Tensor& tensor) {
        const std::uint32_t size = size_along(tensor.shape, axis.first);
        return meets(axis.second, size) &&
               note_tensor(tensor, "has size {} on axis {} {}", size, axis.first, limit_text(axis.second));
      });
    };
    const auto has_channels = [&](const Tensor& tensor) {
      const std::uint32_t channels = size_along(tensor.shape, facts_.channel_axis);
      return meets(*pattern_.channels, channels) &&
             note_tensor(tensor, "has {} channels {}", channels, limit_text(*pattern_.channels));
    };
    const auto is_misaligned = [&](const Tensor& tensor) {
      const std::uint32_t channels = size_along(tensor.shape, facts_.channel_axis);
      const std::uint32_t alignment = *pattern_.channels_not_multiple_of;
      return alignment != 0 && channels % alignment != 0 &&
             note_tensor(tensor, "has {} channels (not a multiple of {})", channels, alignment);
    };
    return std::ranges::all_of(pattern_.axes, axis_holds) &&
           (!pattern_.channels || std::ranges::any_of(facts_.activations, has_channels)) &&
           (!pattern_.channels_not_multiple_of || std::ranges::any_of(facts_.activations, is_misaligned));
  }

  bool window_holds(std::string_view name, const std::optional<Bound>& bound, const Dimensions& sizes) {
    return !bound || (std::ranges::any_of(sizes, [&](std::uint32_t size) { return meets(*bound, size); }) &&
                      note("its {} is {} {}", name, to_string(sizes), limit_text(*bound)));
  }

  bool parameters_hold() {
    const auto parameter_holds = [&](const std::pair<std::string, Bound>& wanted) {
      const auto found = std::ranges::find_if(facts_.parameters, [&](const auto& given) {
        return equal_ignoring_case(given.first, wanted.first);
      });
      if (found == facts_.parameters.end()) return false;
      // A model holds a real parameter as a float, so 0.1 there must equal a limit of 0.1.
      Bound bound = wanted.second;
      if (found->second == static_cast<float>(bound.limit)) bound.limit = found->second;
      return bound.holds_for(found->second) &&
             note("{} is {:g} {}", found->first, found->second, limit_text(wanted.second));
    };
    return window_holds("kernel", pattern_.kernel, facts_.kernel) &&
           window_holds("stride", pattern_.stride, facts_.strides) &&
           window_holds("dilation", pattern_.dilation, facts_.dilations) &&
           std::ranges::all_of(pattern_.parameters, parameter_holds);
  }

  bool feeds_hold() {
    const auto is_wanted = [&](const OperatorFacts::Reader& reader) {
      return reader.name.is_among(pattern_.feeds) && note("it feeds {}", reader.description);
    };
    return pattern_.feeds.empty() || std::ranges::any_of(facts_.readers, is_wanted);
  }

  const OperationPattern& pattern_;
  const OperatorFacts& facts_;
  bool wants_evidence_;
  std::string evidence_;
};

}  // namespace

bool may_match(const OperationPattern& pattern, const OperatorFacts& facts) {
  const auto allows = [](const auto& list, const auto& value) {
    return list.empty() || std::find(list.begin(), list.end(), value) != list.end();
  };
  return (pattern.operations.empty() || facts.name.is_among(pattern.operations)) &&
         allows(pattern.types, facts.type) && allows(pattern.numbers, facts.number) &&
         (!pattern.version || pattern.version->holds_for(facts.version));
}

bool matches(const OperationPattern& pattern, const OperatorFacts& facts, std::string* evidence) {
  Match attempt(pattern, facts, evidence != nullptr);
  if (!attempt.holds()) return false;
  if (evidence != nullptr) *evidence += attempt.take_evidence();
  return true;
}

}  // namespace nnemu::frameworks
