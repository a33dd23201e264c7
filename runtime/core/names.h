#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace nnemu {

// An enum value and its name. To give an enum names, declare `Names<Enum> names_of(Enum)` beside it.
// Scenarios, reports and messages all use that one table.
template <class Enum>
struct Named {
  Enum value;
  std::string_view name;
};

template <class Enum>
using Names = std::span<const Named<Enum>>;

bool equal_ignoring_case(std::string_view a, std::string_view b);

template <class Enum>
std::string_view name_of(Enum value) {
  for (const auto& entry : names_of(value)) {
    if (entry.value == value) return entry.name;
  }
  return "unknown";
}

template <class Enum>
std::optional<Enum> find_by_name(std::string_view name) {
  for (const auto& entry : names_of(Enum{})) {
    if (equal_ignoring_case(entry.name, name)) return entry.value;
  }
  return std::nullopt;
}

}  // namespace nnemu
