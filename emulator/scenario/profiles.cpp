#include "emulator/scenario/profiles.h"

#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/device.h"

namespace nnemu {
namespace {

constexpr ProfileText kProfileTexts[] = {
#include "embedded/profiles.inc"
};

}  // namespace

std::span<const ProfileText> builtin_profile_texts() { return kProfileTexts; }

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
