#include "emulator/scenario/models/inline_model.h"

#include <cmath>

#include "emulator/base/text.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"
#include "runtime/graph/graph.h"

namespace nnemu::reader {
namespace {

struct OperationEntry {
  const Node* code = nullptr;
  const Node* extension = nullptr;
  const Node* inputs = nullptr;
  const Node* outputs = nullptr;
  std::string name;
};

constexpr Key<OperationEntry> kOperationKeys[] = {
    key<&OperationEntry::code, Deferred<Either<OperationName, Integer<0, 0xffff>>>>(
        "op", "The operation, or its number within an extension.")
        .required(),
    key<&OperationEntry::inputs, Deferred<EntriesOf<Anything>>>(
        "inputs", "The inputs in NNAPI's order: tensors, models, constants, or null to omit an input.")
        .required(),
    key<&OperationEntry::outputs, Deferred<ListOf<Name>>>("outputs", "Names for the operation's results.")
        .required(),
    key<&OperationEntry::name, Name>("name", "The name of the operation in messages."),
    key<&OperationEntry::extension, Deferred<Name>>("extension",
                                                    "The vendor extension that defines the operation."),
};

struct GraphDraft {
  const Node* inputs = nullptr;
  const Node* constants = nullptr;
  const Node* tensors = nullptr;
  const Node* operations = nullptr;
  const Node* outputs = nullptr;
  bool relaxed = false;
  std::optional<ModelPrecision> precision;  // The ModelLibrary applies it.
};

constexpr Key<GraphDraft> kGraphKeys[] = {
    key<&GraphDraft::inputs, Deferred<MappingOf<Name, TensorSection>>>(
        "inputs", "The model's inputs by name, in order.")
        .required(),
    key<&GraphDraft::constants, Deferred<MappingOf<Name, ConstantSection>>>(
        "constants", "The model's constant tensors by name."),
    key<&GraphDraft::tensors, Deferred<MappingOf<Name, TensorSection>>>(
        "tensors", "Explicit types for results, instead of inferred ones."),
    key<&GraphDraft::operations, Deferred<EntriesOf<Section<kOperationKeys>>>>(
        "operations", "The operations, in any order. Reports number them in the order written.")
        .required(),
    key<&GraphDraft::outputs, Deferred<ListOf<Name>>>("outputs", "The model's outputs, in order.").required(),
    key<&GraphDraft::precision, Choice<ModelPrecision>>("precision", kPrecisionHelp),
    key<&GraphDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
};

std::span<const Entry> entries_of(const Node* mapping) {
  if (!mapping) return {};
  require_mapping(*mapping);
  return mapping->entries;
}

// A number with a decimal point, such as 1.0, counts as a float, so that it selects the signature that the
// author meant.
bool is_written_as_integer(const Node& node, double value) {
  return node.text.find('.') == std::string::npos && value == std::trunc(value) && value >= INT32_MIN &&
         value <= INT32_MAX;
}

Graph::Input constant_list(const Node& list) {
  std::vector<double> values;
  bool whole = true;
  for (const SharedNode& item : list.items) {
    const std::optional<bool> flag = parse_flag(item->text);
    const std::optional<double> value = flag ? *flag : parse_number(item->text);
    if (!value)
      fail_number(*item, "a flat list of numbers here", "Declare a tensor of higher rank under 'constants'.");
    values.push_back(*value);
    whole = whole && is_written_as_integer(*item, *value);
  }
  if (whole) return std::vector<std::int32_t>(values.begin(), values.end());
  return values;
}

std::optional<Graph::Input> constant_scalar(const Node& node) {
  if (equal_ignoring_case(node.text, "true")) return true;
  if (equal_ignoring_case(node.text, "false")) return false;
  const std::optional<double> number = parse_number(node.text);
  if (!number) return std::nullopt;
  if (is_written_as_integer(node, *number)) return static_cast<std::int32_t>(*number);
  return *number;
}

// Returns true for the inputs that name a model: the two branches of an IF (1 and 2), and the condition and
// body of a WHILE (0 and 1).
bool takes_model(OperationCode code, std::size_t input) {
  return code == OperationCode::kIf ? input == 1 || input == 2 : code == OperationCode::kWhile && input < 2;
}

// An entry of `operations`, parsed far enough to know which tensors it depends on.
struct WrittenOperation {
  enum class State { kWaiting, kInProgress, kAdded };

