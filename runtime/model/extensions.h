#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/status.h"

namespace nnemu {

// A vendor extension, as a driver declares it.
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

// Returns the upper 16 bits of an operand or operation code, which identify its extension.
template <class Code>
constexpr std::uint16_t extension_prefix(Code code) {
  return static_cast<std::uint16_t>(static_cast<std::uint32_t>(code) >> 16);
}

// A valid name has at least one dot, and otherwise only a-z, 0-9 and '_'.
bool is_valid_extension_name(std::string_view name);

// The extensions that a world's drivers declare, and the prefixes assigned to their names.
class ExtensionRegistry {
 public:
  // Adds an extension. If two drivers declare one name differently, the extension becomes unknown.
  void declare(const Extension& extension);

  // Returns the full operand or operation code. Any name gets a prefix, even one that no driver declares.
  Result<std::int32_t> code_for(std::string_view name, std::uint16_t code_within_extension);

  // Returns null if the prefix was never assigned.
  const std::string* name_for(std::uint16_t prefix) const;
  // Returns null if no driver declares the extension.
  const Extension* find(std::uint16_t prefix) const;

 private:
  std::map<std::string, std::optional<Extension>, std::less<>> declared_;
  std::map<std::string, std::uint16_t, std::less<>> prefixes_;
  std::vector<std::string> names_;  // It is indexed by prefix - 1.
};

}  // namespace nnemu
