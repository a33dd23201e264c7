#include "emulator/host/delegate_options.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

[[noreturn]] void reject_option(const std::string& problem, const std::string& remedy) {
  throw InputError({"the delegate's options"}, problem, remedy);
}

std::size_t parse_option_count(const std::string& key, const std::string& text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size())
    reject_option(fmt::format("{} is {}", key, in_quotes(text)), "Give a whole number, 0 or more.");
  return count;
}

// Python passes a bool as "True" or "False".
bool parse_option_flag(const std::string& key, const std::string& text) {
  if (text == "1" || text == "true" || text == "True") return true;
  if (text == "0" || text == "false" || text == "False") return false;
  reject_option(fmt::format("{} is {}", key, in_quotes(text)), "Give true or false.");
}

// Returns the device of that name, or the first one with direct access if the name is absent.
DeviceIndex choose_direct_device(const Scenario& scenario, const std::optional<std::string>& name) {
  std::vector<std::string_view> known;
  for (std::size_t at = 0; at < scenario.devices.size(); ++at) {
    const DeviceSpec& device = scenario.devices[at];
    const bool is_named = name == device.name;
    if (is_named && !device.access.direct) {
      reject_option(fmt::format("the device {} has only an NNAPI driver", in_quotes(device.name)),
                    "Give it 'access: direct' or 'access: [nnapi, direct]' in the scenario.");
    }
    if (!device.access.direct) continue;
    if (is_named || !name) return static_cast<DeviceIndex>(at);
    known.emplace_back(device.name);
  }
  if (known.empty())
    reject_option("the scenario has no device with direct access",
                  "Give one of its devices 'access: direct'.");
  reject_option(fmt::format("the scenario has no device {}", in_quotes(*name)), suggest(*name, known));
}

CacheSettings cache_in(const std::string& directory, const std::string& token) {
  CacheSettings cache{directory};
  const ContentHash hash = hash_of(std::as_bytes(std::span(token)));
  std::memcpy(cache.token.data(), &hash, sizeof hash);
  return cache;
}

}  // namespace

DelegateOptions parse_delegate_options(const std::map<std::string, std::string>& given,
                                       const Scenario& scenario, std::string_view library) {
  const auto value_of = [&](const std::string& key) {
    const auto found = given.find(key);
    return found == given.end() ? std::nullopt : std::optional(found->second);
  };
  std::optional<std::string> device = value_of("device");
  const auto stand_in = std::ranges::find(scenario.devices, library, &DeviceSpec::delegate_library);
  const bool is_stand_in = !library.empty() && stand_in != scenario.devices.end();
  // The Edge TPU's library has a `device` option too, with values such as "usb:0".
  if (is_stand_in && std::ranges::count(scenario.devices, device.value_or(""), &DeviceSpec::name) == 0)
    return {.device = choose_direct_device(scenario, stand_in->name)};

  DelegateOptions options{.device = choose_direct_device(scenario, device)};
  const std::vector<std::string_view> keys = {"device",   "max_partitions", "min_nodes",  "allow_fp16",
                                              "priority", "cache_dir",      "model_token"};
  for (const auto& [key, value] : given) {
    if (key == "max_partitions") {
      options.max_partitions = parse_option_count(key, value);
    } else if (key == "min_nodes") {
      options.min_nodes = parse_option_count(key, value);
    } else if (key == "allow_fp16") {
      options.allow_fp16 = parse_option_flag(key, value);
    } else if (key == "priority") {
      const std::optional<Priority> priority = find_by_name<Priority>(value);
      if (!priority)
        reject_option(fmt::format("priority is {}", in_quotes(value)), "Give low, medium or high.");
      options.priority = *priority;
    } else if (!is_stand_in && std::ranges::count(keys, key) == 0) {
      reject_option(fmt::format("there is no option {}", in_quotes(key)), suggest(key, keys));
    }
  }
  const std::optional<std::string> directory = value_of("cache_dir");
  const std::optional<std::string> token = value_of("model_token");
  if (directory.has_value() != token.has_value())
    reject_option("only one of cache_dir and model_token is given", "Give both, or neither.");
  if (directory && token) options.cache = cache_in(*directory, *token);
  return options;
}

}  // namespace nnemu
