#include "emulator/models/tflite/file.h"

#include <algorithm>
#include <cstring>

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/tflite/names.h"

namespace nnemu::tflite {
namespace {

constexpr std::uint32_t kSchemaVersion = 3;
constexpr flatbuffers::uoffset_t kMaxTableDepth = 64;

void require_identifier(std::string_view contents, const SourceLocation& file) {
  if (contents.size() >= 8 && fb::ModelBufferHasIdentifier(contents.data())) return;
  if (contents.starts_with("version https://git-lfs")) {
    throw InputError(file, "this is a Git LFS pointer, not the model itself",
                     "Fetch it with `git lfs pull`.");
  }
  throw InputError(file, contents.empty() ? "the model file is empty" : "this is not a TensorFlow Lite model",
                   "Give a .tflite file, as written by TensorFlow Lite's converter.");
}

}  // namespace

std::vector<std::int64_t> copy_of(const flatbuffers::Vector<std::int64_t>* vector) {
  std::vector<std::int64_t> values(size_of(vector));
  if (!values.empty()) std::memcpy(values.data(), vector->Data(), values.size() * sizeof(std::int64_t));
  return values;
}

std::string text_of(const flatbuffers::String* name) {
  return name == nullptr ? std::string() : name_for_reports(name->string_view());
}

bool has_valid_tables(std::string_view contents) {
  // In a file of over 2 GiB, the weights follow the flatbuffer.
  const auto* start = reinterpret_cast<const std::uint8_t*>(contents.data());
  const std::size_t length = std::min<std::size_t>(contents.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // The verifier's own cap on tables would reject a large model that is valid.
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(source::kMaxOperandUses + length / 4);
  flatbuffers::Verifier verifier(start, length, kMaxTableDepth, max_tables);
  return fb::VerifyModelBuffer(verifier);
}

File::File(const std::filesystem::path& path, const SourceLocation& where)
    : location_{path.string()},
      mapping_(std::make_shared<MappedFile>(path, "model", source::kMaxFileBytes, where)) {
  require_identifier(mapping_->text(), location_);
  if (!has_valid_tables(mapping_->text())) {
    throw InputError(location_, "the model is truncated or damaged: its tables do not lie within the file",
                     "Convert or download it again.");
  }
  model_ = fb::GetModel(mapping_->text().data());
  if (model_->version() != kSchemaVersion) {
    throw InputError(
        location_,
        fmt::format("the model has format version {}; only {} is known", model_->version(), kSchemaVersion),
        "Convert it again with a current TensorFlow Lite converter.");
  }
}

const fb::Subgraph& File::subgraph(std::int32_t index) const {
  return entry_of(model_->subgraphs(), index, "subgraph");
}

fb::Code File::code_of(const fb::Operator& op) const {
  const fb::OperatorCode& entry = entry_of(model_->operator_codes(), op.code_index(), "operator code");
  // Old files fill in only the one-byte field, and a code above 127 fits only the wide one. The larger of the
  // two is right in both cases.
  return std::max(entry.code(), static_cast<fb::Code>(entry.small_code()));
}

std::string File::name_of(const fb::Operator& op) const {
  const fb::Code code = code_of(op);
  const std::string custom_name =
      code == fb::Code::CUSTOM ? text_of(model_->operator_codes()->Get(op.code_index())->custom_name()) : "";
  return custom_name.empty() ? builtin_operator_name(static_cast<std::int32_t>(code)) : custom_name;
}

std::int32_t File::version_of(const fb::Operator& op) const {
  return entry_of(model_->operator_codes(), op.code_index(), "operator code").version();
}

std::span<const std::byte> File::custom_options(const fb::Operator& op) const {
  return locate(op.custom_options(), op.custom_options_offset(), op.custom_options_size());
}

std::shared_ptr<const Constant> File::data_of(const fb::Tensor& tensor) const {
  if (tensor.buffer() == 0) return nullptr;
  const fb::Buffer& buffer = entry_of(model_->buffers(), tensor.buffer(), "buffer");
  const std::span<const std::byte> bytes = locate(buffer.data(), buffer.offset(), buffer.size());
  return bytes.empty() ? nullptr : Constant::view_of(bytes, mapping_);
}

std::span<const std::byte> File::locate(const flatbuffers::Vector<std::uint8_t>* inside, std::uint64_t offset,
                                        std::uint64_t length) const {
  // An offset of 0 or 1 means that the bytes are in `inside`. Any other counts from the start of the file.
  if (offset <= 1) return std::as_bytes(span_of(inside));
  if (offset > size() || length > size() - offset) {
    source::invalid("{} bytes at offset {} lie beyond the end of the file", length, offset);
  }
  return mapping_->bytes().subspan(offset, length);
}

}  // namespace nnemu::tflite