  const Node* node = nullptr;
  OperationEntry entry;
  OperationCode code{};
  std::vector<const Node*> inputs;
  std::vector<const Node*> outputs;
  State state = State::kWaiting;
  // The number of inputs that add_with_its_sources() has already visited.
  std::size_t inputs_ready = 0;
};

class InlineBuilder {
 public:
  explicit InlineBuilder(const InlineContext& context) : context_(context), graph_(&context.extensions) {}

  LoadedModel build(const Node& node, const GraphDraft& draft) {
    for (const auto& [name, type] : entries_of(draft.inputs))
      define(*name, graph_.input(TensorSection::read(*type), name->text));
    for (const auto& [name, constant] : entries_of(draft.constants)) add_constant(*name, *constant);
    for (const Entry& entry : entries_of(draft.tensors)) declared_[entry.key->text] = entry;
    for (const Node* operation : draft.operations->as_list()) read_operation(*operation);
    for (std::size_t number = 0; number < operations_.size(); ++number) add_with_its_sources(number);
    if (!declared_.empty()) {
      const auto& [name, entry] = *declared_.begin();
      entry.key->fail("no operation writes " + in_quotes(name),
                      "Remove it from 'tensors', or check its spelling.");
    }
    if (draft.relaxed) graph_.relax_float32();

    std::vector<OperandIndex> outputs;
    for (const Node* name : draft.outputs->as_list()) outputs.push_back(tensor(*name).operand);
    const Result<SharedModel> model = graph_.finish(outputs);
    if (!model.ok()) {
      draft.outputs->fail(
          fmt::format("the model {} is not valid: {}", node.subject(), printable(model.status().message())),
          "A model needs an input, and each of its outputs must be a different result of an operation.");
    }
    LoadedModel loaded = as_loaded_model(*model);
    loaded.custom_operators = std::move(custom_operators_);
    return loaded;
  }

 private:
  struct NamedTensor {
    // For an operation's result, this is set once the operation has been added.
    OperandIndex operand{};
    std::optional<std::size_t> writer;  // The index in `operations_` of the operation that writes it.
    bool is_quoted = false;             // True if the name is in quotes where it is declared.
  };

  void check(const Node& origin, std::string remedy) const {
    if (!graph_.status().ok()) origin.fail(printable(graph_.status().message()), std::move(remedy));
  }

  NamedTensor& tensor(const Node& name) { return tensors_[names_.at(name)]; }

  void declare(const Node& name, NamedTensor tensor) {
    names_.add(Name::read(name), name);
    tensor.is_quoted = name.quoted;
    tensors_.push_back(tensor);
  }

  void define(const Node& name, OperandIndex operand) {
    check(name, "Check its type, shape, scale and zero point.");
    declare(name, {operand});
  }

  void add_constant(const Node& name, const Node& node) {
    cpu::Tensor tensor = ConstantSection::read(node);
    define(name, graph_.constant(std::move(tensor.type), std::move(tensor.bytes), name.text));
  }

  void read_operation(const Node& node) {
    WrittenOperation operation{&node};
    OperationEntry& entry = operation.entry;
    Section<kOperationKeys>::read_into(node, entry);
    operation.code = entry.extension ? extension_code(entry) : OperationName::read(*entry.code);
    operation.inputs = entry.inputs->as_list();
    operation.outputs = entry.outputs->as_list();
    for (const Node* name : operation.outputs) declare(*name, {.writer = operations_.size()});
    operations_.push_back(std::move(operation));
  }

  // Adds an operation after the operations that produce its inputs. NNAPI accepts any order, but a result's
  // type can only be inferred once the input types are known.
  void add_with_its_sources(std::size_t first) {
    using enum WrittenOperation::State;
    for (std::vector<std::size_t> path = {first}; !path.empty();) {
      WrittenOperation& operation = operations_[path.back()];
      if (operation.inputs_ready == operation.inputs.size()) {
        if (std::exchange(operation.state, kAdded) != kAdded) add_operation(path.back());
        path.pop_back();
        continue;
      }
      operation.state = kInProgress;
      const std::size_t at = operation.inputs_ready++;
      const Node& input = *operation.inputs[at];
      if (takes_model(operation.code, at) || plain_value(input)) continue;
      const std::optional<std::size_t> writer = tensor(input).writer;
      if (!writer) continue;
      if (operations_[*writer].state == kInProgress) {
        input.fail(fmt::format("the tensor {} ends up depending on itself", in_quotes(input.text)),
                   "Give each result its own name. A loop needs WHILE.");
      }
      path.push_back(*writer);
    }
  }

