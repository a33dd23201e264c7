#include "emulator/scenario/models/tensor.h"

#include <algorithm>
#include <cmath>

#include "emulator/base/text.h"
#include "emulator/models/npy.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kHighestRank = 32;

struct TensorDraft : OperandType {
  bool scalar = false;
  std::vector<float> scales;
  std::uint32_t channel_dimension = 0;
  const Node* values = nullptr;
  const Node* file = nullptr;
};

using Scale = Number<0, 1'000'000'000'000>;

void read_zero_point(const Node& node, TensorDraft& draft) {
  const double value = read_number(node, -128, 65'535);
  if (value != std::trunc(value))
    node.fail_expecting("a whole number", "It is the stored integer that stands for 0.");
  draft.zero_point = static_cast<std::int32_t>(value);
}

constexpr Key<TensorDraft> kTensorKeys[] = {
    key<&OperandType::code, TensorType>("type", "The element type.").required(),
    key<&OperandType::dimensions, ShapeSyntax>("shape",
                                               "The dimensions. 0 means that a dimension is unknown."),
    key<&TensorDraft::scalar, Flag>("scalar", "Whether the operand is an NNAPI scalar instead of a tensor."),
    key<&OperandType::scale, Scale>("scale", "The quantisation scale: the real value of one step."),
    key<read_zero_point, Number<-128, 65'535>>("zero_point", "The quantised value that represents 0."),
    key<&TensorDraft::scales, EntriesOf<Scale>>("scales",
                                                "A scale for each channel, for quant8_symm_per_channel."),
    key<&TensorDraft::channel_dimension, Integer<0, kHighestRank>>("channel_dimension",
                                                                   "The dimension that 'scales' runs along."),
};

constexpr Key<TensorDraft> kContentKeys[] = {
    key<&TensorDraft::values, Deferred<Anything>>("values",
                                                  "The stored values, or one value for all elements."),
    key<&TensorDraft::file, Deferred<Path>>("file", "A .npy file that holds the values."),
};

constexpr auto kConstantKeys = join_keys(kTensorKeys, kContentKeys);

OperandCode scalar_code(const Node& node, OperandCode tensor) {
  for (const auto& [code, name] : names_of(OperandCode())) {
    if (!OperandType{code}.is_tensor() && element_name(code) == element_name(tensor)) return code;
  }
  node.fail(fmt::format("NNAPI has no {} scalar", element_name(tensor)),
            "Use float32, float16, int32 or bool.");
}

OperandType type_of(const Node& node, const TensorDraft& draft) {
  OperandType type = static_cast<const OperandType&>(draft);
  if (draft.scalar && !type.dimensions.empty())
    node.fail("a scalar has no shape", "Remove 'shape' or 'scalar'.");
  if (draft.scalar) type.code = scalar_code(node, type.code);
  if (!draft.scales.empty())
    type.channels =
        std::make_shared<const ChannelScales>(ChannelScales{draft.channel_dimension, draft.scales});
  return type;
}

double read_element(const Node& node) {
  if (const std::optional<double> number = parse_number(node.text)) return *number;
  if (const std::optional<bool> flag = parse_flag(node.text)) return *flag ? 1 : 0;
  fail_number(node, "made of numbers", "Write numbers such as 1, -0.5, 1e3, .inf or .nan.");
}

// Returns the shape of a nested list, judging by the first entry at each level.
Dimensions written_shape(const Node& node) {
  Dimensions shape;
  for (const Node* list = &node; list && list->is_list();
       list = list->items.empty() ? nullptr : list->items[0].get()) {
    shape.push_back(static_cast<std::uint32_t>(list->items.size()));
  }
  return shape;
}

void flatten(const Node& node, std::span<const std::uint32_t> shape, std::vector<const Node*>& elements) {
  if (shape.empty() ? node.is_list() : !node.is_list() || node.items.size() != shape[0]) {
    node.fail(fmt::format("the rows of {} differ in length", node.subject()),
              "Make them equal, or write one flat list.");
  }
  if (shape.empty()) elements.push_back(&node);
  for (const SharedNode& item : node.items) flatten(*item, shape.subspan(1), elements);
}

// Returns the full shape for `count` numbers written in the shape `written`. Returns nothing if they do not
// fit the type or the shape is ambiguous.
std::optional<Dimensions> fitting_shape(const OperandType& type, const Dimensions& written,
                                        std::size_t count) {
  if (count == 0) return std::nullopt;
  if (!type.is_tensor()) return count == 1 ? std::optional(Dimensions()) : std::nullopt;
  if (type.rank() == 0 || type.rank() == written.size()) return merge_dimensions(type.dimensions, written);
  // The list is not nested like the tensor, so only its length is used. That can determine one unknown
  // dimension.
  Dimensions shape = type.dimensions;
  if (const auto unknown = std::ranges::find(shape, 0); unknown != shape.end()) {
    *unknown = 1;
    *unknown =
        static_cast<std::uint32_t>(count / std::max<std::size_t>(1, type.with_dimensions(shape).elements()));
  }
  return type.with_dimensions(shape).elements() == count ? std::optional(shape) : std::nullopt;
}

// Converts the elements to the tensor's type. It rejects any value that the conversion would change, apart
// from floating-point rounding.
cpu::Tensor store(const OperandType& type, const std::vector<const Node*>& elements) {
  std::vector<double> numbers(elements.size());
  std::ranges::transform(elements, numbers.begin(),
                         [](const Node* element) { return read_element(*element); });
  cpu::Tensor tensor = cpu::Tensor::from_numbers(type, numbers);
  const bool is_bool = element_name(type.code) == "bool";
  const std::vector<double> stored = tensor.numbers();
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    const bool kept = is_float(type.code) ? std::isfinite(stored[at]) == std::isfinite(numbers[at])
                                          : stored[at] == numbers[at];
    if (kept && !(is_bool && stored[at] > 1)) continue;
    elements[at]->fail(
        fmt::format("{} does not fit in {}", in_quotes(elements[at]->text), element_name(type.code)),
        is_quantized(type.code) ? "Write the stored integers of a quantised tensor, not what they stand for."
                                : "Check the number and the tensor's type.");
  }
  return tensor;
}

