#include "emulator/scenario/phones.h"

#include <algorithm>
#include <iterator>

#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/load.h"
#include "emulator/scenario/yaml_text.h"

namespace nnemu {
namespace {

constexpr ProfileText kPhoneTexts[] = {
#include "embedded/phones.inc"
};

}  // namespace

std::vector<std::string_view> builtin_phone_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(kPhoneTexts, std::back_inserter(names), &ProfileText::name);
  return names;
}

const ProfileText* find_builtin_phone(std::string_view name) {
  const ProfileText* found = std::ranges::find_if(
      kPhoneTexts, [&](const ProfileText& phone) { return equal_ignoring_case(phone.name, name); });
  return found != std::end(kPhoneTexts) ? found : nullptr;
}

std::string description_of(const ProfileText& phone) {
  return reader::parse_document(phone.text, {std::string(phone.name)})->value_or_self("description").text;
}

bool is_unit_of_builtin_phone(std::string_view profile) {
  return find_builtin_phone(profile.substr(0, profile.rfind('-'))) != nullptr;
}

Scenario load_phone(const std::string& phone) {
  return load_scenario({.text = "phone: " + yaml_string(phone), .file = "--phone", .has_lines = false});
}

}  // namespace nnemu
