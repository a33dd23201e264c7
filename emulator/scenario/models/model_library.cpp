#include "emulator/scenario/models/model_library.h"

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/model_file.h"
#include "emulator/scenario/models/inline_model.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kDeepestControlFlow = 32;
constexpr std::size_t kMaxOperations = 1'000'000;
constexpr std::size_t kMaxWeightBytes = std::size_t{2} << 30;

struct FileDraft : ModelOptions {
  std::string file;
  bool relaxed = false;
  std::optional<ModelPrecision> precision;  // with_precision() applies it.
};

constexpr Key<FileDraft> kFileKeys[] = {
    key<&FileDraft::file, Path>("file", "A .tflite, .onnx or recorded .nnapi file.").required(),
    key<&ModelOptions::input_shapes, MappingOf<Name, ShapeSyntax>>(
        "input_shapes", "Shapes for inputs that the file leaves open, by name or position."),
    key<&ModelOptions::signature, Name>("signature", "The signature to run. A file with several needs one."),
    key<&FileDraft::precision, Choice<ModelPrecision>>("precision", kPrecisionHelp),
    key<&FileDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
};

struct BuiltinDraft : BuiltinModelSpec {
  bool relaxed = false;
  std::optional<ModelPrecision> precision;  // with_precision() applies it.
};

struct BuiltinName {
  static std::string_view read(const Node& node) {
    const std::vector<std::string_view> known = schema().words;
    return known[read_choice(node, known)];
  }
  static ValueSchema schema() {
    std::vector<std::string_view> words;
    for (const BuiltinModelEntry& entry : builtin_models()) words.push_back(entry.name);
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
};

constexpr Key<BuiltinDraft> kBuiltinKeys[] = {
    key<&BuiltinModelSpec::name, BuiltinName>("builtin", "A well-known architecture with seeded weights.")
        .required(),
    key<&BuiltinModelSpec::width, Number<0, kMaxBuiltinWidth>>("width", "Multiplies the number of channels."),
    key<&BuiltinModelSpec::size, Integer<1, kMaxBuiltinSize>>(
        "size", "The side of the input image in pixels, or the number of audio frames or tokens."),
    key<&BuiltinModelSpec::signature, Name>("signature",
                                            "The signature to run, for a model that has several."),
    key<&BuiltinModelSpec::type, TensorType>("type", "The type of its activations."),
    key<&BuiltinDraft::precision, Choice<ModelPrecision>>("precision", kPrecisionHelp),
    key<&BuiltinDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
};

ModelCache::Loaded load_file(const Node& node, ModelCache& cache, ExtensionRegistry& extensions) {
  FileDraft draft;
  Section<kFileKeys>::read_into(node, draft);
  draft.where = node.value_or_self("file").where();
  std::string key = "file " + draft.file + '\0' + draft.signature;
  for (const auto& [name, shape] : draft.input_shapes) key += '\0' + name + to_string(shape);
  const ModelCache::Loaded model =
      cache.model(key, [&] { return import_model(draft.file, draft, &extensions); });
  return draft.relaxed ? cache.relaxed(model) : model;
}

BuiltinDraft read_builtin(const Node& node) {
  BuiltinDraft draft;
  Section<kBuiltinKeys>::read_into(node, draft);
  draft.where = node.where();
  return draft;
}

ModelCache::Loaded load_builtin(const Node& node, ModelCache& cache) {
  const BuiltinDraft draft = read_builtin(node);
  const ModelCache::Loaded model =
      cache.model("builtin " + label_of(draft), [&] { return make_builtin_model(draft); });
  return draft.relaxed ? cache.relaxed(model) : model;
}

// Applies the key `precision` of a model's entry, whichever kind of model it is.
ModelCache::Loaded with_precision(const ModelCache::Loaded& model, const Node& entry, ModelCache& cache) {
  const Node* precision = entry.find("precision");
  if (precision == nullptr) return model;
  const ModelCache::Loaded converted =
      cache.converted(model, Choice<ModelPrecision>::read(*precision), precision->where());
  return model->model->relaxed && !converted->model->relaxed ? cache.relaxed(converted) : converted;
}

std::size_t weight_bytes_of(BuiltinModelSpec spec) {
  spec.blank = true;
  const LoadedModel blank = make_builtin_model(spec);
  std::size_t bytes = 0;
  for (const Operand& operand : blank.model->operands) bytes += operand.value ? operand.type.bytes() : 0;
  return bytes;
}

// A few lines of YAML can ask for any amount of memory, so the total is checked before anything is allocated.
// A model file's weights do not count, because they stay in the file.
void check_weights(const Node& models, ModelCache& cache) {
  std::size_t remaining = kMaxWeightBytes;
  const auto take = [&](std::size_t bytes, const Node& origin) {
    if (bytes > remaining) {
      origin.fail("the weights of built-in and inline models are together larger than " +
                      to_string(Bytes{kMaxWeightBytes}),
                  "Check their shapes, or use fewer or narrower models.");
    }
    remaining -= bytes;
  };
  std::set<std::string> builtins;
  for (const auto& [name, model] : models.entries) {
    if (model->find("builtin")) {
      BuiltinDraft draft = read_builtin(*model);
      // The streams may choose the signatures, and each signature has the same weights.
      const auto signatures =
          std::ranges::find(builtin_models(), draft.name, &BuiltinModelEntry::name)->signatures;
      if (draft.signature.empty() && !signatures.empty()) draft.signature = signatures.front();
      if (!builtins.insert(label_of(draft)).second) continue;
      check_builtin_count(builtins.size(), draft);
      take(cache.weight_bytes(label_of(draft), [&] { return weight_bytes_of(draft); }), *model);
    } else if (const Node* constants = model->find("constants")) {
      for (const Entry& constant : constants->entries)
        take(ConstantSection::bytes(*constant.value), *constant.value);
    }
  }
}

// Turns a path into {file: PATH}, and "builtin:NAME" into {builtin: NAME}. Any other model is returned
// unchanged.
SharedNode spelled_out(const SharedNode& model) {
  if (!model->is_scalar()) return model;
  const bool builtin = to_lower(model->text).starts_with(kBuiltinPrefix);
  Node key = *model;
  key.text = builtin ? "builtin" : "file";
  Node value = *model;
  value.key = std::make_shared<const Node>(std::move(key));
  if (builtin) value.text = trimmed(std::string_view(model->text).substr(kBuiltinPrefix.size()));
  Node mapping{.kind = Node::Kind::kMapping, .line = model->line, .source = model->source, .key = model->key};
  mapping.entries.push_back({value.key, std::make_shared<const Node>(value)});
  return std::make_shared<const Node>(std::move(mapping));
}

[[noreturn]] void fail_nesting(const Node& reference) {
  reference.fail(fmt::format("control flow is nested more than {} deep", kDeepestControlFlow),
                 "Flatten some of the models.");
}

}  // namespace

