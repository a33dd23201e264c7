#include "runtime/device/properties.h"

#include <algorithm>
#include <set>

namespace nnemu {
namespace {

constexpr std::uint32_t kMaxCacheFiles = 32;

Status validate_performance(const Performance& performance) {
  const auto positive = [](const PerformanceInfo& claim) { return claim.time > 0 && claim.power > 0; };
  std::optional<OperandCode> previous;
  for (const auto& [code, claim] : performance.by_type) {
    if (name_of(code) == "unknown" || code == OperandCode::kModel) {
      return op_failed("it reports performance for the invalid type {}", static_cast<int>(code));
    }
    if (previous && code <= *previous)
      return op_failed("its reported performance is not sorted by operand type");
    if (!positive(claim)) return op_failed("its reported performance for {} is not above 0", name_of(code));
    previous = code;
  }
  if (!positive(performance.relaxed) || !positive(performance.if_operation) ||
      !positive(performance.while_operation)) {
    return op_failed("its reported performance for relaxed, IF or WHILE is not above 0");
  }
  return {};
}

Status validate_extensions(const std::vector<Extension>& extensions) {
  std::set<std::string_view> names;
  for (const Extension& extension : extensions) {
    if (!is_valid_extension_name(extension.name) || !names.insert(extension.name).second) {
      return op_failed("its extension name '{}' is invalid or repeated", extension.name);
    }
    std::set<std::uint16_t> codes;
    for (const Extension::Type& type : extension.operand_types) {
      if (type.element_bytes == 0 || !codes.insert(type.code).second) {
        return op_failed("type {} of its extension {} is repeated or has no size", type.code, extension.name);
      }
    }
  }
  return {};
}

// Drivers below feature level 3 report one performance figure for float32 and one for all other types.
Performance to_legacy_performance(const Performance& full, FeatureLevel level) {
  using enum OperandCode;
  const PerformanceInfo real = full.of(kTensorFloat32);
  const PerformanceInfo quantized = full.of(kTensorQuant8Asymm);
  Performance reduced;
  for (const OperandCode code : {kFloat32, kInt32, kUint32, kTensorFloat32, kTensorInt32, kTensorQuant8Asymm,
                                 kOemScalar, kTensorOemByte}) {
    reduced.by_type.emplace_back(code, is_float32(code) ? real : quantized);
  }
  reduced.relaxed = level == FeatureLevel::k1 ? real : full.relaxed;
  return reduced;
}

}  // namespace

Names<DeviceType> names_of(DeviceType) {
  using enum DeviceType;
  static constexpr Named<DeviceType> kNames[] = {
      {kAccelerator, "accelerator"}, {kGpu, "gpu"}, {kCpu, "cpu"}, {kOther, "other"}, {kUnknown, "unknown"}};
  return kNames;
}

Performance Performance::uniform(PerformanceInfo claim) {
  Performance performance{{}, claim, claim, claim};
  for (const auto& type : names_of(OperandCode{})) {
    if (type.value != OperandCode::kModel) performance.by_type.emplace_back(type.value, claim);
  }
  return performance;
}

PerformanceInfo Performance::of(OperandCode code) const {
  const auto found = std::ranges::find(by_type, code, &std::pair<OperandCode, PerformanceInfo>::first);
  return found == by_type.end() ? PerformanceInfo() : found->second;
}

Status validate(const DeviceProperties& properties) {
  if (properties.name.empty()) return bad_data("it has no name");
  if (properties.type < DeviceType::kUnknown || properties.type > DeviceType::kAccelerator) {
    return op_failed("its type, {}, is not a device type", static_cast<int>(properties.type));
  }
  if (properties.feature_level < FeatureLevel::k1) return op_failed("its feature level is below 1");
  if (std::max(properties.cache_files.model, properties.cache_files.data) > kMaxCacheFiles) {
    return op_failed("it requests more than {} cache files of one kind", kMaxCacheFiles);
  }
  NNEMU_TRY(validate_extensions(properties.extensions));
  return validate_performance(properties.performance);
}

DeviceProperties restricted_to_feature_level(DeviceProperties properties) {
  const FeatureLevel level = properties.feature_level =
      std::min(properties.feature_level, kRuntimeFeatureLevel);
  if (level < FeatureLevel::k4)
    properties.performance.if_operation = properties.performance.while_operation = {};
  if (level < FeatureLevel::k3) {
    properties.version = "UNKNOWN";
    properties.type = level == FeatureLevel::k1 ? DeviceType::kOther : DeviceType::kUnknown;
    properties.performance = to_legacy_performance(properties.performance, level);
    properties.extensions.clear();
    properties.cache_files = {};
  }
  return properties;
}

}  // namespace nnemu
