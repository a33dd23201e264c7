#include "runtime/model/extensions.h"

#include <algorithm>
#include <limits>

namespace nnemu {

bool is_valid_extension_name(std::string_view name) {
  return name.find('.') != std::string_view::npos &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") == std::string_view::npos;
}

void ExtensionRegistry::declare(const Extension& extension) {
  Extension sorted = extension;  // The order in which a driver lists its types does not matter.
  std::ranges::sort(sorted.operand_types, {}, &Extension::Type::code);
  std::optional<Extension>& known = declared_.try_emplace(extension.name, sorted).first->second;
  if (known != sorted) known.reset();
}

Result<std::int32_t> ExtensionRegistry::code_for(std::string_view name, std::uint16_t code_within_extension) {
  auto found = prefixes_.find(name);
  if (found == prefixes_.end()) {
    if (names_.size() == std::numeric_limits<std::uint16_t>::max()) {
      return bad_data("there is no prefix left for extension '{}': {} names are in use", name, names_.size());
    }
    names_.emplace_back(name);
    found = prefixes_.emplace(name, static_cast<std::uint16_t>(names_.size())).first;
  }
  return static_cast<std::int32_t>(std::uint32_t{found->second} << 16 | code_within_extension);
}

const std::string* ExtensionRegistry::name_for(std::uint16_t prefix) const {
  return prefix == 0 || prefix > names_.size() ? nullptr : &names_[prefix - 1];
}

const Extension* ExtensionRegistry::find(std::uint16_t prefix) const {
  const std::string* name = name_for(prefix);
  if (name == nullptr) return nullptr;
  const auto found = declared_.find(*name);
  return found != declared_.end() && found->second ? &*found->second : nullptr;
}

}  // namespace nnemu