ModelLibrary::ModelLibrary(const Node* entries, const std::vector<DeviceSpec>& devices, ModelCache& cache)
    : cache_(cache) {
  for (const DeviceSpec& device : devices) {
    for (const ExtensionSpec& spec : device.extensions) extensions_.declare(spec.extension);
  }
  if (!entries) return;
  require_mapping(*entries);
  for (const auto& [name, node] : entries->entries) {
    names_.add(Name::read(*name), *name);
    slots_.push_back({node});
  }
  check_weights(*entries, cache_);
}

ValueSchema ModelLibrary::schema() {
  return MappingOf<Name,
                   Either<Path, Section<kFileKeys>, Section<kBuiltinKeys>, InlineModelSection>>::schema();
}

std::map<std::string, ModelCache::Loaded> ModelLibrary::load_all() {
  std::map<std::string, ModelCache::Loaded> models;
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    const Slot& slot = slots_[at];
    models[names_.name(at)] =
        !slot.model && slot.with_other_signature ? slot.with_other_signature : load(at, *slot.node).model;
  }
  return models;
}

const std::string& ModelLibrary::resolve(const Node* reference, const Node& stream) const {
  if (!reference && slots_.size() != 1)
    stream.fail("this stream names no model", "Add 'model', with the name of an entry of 'models'.");
  return names_.name(reference ? names_.at(*reference) : 0);
}