cpu::Tensor filled(const Node& node, const OperandType& type, std::string_view what) {
  if (!type.has_known_size())
    node.fail(fmt::format("one number cannot fill {}, whose shape is unknown", what),
              "List all its numbers, or state its shape.");
  if (type.bytes() > kMaxTensorBytes) {
    node.fail(fmt::format("{} is larger than {}", what, to_string(Bytes{kMaxTensorBytes})),
              "Check its shape.");
  }
  cpu::Tensor tensor = store(type, {&node});
  const std::size_t element_bytes = tensor.bytes.size();
  tensor.bytes.resize(type.bytes());
  // Repeats the first element, doubling the filled part with each copy.
  for (std::size_t done = element_bytes; done < tensor.bytes.size(); done *= 2) {
    std::copy_n(tensor.bytes.begin(), std::min(done, tensor.bytes.size() - done),
                tensor.bytes.begin() + done);
  }
  return tensor;
}

}  // namespace

Dimensions ShapeSyntax::read(const Node& node) {
  if (!node.is_list() || node.items.size() > kHighestRank) {
    node.fail_expecting(fmt::format("a list of at most {} dimensions", kHighestRank),
                        "Write it as [1, 224, 224, 3].");
  }
  Dimensions shape;
  for (const SharedNode& item : node.items) {
    const bool unknown = item->is_null() || item->text == "-1";
    shape.push_back(unknown ? 0 : static_cast<std::uint32_t>(read_integer(*item, 0, 0xffffffff)));
  }
  return shape;
}

ValueSchema ShapeSyntax::schema() {
  return compound_schema(ValueSchema::Type::kList,
                         {[] { return number_schema(ValueSchema::Type::kInteger, -1, 0xffffffff); }},
                         "shape");
}

OperandType TensorSection::read(const Node& node) {
  TensorDraft draft;
  Section<kTensorKeys>::read_into(node, draft);
  return type_of(node, draft);
}

ValueSchema TensorSection::schema() {
  ValueSchema schema = Section<kTensorKeys>::schema();
  schema.title = "tensor";
  return schema;
}

cpu::Tensor ConstantSection::read(const Node& node) {
  TensorDraft draft;
  Section<kConstantKeys>::read_into(node, draft);
  if (!draft.values == !draft.file)
    node.fail(node.subject() + " needs either 'values' or 'file'", "Give exactly one of the two.");
  const OperandType type = type_of(node, draft);
  if (draft.values) return read_numbers(*draft.values, type, node.subject());
  return read_npy(Path::read(*draft.file), type, {node.key->text}, draft.file->where());
}

std::size_t ConstantSection::bytes(const Node& node) {
  TensorDraft draft;
  Section<kConstantKeys>::read_into(node, draft);
  const OperandType type = type_of(node, draft);
  if (type.has_known_size()) return type.bytes();
  std::error_code unreadable;
  const std::size_t size = draft.file ? std::filesystem::file_size(Path::read(*draft.file), unreadable) : 0;
  return unreadable ? 0 : size;
}

ValueSchema ConstantSection::schema() { return Section<kConstantKeys>::schema(); }

cpu::Tensor read_numbers(const Node& node, OperandType type, std::string_view what) {
  if (!node.is_list()) return filled(node, type, what);
  const Dimensions written = written_shape(node);
  std::vector<const Node*> elements;
  flatten(node, written, elements);
  std::optional<Dimensions> shape = fitting_shape(type, written, elements.size());
  if (!shape) {
    node.fail(fmt::format("{} numbers in the shape {} do not fit {}, which is {}", elements.size(),
                          to_string(written), what, to_string(type)),
              type.has_known_size()
                  ? fmt::format("Write {} numbers, flat or nested in that shape.", type.elements())
                  : "Nest the list so that it shows the whole shape.");
  }
  type.dimensions = *std::move(shape);
  return store(type, elements);
}

}  // namespace nnemu::reader
