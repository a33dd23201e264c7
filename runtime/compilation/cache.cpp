#include "runtime/compilation/cache.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "runtime/device/connection.h"

namespace nnemu {
namespace {

void append_native(std::string& bytes, const auto& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// A file's name is the token, with two letters for each byte, then 1 for a model file or 2 for a data file,
// and then the file's number.
CacheFiles name_cache_files(const std::string& directory, const CacheToken& token, CacheFileCounts counts) {
  std::string stem = directory;
  if (!stem.empty() && !stem.ends_with('/')) stem += '/';
  for (const std::uint8_t byte : token) {
    stem += static_cast<char>('A' + (byte & 0xf));
    stem += static_cast<char>('A' + (byte >> 4));
  }
  CacheFiles files{.token = token};
  for (std::uint32_t number = 0; number < counts.model; ++number)
    files.model.push_back(fmt::format("{}1{}", stem, number));
  for (std::uint32_t number = 0; number < counts.data; ++number)
    files.data.push_back(fmt::format("{}2{}", stem, number));
  return files;
}

bool can_open_all(const CacheFiles& files, int extra_flags) {
  const auto opens = [&](const std::string& path) {
    const int fd = open(path.c_str(), O_RDWR | O_CLOEXEC | extra_flags, S_IRUSR | S_IWUSR);
    return fd >= 0 && close(fd) == 0;
  };
  return std::ranges::all_of(files.model, opens) && std::ranges::all_of(files.data, opens);
}

}  // namespace

CacheToken step_token(const CacheToken& application_token, const Block* block, const Step& step,
                      const PrepareRequest& request) {
  std::string bytes;
  append_native(bytes, application_token);
  if (block != nullptr) {
    for (const OperationIndex operation : step.operations) {
      append_native(bytes, block->number);
      append_native(bytes, operation);
    }
  }
  bytes += step.device->name() + step.device->properties().version;
  append_native(bytes, request.preference);
  append_native(bytes, request.priority);

  std::vector<const ExtensionAttribute*> attributes;
  for (const ExtensionAttribute& attribute : request.attributes) attributes.push_back(&attribute);
  std::ranges::sort(attributes, {},
                    [](const auto* attribute) { return std::tie(attribute->extension, attribute->code); });
  for (const ExtensionAttribute* attribute : attributes) {
    bytes += attribute->extension;
    append_native(bytes, attribute->code);
    for (const std::byte byte : attribute->value) append_native(bytes, byte);
  }

  CacheToken token;
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), token.data());
  return token;
}

Task<Result<std::shared_ptr<PreparedModel>>> prepare_with_cache(const CacheSettings& settings,
                                                                const Block* block, Step& step,
                                                                PrepareRequest request) {
  const CacheFileCounts counts = step.device->properties().cache_files;
  if (counts == CacheFileCounts()) {
    step.cache = CacheOutcome::kUnsupported;
    co_return co_await step.device->prepare(request);
  }

  request.cache =
      name_cache_files(settings.directory, step_token(settings.token, block, step, request), counts);
  if (can_open_all(request.cache, 0)) {
    auto prepared = co_await step.device->prepare_from_cache(request);
    if (prepared.ok()) {
      step.cache = CacheOutcome::kHit;
      co_return prepared;
    }
  }
  step.cache = CacheOutcome::kMiss;
  // If the files cannot be created, the step is compiled without them.
  if (!can_open_all(request.cache, O_CREAT)) request.cache = {.token = request.cache.token};
  co_return co_await step.device->prepare(request);
}

}  // namespace nnemu
