#include "emulator/scenario/sections/model_keys.h"

#include <algorithm>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/models/stream_inputs.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

// Each stream holds its own copy of its inputs.
constexpr std::uint64_t kMaxInputBytes = std::uint64_t{8} << 30;

std::optional<std::string> cache_token_of(const StreamDraft& draft) {
  if (!draft.cache_token) return std::nullopt;
  const std::optional<bool> flag = parse_flag(draft.cache_token->text);
  if (!flag) return Name::read(*draft.cache_token);
  if (!*flag) return std::nullopt;
  return draft.signature.empty() ? draft.model_name : draft.model_name + '/' + draft.signature;
}

// Returns the shapes of the first sample if an inline model leaves any of them open, and otherwise none.
std::vector<Dimensions> open_input_shapes(const StreamDraft& draft, ModelCache& cache) {
  const Model& model = *draft.model->model;
  const auto is_known = [&](OperandIndex input) { return model.operands[input].type.has_known_size(); };
  if (draft.model->graph || std::ranges::all_of(model.inputs, is_known)) return {};
  const StreamInputs inputs = read_stream_inputs(draft.input_values, *draft.model, *draft.node, cache);
  std::vector<Dimensions> shapes;
  for (std::size_t at = 0; inputs.tensors && at < draft.model->inputs.size(); ++at)
    shapes.push_back((*inputs.tensors)[at].type.dimensions);
  return shapes;
}

void resolve_framework(StreamDraft& draft, const StreamContext& context) {
  const Node* error_delegates = draft.error_handling.delegate_list;
  draft.framework = choose_framework({*draft.node, draft.framework_name,
                                      draft.delegate_list != nullptr ? draft.delegate_list : error_delegates},
                                     draft, context);
  ModelCache& cache = context.models.cache();
  if (draft.framework == Framework::kNnapi) {
    draft.model = cache.for_nnapi(draft.model);
    return;
  }
  draft.delegates = draft.delegate_list != nullptr ? DelegateList::read(*draft.delegate_list, context)
                                                   : default_delegates(context.scenario);
  if (error_delegates != nullptr) draft.on_error.delegates = DelegateList::read(*error_delegates, context);
  draft.model = cache.for_framework(draft.model, open_input_shapes(draft, cache),
                                    context.scenario.values != Values::kNever && draft.model->has_values());
}

void resolve_model(StreamDraft& draft, const StreamContext& context) {
  draft.model_name = context.models.resolve(draft.model_reference, *draft.node);
  const Node* signature = draft.signature.empty() ? nullptr : draft.node->find("signature");
  draft.model = context.models.get(draft.model_name, draft.relaxed, signature);
  if (draft.name.empty()) draft.name = draft.model_name;
  draft.cache = cache_token_of(draft);
  resolve_framework(draft, context);
  const std::vector<std::string>& custom = draft.model->custom_operators;
  if (!custom.empty() && context.scenario.values != Values::kNever && draft.model->has_values()) {
    draft.node->value_or_self("model").fail(
        fmt::format("the values of {} cannot be computed because of {}{}", in_quotes(draft.model_name),
                    printable(custom[0]),
                    custom.size() > 1 ? fmt::format(" (and {} more)", custom.size() - 1) : ""),
        "Add `values: never` to the scenario, or pass --set values=never, for placement and timing alone.");
  }
}

// Returns the size of the inputs that the stream has been given, plus the declared size of every input that
// has no given value.
std::uint64_t input_bytes_of(const StreamSpec& stream) {
  const Model& model = *stream.model->model;
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at < model.inputs.size(); ++at) {
    if (!stream.inputs || at >= stream.model->inputs.size())
      bytes += model.operands[model.inputs[at]].type.bytes();
  }
  if (!stream.inputs) return bytes;
  for (const cpu::Tensor& input : *stream.inputs) bytes += input.bytes.size();
  return bytes;
}

void check_input_bytes(std::span<StreamDraft* const> drafts) {
  std::uint64_t bytes = 0;
  for (const StreamDraft* draft : drafts) {
    bytes += input_bytes_of(*draft);
    if (bytes <= kMaxInputBytes) continue;
    draft->node->fail(
        "the inputs of the streams are together larger than " + to_string(Bytes{kMaxInputBytes}),
        "Use fewer streams, or smaller inputs.");
  }
}

void resolve_devices(StreamDraft& draft, const StreamContext& context) {
  if (draft.device_list) draft.devices = read_nnapi_devices(*draft.device_list, context);
  if (const Node* list = draft.error_handling.device_list)
    draft.on_error.devices = read_nnapi_devices(*list, context);
  if (draft.timeout && draft.devices.size() != 1) {
    draft.node->value_or_self("timeout").fail(
        "NNAPI allows a timeout only on exactly one explicit device",
        "Add devices: [NAME], or use 'deadline' to count slow executions as late.");
  }
}

}  // namespace

void resolve_model_keys(StreamDraft& draft, const StreamContext& context) {
  draft.on_error = static_cast<const OnError&>(draft.error_handling);
  resolve_model(draft, context);
  resolve_devices(draft, context);
}

void read_inputs(std::span<StreamDraft* const> drafts, ModelCache& cache) {
  check_input_bytes(drafts);
  for (StreamDraft* draft : drafts) {
    // Given inputs have the types of the float model, and nothing would be computed from them.
    if (!draft->model->has_values()) continue;
    StreamInputs inputs = read_stream_inputs(draft->input_values, *draft->model, *draft->node, cache);
    draft->inputs = std::move(inputs.tensors);
    draft->input_samples = std::move(inputs.samples);
  }
  check_input_bytes(drafts);  // Checks again, because the values may have determined unknown shapes.
}

}  // namespace nnemu::reader
