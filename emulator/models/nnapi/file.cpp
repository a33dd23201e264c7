#include "emulator/models/nnapi/file.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/nnapi/codec.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// The last character is the format's version.
constexpr std::string_view kNnapiFileIdentifier = "nnemumd1";

}  // namespace

bool is_nnapi_file(const std::filesystem::path& file) {
  return to_lower(file.extension().string()) == ".nnapi";
}

std::string encode_nnapi_file(const Model& model) {
  // Decoding numbers the operations in the order in which it reads them, and then sorts them again.
  Model as_added = model;
  std::ranges::sort(as_added.operations, {}, &Operation::number);
  const std::vector<std::byte> bytes = encode_model(as_added);
  return std::string(kNnapiFileIdentifier).append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

LoadedModel import_nnapi_file(const std::filesystem::path& file, ExtensionRegistry& extensions,
                              const SourceLocation& where) {
  const MappedFile mapped(file, "model", source::kMaxFileBytes, where);
  if (!mapped.text().starts_with(kNnapiFileIdentifier)) {
    throw InputError({file.string()}, "this is not a model that nnemu has recorded",
                     "Give a .nnapi file, as written by `nnemu exec --record`.");
  }
  const std::span<const std::byte> bytes = mapped.bytes().subspan(kNnapiFileIdentifier.size());
  Result<SharedModel> model =
      decode_model(std::make_shared<const std::vector<std::byte>>(bytes.begin(), bytes.end()), extensions);
  if (!model.ok()) {
    throw InputError({file.string()}, fmt::format("the model cannot be read: {}", model.status().message()),
                     "Record it again. If it uses a vendor extension, one of the devices must declare that.");
  }
  return as_loaded_model(*std::move(model));
}

}  // namespace nnemu