ModelCache::Loaded ModelLibrary::get(const std::string& name, bool relaxed, const Node* signature) {
  const std::size_t position = *names_.find(name);
  const ModelCache::Loaded model = signature != nullptr ? load_signature(slots_[position], *signature)
                                                        : load(position, *slots_[position].node).model;
  return relaxed ? cache_.relaxed(model) : model;
}

ModelCache::Loaded ModelLibrary::load_signature(Slot& slot, const Node& signature) {
  const bool is_builtin = slot.node->find("builtin") != nullptr;
  if (!is_builtin && slot.node->find("file") == nullptr) {
    signature.fail(
        fmt::format("the model {} has no signatures", slot.node->subject()),
        "Remove the signature. For 'prefill' and 'decode', leave 'model' out and name two models.");
  }
  // The entry gets the signature's location, so that a wrong name is reported where it was written.
  Node entry = *slot.node;
  entry.line = signature.line;
  entry.source = signature.source;
  std::erase_if(entry.entries,
                [](const Entry& each) { return equal_ignoring_case(each.key->text, "signature"); });
  Node key = signature;
  key.text = "signature";
  entry.entries.push_back(
      {std::make_shared<const Node>(std::move(key)), std::make_shared<const Node>(signature)});
  const ModelCache::Loaded model =
      is_builtin ? load_builtin(entry, cache_) : load_file(entry, cache_, extensions_);
  return slot.with_other_signature = with_precision(model, entry, cache_);
}

const ModelLibrary::Slot& ModelLibrary::load(std::size_t position, const Node& reference) {
  Slot& slot = slots_[position];
  if (slot.model) return slot;
  if (std::exchange(slot.loading, true)) {
    reference.fail(fmt::format("the model {} ends up containing itself", in_quotes(names_.name(position))),
                   "NNAPI has no recursion; use WHILE.");
  }
  const Node& node = *slot.node;
  if (node.find("builtin")) {
    slot.model = load_builtin(node, cache_);
  } else if (node.find("file")) {
    slot.model = load_file(node, cache_, extensions_);
  } else if (node.find("operations") || node.find("inputs") || node.find("outputs")) {
    // `depth_` also counts the outermost model, which is not nested.
    if (++depth_ > kDeepestControlFlow + 1) fail_nesting(reference);
    slot.model = load_inline(slot);
    --depth_;
  } else {
    node.fail(fmt::format("the model {} has none of 'file', 'builtin' and 'operations'", node.subject()),
              "Write a path to a .tflite or .onnx file, builtin:NAME, or a mapping with one of those keys.");
  }
  slot.model = with_precision(slot.model, node, cache_);
  slot.operations += slot.model->model->operations.size();
  return slot;
}

ModelCache::Loaded ModelLibrary::load_inline(Slot& slot) {
  ModelCache::Loaded& kept = cache_.written_as(slot.node);
  if (kept) return kept;
  const auto find_model = [&](const Node& reference) -> const LoadedModel& {
    const Slot& inner = load(names_.at(reference), reference);
    slot.nesting = std::max(slot.nesting, inner.nesting + 1);
    slot.operations += inner.operations;
    if (slot.nesting > kDeepestControlFlow) fail_nesting(reference);
    if (slot.operations > kMaxOperations) {
      reference.fail(
          fmt::format("the model has more than {} operations, counting each use of another", kMaxOperations),
          "Refer to fewer models.");
    }
    return *inner.model;
  };
  const auto model =
      std::make_shared<const LoadedModel>(InlineModelSection::read(*slot.node, {extensions_, find_model}));
  // A model that refers to other models or to extensions is not cached, because those may differ in the next
  // variant.
  if (slot.nesting == 0 && model->model->extensions.empty()) kept = model;
  // If the model is relaxed, the models that it refers to must be relaxed too.
  return model->model->relaxed && slot.nesting > 0 ? cache_.relaxed(model) : model;
}

SharedNode with_models_spelled_out(const SharedNode& document) {
  Node top = *document;
  for (Entry& entry : top.entries) {
    if (!equal_ignoring_case(entry.key->text, "models")) continue;
    Node models = *entry.value;
    for (Entry& model : models.entries) model.value = spelled_out(model.value);
    entry.value = std::make_shared<const Node>(std::move(models));
  }
  return std::make_shared<const Node>(std::move(top));
}

}  // namespace nnemu::reader
