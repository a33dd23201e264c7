#include "tests/cpu_ref/variations/variation.h"

#include <fmt/format.h>

#include <limits>

namespace nnemu::test {
namespace {

constexpr std::size_t kMaxElements = 6000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::int32_t kInt32Max = std::numeric_limits<std::int32_t>::max();

template <class T>
T one_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

// The sizes fall on both sides of the vector and tile widths.
std::uint32_t any_size(std::mt19937& random) {
  return one_of<std::uint32_t>(random, {1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 33, 48, 63, 64, 67, 130});
}

std::int32_t any_integer(std::mt19937& random) {
  if (random() % 4 != 0) return static_cast<std::int32_t>(random() % 8) - 1;
  return one_of(random, {-kInt32Max - 1, -65536, -3, 17, 33, 65536, 1 << 30, kInt32Max});
}

// Resizes a tensor by repeating its numbers, which keeps indices and boxes valid.
void reshape(cpu::Tensor& tensor, const Dimensions& shape) {
  OperandType type = tensor.type.with_dimensions(shape);
  if (type.elements() > kMaxElements || tensor.bytes.empty()) return;
  if (type.channels) {
    ChannelScales channels = *type.channels;
    channels.scales.resize(shape[channels.dimension], 0.003F);
    type.channels = std::make_shared<const ChannelScales>(std::move(channels));
  }
  std::vector<std::byte> bytes(type.bytes());
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = tensor.bytes[i % tensor.bytes.size()];
  tensor = {std::move(type), std::move(bytes)};
}

// Changes one dimension. Dimensions that must agree are equal, so other dimensions of that size may change
// too.
void vary_size(Sample& sample, Argument& chosen, std::mt19937& random) {
  if (chosen.tensor->type.rank() == 0) return;
  Dimensions own = chosen.tensor->type.dimensions;
  const std::size_t axis = random() % own.size();
  const std::uint32_t before = own[axis];
  const std::uint32_t after = random() % 64 == 0 ? 0 : any_size(random);
  const unsigned quarters = one_of(random, {0, 1, 2, 4});
  for (Argument& argument : sample.inputs) {
    if (!argument.tensor) continue;
    Dimensions shape = argument.tensor->type.dimensions;
    for (std::size_t at = 0; at < shape.size(); ++at) {
      if ((&argument == &chosen && at == axis) || (shape[at] == before && random() % 4 < quarters))
        shape[at] = after;
    }
    reshape(*argument.tensor, shape);
  }
}

void vary_some_values(cpu::Tensor& tensor, std::mt19937& random) {
  Numbers numbers = tensor.numbers();
  if (numbers.empty()) return;
  const double edge_case = is_float(tensor.type.code)
                               ? one_of(random, {kNan, kNan, kInfinity, -kInfinity, 0.0})
                               : any_integer(random);
  for (std::size_t count = 0; count <= numbers.size() / 8; ++count)
    numbers[random() % numbers.size()] = edge_case;
  tensor = tensor_of(tensor.type, numbers);
}

void vary_quantization(OperandType& type, std::mt19937& random) {
  if (type.scale == 0) return;
  if (random() % 2 == 0) {
    type.zero_point = one_of(random, {-128, -1, 0, 127, 128, 255});
  } else {
    type.scale = one_of(random, {1e-30F, 1e-6F, 0.0037F, 0.11F, 3.0F, 1e4F, 1e30F});
  }
}

void vary_parameter(Graph::Input& value, std::mt19937& random) {
  if (auto* integer = std::get_if<std::int32_t>(&value)) *integer = any_integer(random);
  if (auto* flag = std::get_if<bool>(&value)) *flag = !*flag;
  if (auto* real = std::get_if<double>(&value))
    *real = one_of(random, {0.0, 0.3, 1.0, 2.5, -1.0, 9.0, 1e-30, kInfinity, kNan});
}

}  // namespace

Sample varied(Sample sample, std::mt19937& random) {
  for (cpu::Tensor& output : sample.outputs) output = {output.type.with_dimensions({})};
  Argument& argument = sample.inputs[random() % sample.inputs.size()];
  if (!argument.tensor) {
    vary_parameter(argument.plain, random);
    return sample;
  }
  switch (random() % 12) {
    case 0:
      argument.is_constant = !argument.is_constant;
      break;
    case 1:
      vary_quantization(argument.tensor->type, random);
      break;
    case 2:
      vary_quantization(sample.outputs.front().type, random);
      break;
    case 3:
    case 4:
      vary_some_values(*argument.tensor, random);
      break;
    case 5:
    case 6:
      argument.tensor = random_tensor(argument.tensor->type, random());
      break;
    default:
      vary_size(sample, argument, random);
  }
  return sample;
}

std::string describe(const Sample& sample) {
  std::string text = fmt::format("{} from sample {}:", name_of(sample.code), sample.name);
  for (const Argument& argument : sample.inputs) {
    if (argument.tensor) text += fmt::format(" ({})", to_string(argument.tensor->type));
    if (const auto* one = std::get_if<std::int32_t>(&argument.plain)) text += fmt::format(" {}", *one);
    if (const auto* one = std::get_if<double>(&argument.plain)) text += fmt::format(" {}", *one);
    if (const auto* one = std::get_if<bool>(&argument.plain)) text += fmt::format(" {}", *one);
  }
  return text;
}

}  // namespace nnemu::test
