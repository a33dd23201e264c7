#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/properties.h"

// Gives access to the built-in device profiles, which are the files of scenarios/profiles/ embedded in the
// program.
namespace nnemu {

struct ProfileText {
  std::string_view name;
  std::string_view text;
};

std::vector<std::string_view> builtin_profile_names();
// Looks up a profile, ignoring letter case. Returns null if there is none with that name.
const ProfileText* find_builtin_profile(std::string_view name);

// The descriptive fields of a profile, as `nnemu list` shows them.
struct Profile {
  std::string name;
  DeviceType type = DeviceType::kAccelerator;
  std::string description;
  std::string source;
};

std::vector<Profile> builtin_profiles();

}  // namespace nnemu
