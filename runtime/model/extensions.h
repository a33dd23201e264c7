#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/status.h"

namespace nnemu {

// What a driver declares about one vendor extension.
struct Extension {
  struct Type {
    std::uint16_t code = 0;
    bool is_tensor = false;
    std::uint32_t element_bytes = 0;
    bool operator==(const Type&) const = default;
  };
  std::string name;
  std::vector<Type> operand_types;
  bool operator==(const Extension&) const = default;
};

// The upper half of an operand or operation code, which says whose extension it is.
template <class Code>
constexpr std::uint16_t extension_prefix(Code code) {
  return static_cast<std::uint16_t>(static_cast<std::uint32_t>(code) >> 16);
}

// Only a-z, 0-9, '.' and '_', with at least one dot.
bool is_valid_extension_name(std::string_view name);

// The extensions that a world's drivers know, and the prefixes handed out for their names.
class ExtensionRegistry {
 public:
  // A name that two drivers describe differently becomes unknown.
  void declare(const Extension& extension);

  // The full type or operation code. Any name gets a prefix, known or not.
  Result<std::int32_t> code_for(std::string_view name, std::uint16_t code_within_extension);

  // Null if the prefix was never handed out.
  const std::string* name_for(std::uint16_t prefix) const;
  // Null if no driver declares it.
  const Extension* find(std::uint16_t prefix) const;

 private:
  std::map<std::string, std::optional<Extension>, std::less<>> declared_;
  std::map<std::string, std::uint16_t, std::less<>> prefixes_;
  std::vector<std::string> names_;  // By prefix, from 1.
};

}  // namespace nnemu
