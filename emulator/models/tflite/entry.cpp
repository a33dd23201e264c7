#include "emulator/models/tflite/entry.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"

namespace nnemu::tflite {
namespace {

// Converters rename inputs, and keep the author's names in the signatures.
std::optional<std::size_t> find_in_signatures(const source::Graph& graph, const std::string& name) {
  const std::vector<source::TensorIndex>& inputs = graph.main().inputs;
  for (const source::Signature& signature : graph.signatures) {
    const auto alias = std::ranges::find(signature.inputs, name, &source::Signature::Alias::name);
    if (signature.subgraph != graph.entry || alias == signature.inputs.end()) continue;
    const auto found = std::ranges::find(inputs, alias->tensor);
    if (found != inputs.end()) return found - inputs.begin();
  }
  return std::nullopt;
}

std::size_t find_input(const source::Graph& graph, const std::string& key, const SourceLocation& where) {
  std::vector<std::string> names;
  for (const source::TensorIndex input : graph.main().inputs)
    names.push_back(graph.main().tensors[input].name);
  if (const auto found = std::ranges::find(names, key); found != names.end()) return found - names.begin();
  if (const std::optional<std::size_t> at = find_in_signatures(graph, key)) return *at;

  for (std::size_t at = 0; at < names.size(); ++at) {
    if (key == std::to_string(at)) return at;
  }
  std::vector<std::string_view> named(names.begin(), names.end());
  std::erase(named, "");
  throw InputError(where, "the model has no input " + in_quotes(key),
                   named.empty() ? "Its inputs have no names, so use a position from 0."
                                 : fmt::format("Use a position from 0, or a name: {}.", listing(named)));
}

// A tensor's shape signature has -1 for each dimension that may change. If it has no signature, any shape
// fits. This is unrelated to a model's signatures, which are its named entry points.
bool fits_signature(const Dimensions& shape, std::span<const std::int32_t> signature) {
  return signature.empty() ||
         std::ranges::equal(shape, signature, [](std::uint32_t size, std::int32_t stated) {
           return stated < 0 || std::cmp_equal(size, stated);
         });
}

void check_given_shape(const source::Tensor& tensor, std::span<const std::int32_t> signature,
                       const Dimensions& shape, const SourceLocation& where) {
  const auto refuse = [&](std::string remedy) {
    throw InputError(where, fmt::format("input '{}' cannot have shape {}", tensor.name, to_string(shape)),
                     std::move(remedy));
  };
  const source::Tensor resized{.type = tensor.type, .shape = shape};
  if (resized.elements() == 0) refuse("Every dimension must be 1 or more.");
  if (shape.size() > source::kMaxRank || resized.bytes() >= source::kMaxTensorBytes) {
    refuse(fmt::format("A tensor has at most {} dimensions and is smaller than {} GiB.", source::kMaxRank,
                       source::kMaxTensorBytes >> 30));
  }
  const std::size_t rank = tensor.declared_shape.value_or(Dimensions{}).size();
  if (rank != 0 && rank != shape.size()) refuse(fmt::format("It has {} dimensions.", rank));
  if (fits_signature(shape, signature)) return;
  std::string pattern;
  for (const std::int32_t size : signature.first(std::min(signature.size(), source::kMaxRank))) {
    pattern += (pattern.empty() ? "" : ", ") + (size < 0 ? "?" : std::to_string(size));
  }
  refuse(fmt::format("The file allows [{}].", pattern));
}

}  // namespace

source::SubgraphIndex choose_entry(const source::Graph& graph, const ModelOptions& options) {
  std::vector<std::string_view> keys;
  for (const source::Signature& signature : graph.signatures) {
    if (!options.signature.empty() && signature.key == options.signature) return signature.subgraph;
    keys.push_back(signature.key);
  }
  const SourceLocation where = options.where.file.empty() ? SourceLocation{graph.file} : options.where;
  if (!options.signature.empty()) {
    throw InputError(where, "the model has no signature " + in_quotes(options.signature),
                     keys.empty() ? "It has no signatures at all, so remove `signature`."
                                  : suggest(options.signature, keys));
  }
  if (keys.size() > 1) {
    throw InputError(where, fmt::format("the model has {} signatures, and none was chosen", keys.size()),
                     fmt::format("Give the model a `signature`, which is one of: {}.", listing(keys)));
  }
  return keys.empty() ? source::SubgraphIndex{0} : graph.signatures.front().subgraph;
}

void resize_inputs(source::Graph& graph, const File& file, const ModelOptions& options) {
  const SourceLocation& where = options.where.file.empty() ? file.location() : options.where;
  const fb::Subgraph& stored = file.subgraph(static_cast<std::int32_t>(graph.entry));
  std::set<std::size_t> resized;
  for (const auto& [key, shape] : options.input_shapes) {
    const std::size_t at = find_input(graph, key, where);
    if (!resized.insert(at).second)
      throw InputError(where, fmt::format("the shape of input {} is given twice", at), "Remove one.");
    const source::TensorIndex index = graph.main().inputs[at];
    source::Tensor& tensor = graph.subgraphs[graph.entry].tensors[index];
    check_given_shape(tensor, span_of(stored.tensors()->Get(position(index))->shape_signature()), shape,
                      where);
    tensor.given_shape = shape;
  }
}

bool has_open_dimensions(const File& file, source::SubgraphIndex entry) {
  if (position(entry) >= size_of(file.model().subgraphs())) return false;
  const fb::Subgraph& main = file.subgraph(static_cast<std::int32_t>(entry));
  return std::ranges::any_of(span_of(main.inputs()), [&](std::uint32_t index) {
    if (index >= size_of(main.tensors())) return false;
    const std::span<const std::int32_t> signature = span_of(main.tensors()->Get(index)->shape_signature());
    return signature.size() > 1 && signature.size() <= source::kMaxRank &&
           std::ranges::count(signature.subspan(1), -1) > 0;
  });
}

}  // namespace nnemu::tflite
