#include "emulator/scenario/models/inline_model.h"

#include <fmt/core.h>

#include <cmath>

#include "emulator/input/text.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/model/graph.h"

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
    key<&OperationEntry::code, Later<Either<OperationName, Whole<0, 0xffff>>>>(
        "op", "The operation, or its number within an extension.")
        .required(),
    key<&OperationEntry::inputs, Later<EntriesOf<Anything>>>(
        "inputs", "In NNAPI's order: tensors, models, plain constants, or null to omit one.")
        .required(),
    key<&OperationEntry::outputs, Later<ListOf<Name>>>("outputs", "Names for its results.").required(),
    key<&OperationEntry::name, Name>("name", "What messages call it."),
    key<&OperationEntry::extension, Later<Name>>("extension", "The vendor extension that defines it."),
};

struct GraphDraft {
  const Node* inputs = nullptr;
  const Node* constants = nullptr;
  const Node* tensors = nullptr;
  const Node* operations = nullptr;
  const Node* outputs = nullptr;
  bool relaxed = false;
};

constexpr Key<GraphDraft> kGraphKeys[] = {
    key<&GraphDraft::inputs, Later<MappingOf<Name, TensorSection>>>("inputs", "Its inputs by name, in order.")
        .required(),
    key<&GraphDraft::constants, Later<MappingOf<Name, ConstantSection>>>("constants",
                                                                         "Its constant tensors by name."),
    key<&GraphDraft::tensors, Later<MappingOf<Name, TensorSection>>>(
        "tensors", "Types for results that should not be inferred."),
    key<&GraphDraft::operations, Later<EntriesOf<Section<kOperationKeys>>>>(
        "operations", "Each comes after those whose results it reads.")
        .required(),
    key<&GraphDraft::outputs, Later<ListOf<Name>>>("outputs", "The results that the model gives, in order.")
        .required(),
    key<&GraphDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
};

std::span<const Entry> entries_of(const Node* mapping) {
  if (!mapping) return {};
  require_mapping(*mapping);
  return mapping->entries;
}

// 1.0 is a float, so that it picks the signature that the writer meant.
bool is_written_whole(const Node& node, double value) {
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
    whole = whole && is_written_whole(*item, *value);
  }
  if (whole) return std::vector<std::int32_t>(values.begin(), values.end());
  return values;
}

bool takes_model(OperationCode code, std::size_t input) {
  return code == OperationCode::kIf ? input == 1 || input == 2 : code == OperationCode::kWhile && input < 2;
}

class InlineBuilder {
 public:
  explicit InlineBuilder(const InlineContext& context) : context_(context), graph_(&context.extensions) {}

  LoadedModel build(const Node& node, const GraphDraft& draft) {
    for (const auto& [name, type] : entries_of(draft.inputs))
      define(*name, graph_.input(TensorSection::read(*type), name->text));
    for (const auto& [name, constant] : entries_of(draft.constants)) add_constant(*name, *constant);
    for (const Entry& entry : entries_of(draft.tensors)) declared_[entry.key->text] = entry;
    for (const Node* operation : draft.operations->as_list()) add_operation(*operation);
    if (!declared_.empty()) {
      const auto& [name, entry] = *declared_.begin();
      entry.key->fail("no operation writes " + in_quotes(name),
                      "Remove it from 'tensors', or check its spelling.");
    }
    if (draft.relaxed) graph_.relax_float32();

    std::vector<OperandIndex> outputs;
    for (const Node* name : draft.outputs->as_list()) outputs.push_back(operands_[names_.at(*name)]);
    const Result<SharedModel> model = graph_.finish(outputs);
    if (!model.ok()) {
      draft.outputs->fail(
          fmt::format("the model {} is not valid: {}", node.subject(), printable(model.status().message())),
          "A model needs an input, and each of its outputs must be a different result of an operation.");
    }
    LoadedModel loaded = as_loaded_model(*model);
    loaded.foreign_operators = std::move(foreign_);
    return loaded;
  }

 private:
  void check(const Node& place, std::string remedy) const {
    if (!graph_.status().ok()) place.fail(printable(graph_.status().message()), std::move(remedy));
  }

