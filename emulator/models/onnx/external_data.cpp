#include "emulator/models/onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <system_error>

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/errors.h"
#include "runtime/core/format.h"

namespace nnemu::source::onnx {
namespace {

namespace fs = std::filesystem;

std::optional<std::size_t> byte_count(const ExternalData::Keys& keys, const std::string& key) {
  const auto found = keys.find(key);
  if (found == keys.end()) return std::nullopt;
  const std::string& text = found->second;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    invalid("the {} of its external data is {}", key, in_quotes(text));
  }
  return count;
}

// Both paths must have their links resolved. An empty folder holds nothing.
bool is_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

ExternalData::ExternalData(const fs::path& model) : model_(model) {}

std::shared_ptr<const Constant> ExternalData::find(const Keys& keys, std::size_t bytes) {
  const auto location = keys.find("location");
  if (location == keys.end() || location->second.empty()) invalid("its external data has no location");
  const std::size_t offset = byte_count(keys, "offset").value_or(0);
  if (const std::size_t length = byte_count(keys, "length").value_or(0); length != 0 && length != bytes) {
    invalid("its external data has {} bytes, but its shape needs {}", length, bytes);
  }
  if (!by_location_.contains(location->second)) by_location_[location->second] = map(location->second);
  const std::shared_ptr<const MappedFile>& file = by_location_[location->second];
  if (!file) return nullptr;
  const std::size_t size = file->bytes().size();
  if (offset > size || bytes > size - offset) {
    throw InputError(
        {model_.string()},
        fmt::format("the weights file {} has {} bytes, but the model reads {} bytes at offset {}",
                    in_quotes(location->second), size, bytes, offset),
        "The file is incomplete or belongs to another model. Download or export both again.");
  }
  return Constant::view_of(file->bytes().subspan(offset, bytes), file);
}

std::shared_ptr<const MappedFile> ExternalData::map(const std::string& location) {
  const SourceLocation where{model_.string()};
  const auto refuse = [&](std::string_view problem) {
    throw InputError(
        where, fmt::format("the weights file {} {}", in_quotes(location), problem),
        "A model may read only ordinary files in its own folder, or in a folder below it. Put the "
        "weights there, and save the model with that relative location.");
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.find('\0') != std::string::npos || relative.is_absolute() || *relative.begin() == "..") {
    refuse("is outside the model's folder");
  }
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_).parent_path(), error);
  const fs::path file = fs::canonical(folder / relative, error);
  if (error == std::errc::no_such_file_or_directory) return nullptr;
  if (error) refuse("cannot be read: " + error.message());
  // In a download cache, the model and its weights are both links into one other folder.
  if (!is_inside(file, folder) && !is_inside(file, fs::canonical(model_, error).parent_path())) {
    refuse("is a link to a file outside the model's folder");
  }
  if (!fs::is_regular_file(file, error)) refuse("is not an ordinary file");

  std::shared_ptr<const MappedFile>& mapped = by_path_[file];
  if (!mapped) {
    mapped = std::make_shared<const MappedFile>(file, "weights file", kMaxFileBytes, where);
    mapped_bytes_ += mapped->bytes().size();
  }
  return mapped;
}

}  // namespace nnemu::source::onnx
