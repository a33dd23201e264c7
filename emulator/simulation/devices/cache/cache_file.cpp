#include "emulator/simulation/devices/cache/cache_file.h"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "emulator/models/nnapi/codec.h"
#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

struct CacheHeader {
  // The last character is the format's version.
  std::array<char, 8> magic = {'n', 'n', 'e', 'm', 'u', 'c', 'c', '1'};
  ContentHash driver_version = ContentHash::kUnknown;
  std::uint64_t length = 0;  // The size in bytes of the model that follows.
  ContentHash checksum = ContentHash::kUnknown;
};

ContentHash version_hash(const DeviceSpec& driver) {
  return hash_of(std::as_bytes(std::span(driver.version)));
}

Result<std::vector<std::byte>> read_payload(const std::string& path, const DeviceSpec& driver) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return op_failed("the cache file cannot be read");
  if (size == 0) return op_failed("the cache file is empty");

  std::ifstream file(path, std::ios::binary);
  CacheHeader header;
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header))
    return op_failed("the cache file is truncated");
  if (header.magic != CacheHeader().magic) return op_failed("the cache file is not in this driver's format");
  if (header.driver_version != version_hash(driver)) {
    return op_failed("the cache file is from another version of the driver");
  }
  if (header.length != size - sizeof header) {
    return op_failed("the cache file holds {} bytes of a model of {}", size - sizeof header, header.length);
  }
  std::vector<std::byte> payload(header.length);
  file.read(reinterpret_cast<char*>(payload.data()), std::ssize(payload));
  if (!file || hash_of(payload) != header.checksum) return op_failed("the cache file fails its checksum");
  return payload;
}

}  // namespace

Status write_cache_file(const std::string& path, const DeviceSpec& driver, const Model& model) {
  const std::vector<std::byte> payload = encode_model(model);
  const CacheHeader header{
      .driver_version = version_hash(driver), .length = payload.size(), .checksum = hash_of(payload)};
  // On ext4, truncating even an empty file makes closing it wait for the disk.
  std::error_code error;
  const bool is_empty = std::filesystem::is_empty(path, error);
  std::ofstream file(path, std::ios::binary | (is_empty ? std::ios::app : std::ios::trunc));
  file.write(reinterpret_cast<const char*>(&header), sizeof header);
  file.write(reinterpret_cast<const char*>(payload.data()), std::ssize(payload));
  file.close();
  return file ? Status() : op_failed("{}", std::generic_category().message(errno));
}

Result<SharedModel> read_cache_file(const std::string& path, const DeviceSpec& driver,
                                    const SharedModel& expected) {
  NNEMU_TRY_VALUE(payload, read_payload(path, driver));
  if (payload == encode_model(*expected)) return expected;

  ExtensionRegistry extensions;
  for (const ExtensionSpec& declared : driver.extensions) extensions.declare(declared.extension);
  Result<SharedModel> model =
      decode_model(std::make_shared<const std::vector<std::byte>>(std::move(payload)), extensions,
                   driver.access.direct ? InternalCodes::kAllowed : InternalCodes::kRefused);
  if (!model.ok()) return op_failed("the cache file holds no valid model: {}", model.status().message());
  return model;
}

}  // namespace nnemu
