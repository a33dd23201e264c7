#include "emulator/scenario/profiles.h"

#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/device.h"

namespace nnemu {
namespace {

constexpr ProfileText kProfileTexts[] = {
#include "embedded/profiles.inc"
};

}  // namespace

std::vector<std::string_view> builtin_profile_names() {
  std::vector<std::string_view> names;
  for (const ProfileText& profile : kProfileTexts) names.push_back(profile.name);
  return names;
}

const ProfileText* find_builtin_profile(std::string_view name) {
  for (const ProfileText& profile : kProfileTexts) {
    if (equal_ignoring_case(profile.name, name)) return &profile;
  }
  return nullptr;
}

std::vector<Profile> builtin_profiles() {
  std::vector<Profile> profiles;
  for (const auto& [name, text] : kProfileTexts) {
    profiles.push_back(
        reader::read_profile(*reader::parse_document(text, {std::string(name)}), std::string(name)));
  }
  return profiles;
}

}  // namespace nnemu
