#include "emulator/models/nnapi/codec.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/model/ordering.h"
#include "runtime/validation/model_builder.h"

// Numbers use the machine's byte order, and a list is its length followed by its entries. Each model comes
// after the models that it refers to, so the last one is the main model.
namespace nnemu {
namespace {

class Encoder {
 public:
  static std::vector<std::byte> encode(const Model& model, HashFunction hash_constant) {
    Encoder encoder(hash_constant);
    for (const Model* referenced : referenced_models(model)) encoder.add(*referenced);
    encoder.add(model);
    encoder.bytes_.resize(encoder.size_);
    return std::move(encoder.bytes_);
  }

 private:
  static constexpr std::size_t kSpareBytes = 4096;

  explicit Encoder(HashFunction hash_constant) : hash_constant_(hash_constant) {}

  void add(const Model& model) {
    number<std::uint8_t>(model.relaxed ? 1 : 0);
    number<std::uint32_t>(model.operands.size());
    for (const Operand& operand : model.operands) {
      add_type(model, operand.type);
      add_value(operand);
    }
    number<std::uint32_t>(model.operations.size());
    for (const Operation& operation : model.operations) {
      add_code(model, operation.code);
      list(operation.inputs);
      list(operation.outputs);
    }
    list(model.inputs);
    list(model.outputs);
    positions_.emplace(&model, positions_.size());
  }

  // This is several times as fast as vector::insert() for the few bytes of a number.
  void append(std::span<const std::byte> bytes) {
    if (size_ + bytes.size() > bytes_.size()) bytes_.resize(size_ + bytes.size() + kSpareBytes);
    std::copy_n(bytes.data(), bytes.size(), bytes_.data() + size_);
    size_ += bytes.size();
  }

  template <class T>
  void number(T value) {
    append(std::as_bytes(std::span(&value, 1)));
  }

  void list(const auto& entries) {
    number<std::uint32_t>(entries.size());
    append(std::as_bytes(std::span(entries)));
  }

  // An extension is stored by name, because its numeric prefix differs from one process to the next.
  template <class Code>
  void add_code(const Model& model, Code code) {
    const auto used = std::ranges::find(model.extensions, extension_prefix(code), &ExtensionPrefix::prefix);
    list(used == model.extensions.end() ? std::string_view() : used->name);
    number(static_cast<std::uint16_t>(code));
  }

  void add_type(const Model& model, const OperandType& type) {
    add_code(model, type.code);
    list(type.dimensions);
    number(type.scale);
    number(type.zero_point);
    number<std::uint32_t>(type.channels ? type.channels->dimension : 0);
    list(type.channels ? std::span(type.channels->scales) : std::span<const float>());
    list(type.extension ? std::span(type.extension->data) : std::span<const std::byte>());
  }

  void add_value(const Operand& operand) {
    number(operand.lifetime);
    if (operand.lifetime == Lifetime::kConstant) add_constant(operand.value.get());
    if (operand.lifetime == Lifetime::kModel) number(positions_.at(operand.model.get()));
  }

  void add_constant(const Constant* constant) {
    if (hash_constant_ == nullptr) return list(constant ? constant->bytes() : std::span<const std::byte>());
    number(constant ? hash_constant_(*constant) : ContentHash::kUnknown);
  }

  HashFunction hash_constant_;
  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;  // The number of `bytes_` that are in use.
  std::map<const Model*, std::uint32_t> positions_;
};

// Reading past the end yields zeros and empty lists, and makes the decoding fail at the next check_length().
class Decoder {
 public:
  Decoder(const std::shared_ptr<const std::vector<std::byte>>& bytes, ExtensionRegistry& extensions,
          InternalCodes internal)
      : owner_(bytes), rest_(*bytes), extensions_(extensions), internal_(internal) {}

  Result<SharedModel> read_all() {
    do {
      NNEMU_TRY_VALUE(model, read_model());
      models_.push_back(std::move(model));
    } while (!rest_.empty());
    return models_.back();
  }

