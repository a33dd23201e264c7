#include "emulator/models/tflite/input_shapes.h"

#include <algorithm>
#include <optional>

#include "emulator/base/text.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu::tflite {
namespace {

const fb::Tensor& input_tensor(const File& file, std::size_t at) {
  const fb::Subgraph& main = file.subgraph(0);
  return entry_of(main.tensors(), main.inputs()->Get(at), "tensor");
}

// Converters rename inputs, and keep the author's names in the signatures.
std::optional<std::size_t> find_in_signatures(const fb::Model& model, std::span<const std::int32_t> inputs,
                                              const std::string& name) {
  for (std::size_t number = 0; number < size_of(model.signatures()); ++number) {
    const fb::Signature& signature = *model.signatures()->Get(number);
    if (signature.subgraph() != 0 || signature.inputs() == nullptr) continue;
    for (const fb::TensorAlias* alias : *signature.inputs()) {
      if (text_of(alias->name()) != name) continue;
      const auto found = std::ranges::find(inputs, static_cast<std::int32_t>(alias->tensor()));
      return found == inputs.end() ? std::nullopt : std::optional(found - inputs.begin());
    }
  }
  return std::nullopt;
}

std::size_t find_input(const File& file, const std::string& key, const SourceLocation& where) {
  const std::span<const std::int32_t> inputs = span_of(file.subgraph(0).inputs());
  std::vector<std::string> names;
  for (std::size_t at = 0; at < inputs.size(); ++at) names.push_back(text_of(input_tensor(file, at).name()));
  if (const auto found = std::ranges::find(names, key); found != names.end()) return found - names.begin();
  if (const std::optional<std::size_t> at = find_in_signatures(file.model(), inputs, key)) return *at;

  for (std::size_t at = 0; at < names.size(); ++at) {
    if (key == std::to_string(at)) return at;
  }
  std::vector<std::string_view> named(names.begin(), names.end());
  std::erase(named, "");
  throw InputError(where, "the model has no input " + in_quotes(key),
                   named.empty() ? "Its inputs have no names, so use a position from 0."
                                 : fmt::format("Use a position from 0, or a name: {}.", listing(named)));
}

// A file with no signature for a tensor says nothing of which dimensions may change.
bool fits_signature(const Dimensions& shape, std::span<const std::int32_t> signature) {
  return signature.empty() ||
         std::ranges::equal(shape, signature, [](std::uint32_t size, std::int32_t stated) {
           return stated < 0 || std::cmp_equal(size, stated);
         });
}

void check_given_shape(const fb::Tensor& tensor, const Dimensions& shape, const SourceLocation& where) {
  const auto refuse = [&](std::string remedy) {
    throw InputError(where,
                     fmt::format("input '{}' cannot have shape {}", text_of(tensor.name()), to_string(shape)),
                     std::move(remedy));
  };
  const OperandType type = element_type_of(tensor).with_dimensions(shape);
  if (type.elements() == 0) refuse("Every dimension must be 1 or more.");
  if (shape.size() > kMaxRank || type.bytes() >= kMaxTensorBytes) {
    refuse(fmt::format("A tensor has at most {} dimensions and is smaller than {} GiB.", kMaxRank,
                       kMaxTensorBytes >> 30));
  }
  const std::size_t rank = size_of(tensor.shape());
  if (rank != 0 && rank != shape.size()) refuse(fmt::format("It has {} dimensions.", rank));
  const std::span<const std::int32_t> signature = span_of(tensor.shape_signature());
  if (fits_signature(shape, signature)) return;
  std::string pattern;
  for (const std::int32_t size : signature.first(std::min(signature.size(), kMaxRank))) {
    pattern += (pattern.empty() ? "" : ", ") + (size < 0 ? "?" : std::to_string(size));
  }
  refuse(fmt::format("The file allows [{}].", pattern));
}

}  // namespace

std::vector<Dimensions> input_shapes(const File& file, const TfliteOptions& options) {
  const SourceLocation& where = options.where.file.empty() ? file.location() : options.where;
  std::vector<std::optional<Dimensions>> given(size_of(file.subgraph(0).inputs()));
  for (const auto& [key, shape] : options.input_shapes) {
    const std::size_t at = find_input(file, key, where);
    if (given[at])
      throw InputError(where, fmt::format("the shape of input {} is given twice", at), "Remove one.");
    check_given_shape(input_tensor(file, at), shape, where);
    given[at] = shape;
  }
  std::vector<Dimensions> shapes;
  shapes.reserve(given.size());
  for (const std::optional<Dimensions>& shape : given) {
    shapes.push_back(shape ? *shape : declared_type_of(input_tensor(file, shapes.size())).dimensions);
  }
  return shapes;
}

bool has_open_dimensions(const File& file) {
  if (size_of(file.model().subgraphs()) == 0) return false;
  const fb::Subgraph& main = file.subgraph(0);
  return std::ranges::any_of(span_of(main.inputs()), [&](std::uint32_t index) {
    if (index >= size_of(main.tensors())) return false;
    const std::span<const std::int32_t> signature = span_of(main.tensors()->Get(index)->shape_signature());
    return signature.size() > 1 && signature.size() <= kMaxRank &&
           std::ranges::count(signature.subspan(1), -1) > 0;
  });
}

}  // namespace nnemu::tflite
