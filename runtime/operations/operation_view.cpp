#include "runtime/operations/operation_view.h"

#include "runtime/core/half.h"

namespace nnemu {

float OperandView::real() const {
  return code() == OperandCode::kFloat16 ? static_cast<float>(at<Half>(0)) : at<float>(0);
}

std::vector<std::int32_t> OperandView::integers() const {
  std::vector<std::int32_t> values(omitted ? 0 : elements());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = at<std::int32_t>(index);
  return values;
}

}  // namespace nnemu
