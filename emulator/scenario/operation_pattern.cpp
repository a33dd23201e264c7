#include "emulator/scenario/operation_pattern.h"

#include "emulator/base/text.h"

namespace nnemu {
namespace {

// The operators that TFLite and NNAPI spell differently.
constexpr Named<OperationCode> kTfliteSpellings[] = {
    {OperationCode::kArgmax, "ARG_MAX"},
    {OperationCode::kArgmin, "ARG_MIN"},
    {OperationCode::kPadV2, "PADV2"},
    {OperationCode::kReduceSum, "SUM"},
    {OperationCode::kRelu1, "RELU_N1_TO_1"},
    {OperationCode::kReverse, "REVERSE_V2"},
    {OperationCode::kTransposeConv2D, "TRANSPOSE_CONV"},
};

}  // namespace

OperatorName::OperatorName(std::string_view text, std::shared_ptr<const Mention> mention)
    : mention_(std::move(mention)) {
  const bool has_prefix = equal_ignoring_case(text.substr(0, kCustomPrefix.size()), kCustomPrefix);
  if (has_prefix) text.remove_prefix(kCustomPrefix.size());
  code_ = find_by_name<OperationCode>(text);
  // ONNX's Mean is not NNAPI's MEAN, so its spelling is kept; see OperatorSpellings.
  if (code_ && text != "Mean") return;
  text_ = std::string(has_prefix ? kCustomPrefix : "").append(text);
  for (const auto& [code, spelling] : kTfliteSpellings) {
    if (equal_ignoring_case(spelling, text)) code_ = code;
  }
  if (!code_) key_ = to_lower(text);
}

}  // namespace nnemu