  void define(const Node& name, OperandIndex operand) {
    check(name, "Check its type, shape, scale and zero point.");
    names_.add(Name::read(name), name);
    operands_.push_back(operand);
  }

  void add_constant(const Node& name, const Node& node) {
    cpu::Tensor tensor = ConstantSection::read(node);
    constant_bytes_ += tensor.bytes.size();
    if (constant_bytes_ > kMaxTensorBytes) {
      node.fail(fmt::format("the model's constants are larger than {}", to_string(Bytes{kMaxTensorBytes})),
                "Check their shapes.");
    }
    define(name, graph_.constant(std::move(tensor.type), std::move(tensor.bytes), name.text));
  }

  void add_operation(const Node& node) {
    OperationEntry draft;
    Section<kOperationKeys>::read_into(node, draft);
    const OperationCode code = draft.extension ? extension_code(draft) : OperationName::read(*draft.code);
    std::vector<Graph::Input> inputs;
    for (const Node* input : draft.inputs->as_list()) {
      inputs.push_back(takes_model(code, inputs.size()) ? referenced_model(*input) : read_input(*input));
    }
    const std::vector<const Node*> names = draft.outputs->as_list();
    std::vector<Graph::Output> outputs;
    outputs.reserve(names.size());
    for (const Node* name : names) outputs.push_back(take_declared(Name::read(*name)));

    const std::vector<OperandIndex> results = graph_.add_many(code, inputs, std::move(outputs), draft.name);
    check(node,
          "Give the inputs in NNAPI's order. A result whose type or scale cannot be inferred goes under "
          "'tensors'.");
    for (std::size_t at = 0; at < names.size(); ++at) define(*names[at], results[at]);
  }

  OperationCode extension_code(const OperationEntry& draft) {
    const std::string name = Name::read(*draft.extension);
    const auto number = static_cast<std::uint16_t>(read_whole(*draft.code, 0, 0xffff));
    const Result<std::int32_t> code = context_.extensions.code_for(name, number);
    if (!code.ok() || !context_.extensions.find(extension_prefix(*code))) {
      draft.extension->fail("the devices do not offer, or do not agree on, an extension " + in_quotes(name),
                            "Declare it under a device's 'extensions'.");
    }
    foreign_.push_back(fmt::format("operation {} of the extension {}", number, name));
    return static_cast<OperationCode>(*code);
  }

  Graph::Output take_declared(const std::string& name) {
    const auto declared = declared_.extract(name);
    if (!declared) return {std::nullopt, name};
    return {TensorSection::read(*declared.mapped().value), name};
  }

  Graph::Input read_input(const Node& node) {
    if (node.is_null()) return Graph::Omitted();
    if (node.is_list()) return constant_list(node);
    if (!node.quoted || !names_.find(node.text)) {
      if (equal_ignoring_case(node.text, "true")) return true;
      if (equal_ignoring_case(node.text, "false")) return false;
      const std::optional<double> number = parse_number(node.text);
      if (number && is_written_whole(node, *number)) return static_cast<std::int32_t>(*number);
      if (number) return *number;
    }
    return operands_[names_.at(node)];
  }

  Graph::Input referenced_model(const Node& reference) {
    const LoadedModel& model = context_.find_model(reference);
    if (foreign_.empty()) foreign_ = model.foreign_operators;
    return model.model;
  }

  const InlineContext& context_;
  Graph graph_;
  NameIndex names_{"tensor", "'inputs' or 'constants', or as an output of an earlier operation"};
  std::vector<OperandIndex> operands_;     // By position in `names_`.
  std::map<std::string, Entry> declared_;  // Under `tensors`, and not yet written.
  std::vector<std::string> foreign_;
  std::size_t constant_bytes_ = 0;
};

}  // namespace

LoadedModel InlineModelSection::read(const Node& node, const InlineContext& context) {
  GraphDraft draft;
  Section<kGraphKeys>::read_into(node, draft);
  return InlineBuilder(context).build(node, draft);
}

Form InlineModelSection::form() { return Section<kGraphKeys>::form(); }

}  // namespace nnemu::reader