 private:
  std::span<const std::byte> take(std::size_t size) {
    overran_ = overran_ || size > rest_.size();
    if (overran_) return {};
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  template <class T>
  T number() {
    T value{};
    const std::span<const std::byte> bytes = take(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  template <class T>
  std::vector<T> list() {
    const std::span<const std::byte> bytes = take(sizeof(T) * number<std::uint32_t>());
    std::vector<T> entries(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(entries.data(), bytes.data(), bytes.size());
    return entries;
  }

  Status check_length() const { return overran_ ? bad_data("it ends too soon") : Status(); }

  Result<std::int32_t> read_code() {
    const std::vector<char> extension = list<char>();
    const auto code = number<std::uint16_t>();
    NNEMU_TRY(check_length());
    if (extension.empty()) return code;
    return extensions_.code_for({extension.data(), extension.size()}, code);
  }

  Result<SharedModel> read_model() {
    ModelBuilder builder(&extensions_);
    if (internal_ == InternalCodes::kAllowed) builder.allow_internal_codes();
    NNEMU_TRY(builder.relax_float32(number<std::uint8_t>() != 0));
    for (auto left = number<std::uint32_t>(); left > 0; --left) {
      NNEMU_TRY_VALUE(operand, read_type(builder));
      NNEMU_TRY(read_value(builder, operand));
    }
    for (auto left = number<std::uint32_t>(); left > 0; --left) {
      NNEMU_TRY_VALUE(code, read_code());
      std::vector<OperandIndex> inputs = list<OperandIndex>();
      NNEMU_TRY(
          builder.add_operation(static_cast<OperationCode>(code), std::move(inputs), list<OperandIndex>()));
    }
    const std::vector<OperandIndex> inputs = list<OperandIndex>();
    const std::vector<OperandIndex> outputs = list<OperandIndex>();
    NNEMU_TRY(check_length());
    NNEMU_TRY(builder.identify_inputs_and_outputs(inputs, outputs));
    return builder.finish();
  }

  Result<OperandIndex> read_type(ModelBuilder& builder) {
    NNEMU_TRY_VALUE(code, read_code());
    // The elements of a braced list are evaluated in order, which matches the encoding.
    OperandType type{static_cast<OperandCode>(code), list<std::uint32_t>(), number<float>(),
                     number<std::int32_t>()};
    ChannelScales channels{number<std::uint32_t>(), list<float>()};
    const std::vector<std::byte> extension_data = list<std::byte>();
    NNEMU_TRY_VALUE(operand, builder.add_operand(std::move(type)));
    if (!channels.scales.empty()) NNEMU_TRY(builder.set_channel_scales(operand, std::move(channels)));
    if (!extension_data.empty()) NNEMU_TRY(builder.set_extension_data(operand, extension_data));
    return operand;
  }

  Status read_value(ModelBuilder& builder, OperandIndex operand) {
    const auto lifetime = number<Lifetime>();
    if (lifetime == Lifetime::kOmitted) return builder.set_value(operand, nullptr, 0);
    if (lifetime == Lifetime::kConstant) {
      return builder.set_value(operand, Constant::view_of(take(number<std::uint32_t>()), owner_));
    }
    if (lifetime != Lifetime::kModel) return {};
    const auto referenced = number<std::uint32_t>();
    if (referenced >= models_.size()) return bad_data("it refers to a model that it does not hold");
    return builder.set_value_from_model(operand, models_[referenced]);
  }

  std::shared_ptr<const void> owner_;
  std::span<const std::byte> rest_;
  ExtensionRegistry& extensions_;
  InternalCodes internal_;
  bool overran_ = false;
  std::vector<SharedModel> models_;
};

}  // namespace

std::vector<std::byte> encode_model(const Model& model, HashFunction hash_constant) {
  return Encoder::encode(model, hash_constant);
}

Result<SharedModel> decode_model(const std::shared_ptr<const std::vector<std::byte>>& bytes,
                                 ExtensionRegistry& extensions, InternalCodes internal) {
  return Decoder(bytes, extensions, internal).read_all();
}

}  // namespace nnemu