  void add_operation(std::size_t number) {
    const WrittenOperation& operation = operations_[number];
    std::vector<Graph::Input> inputs;
    for (const Node* input : operation.inputs) {
      inputs.push_back(takes_model(operation.code, inputs.size()) ? referenced_model(*input)
                                                                  : read_input(*input));
    }
    std::vector<Graph::Output> outputs;
    outputs.reserve(operation.outputs.size());
    for (const Node* name : operation.outputs) outputs.push_back(take_declared(name->text));
    graph_.number_next(number);
    const std::vector<OperandIndex> results =
        graph_.add_many(operation.code, inputs, std::move(outputs), operation.entry.name);
    check(*operation.node,
          "Give the inputs in NNAPI's order. A result whose type or scale cannot be inferred goes under "
          "'tensors'.");
    for (std::size_t at = 0; at < results.size(); ++at) tensor(*operation.outputs[at]).operand = results[at];
  }

  OperationCode extension_code(const OperationEntry& draft) {
    const std::string name = Name::read(*draft.extension);
    const auto number = static_cast<std::uint16_t>(read_integer(*draft.code, 0, 0xffff));
    const Result<std::int32_t> code = context_.extensions.code_for(name, number);
    if (!code.ok() || !context_.extensions.find(extension_prefix(*code))) {
      draft.extension->fail("the devices do not offer, or do not agree on, an extension " + in_quotes(name),
                            "Declare it under a device's 'extensions'.");
    }
    custom_operators_.push_back(fmt::format("operation {} of the extension {}", number, name));
    return static_cast<OperationCode>(*code);
  }

  // Returns the output of this name, with its type if `tensors` states one. That entry is removed from
  // `declared_`.
  Graph::Output take_declared(const std::string& name) {
    const auto declared = declared_.extract(name);
    if (!declared) return {std::nullopt, name};
    return {TensorSection::read(*declared.mapped().value), name};
  }

  // Returns the constant or omitted input that the node stands for, or nothing if the node names a tensor.
  std::optional<Graph::Input> plain_value(const Node& node) const {
    if (node.is_null()) return Graph::Omitted();
    if (node.is_list()) return constant_list(node);
    const std::optional<std::size_t> same_name = names_.find(node.text);
    if (same_name && node.quoted) return std::nullopt;
    std::optional<Graph::Input> constant = constant_scalar(node);
    if (constant && same_name && !tensors_[*same_name].is_quoted) {
      node.fail(in_quotes(node.text) + " could mean a constant, or the tensor of that name",
                "Put the name in quotes where it is declared, and wherever the tensor is meant.");
    }
    return constant;
  }

  Graph::Input read_input(const Node& node) {
    std::optional<Graph::Input> value = plain_value(node);
    return value ? *std::move(value) : tensor(node).operand;
  }

  Graph::Input referenced_model(const Node& reference) {
    const LoadedModel& model = context_.find_model(reference);
    if (custom_operators_.empty()) custom_operators_ = model.custom_operators;
    return model.model;
  }

  const InlineContext& context_;
  Graph graph_;
  NameIndex names_{"tensor", "'inputs' or 'constants', or as an output of an operation"};
  std::vector<NamedTensor> tensors_;  // The tensors are in the same order as `names_`.
  std::vector<WrittenOperation> operations_;
  // Holds the entries of `tensors` that no operation has written yet.
  std::map<std::string, Entry> declared_;
  std::vector<std::string> custom_operators_;
};

}  // namespace

LoadedModel InlineModelSection::read(const Node& node, const InlineContext& context) {
  GraphDraft draft;
  Section<kGraphKeys>::read_into(node, draft);
  return InlineBuilder(context).build(node, draft);
}

ValueSchema InlineModelSection::schema() { return Section<kGraphKeys>::schema(); }

}  // namespace nnemu::reader
