#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/graph/graph.h"
#include "runtime/operations/internal/codes.h"
#include "tests/support/values.h"

namespace nnemu::test {

using cpu::Tensor;
namespace op = ops::internal;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr Graph::Omitted kAbsent;

// One input of an operation: a tensor, or a plain value as Graph takes it.
struct Given {
  template <class T>
  Given(T given) {
    if constexpr (std::is_enum_v<T>) {
      value = Graph::Input(op::parameter(given));
    } else if constexpr (std::is_same_v<T, Tensor>) {
      value = std::move(given);
    } else {
      value = Graph::Input(given);
    }
  }

  std::variant<Graph::Input, Tensor> value;
};

Tensor i64(Dimensions shape, const Numbers& numbers);
Tensor list(const Numbers& numbers);
Tensor random_floats(Dimensions shape, std::uint32_t seed = 1);

// Runs one operation with all its tensors as model inputs, or else with all but the first as constants.
Result<std::vector<Tensor>> run(OperationCode code, const std::vector<Given>& inputs,
                                const std::vector<OperandType>& outputs, bool with_constants = false,
                                const cpu::Numerics& numerics = {});

// Holds if the results match, with and without constants, on every instruction set.
::testing::AssertionResult gives(OperationCode code, const std::vector<Given>& inputs,
                                 const std::vector<Tensor>& expected, std::optional<double> tolerance = {});

// Holds if the run fails with OP_FAILED.
::testing::AssertionResult fails(OperationCode code, const std::vector<Given>& inputs,
                                 const std::vector<OperandType>& outputs = {{OperandCode::kTensorFloat32}});

using Position = std::vector<std::int64_t>;

// Visits the positions of a shape in row-major order.
void for_each_position(const Dimensions& shape, const std::function<void(const Position&)>& visit);
Tensor generate(const OperandType& type, const std::function<double(const Position&)>& formula);

// Reads a tensor by position. A position of higher rank is broadcast to it.
class Reader {
 public:
  explicit Reader(const Tensor& tensor) : shape_(tensor.type.dimensions), numbers_(tensor.real_values()) {}
  double operator()(const Position& position) const;

 private:
  Dimensions shape_;
  Numbers numbers_;
};

}  // namespace nnemu::test
