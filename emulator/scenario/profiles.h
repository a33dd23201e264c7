#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/properties.h"

// The device profiles that are built in: the files of scenarios/profiles/.
namespace nnemu {

struct ProfileText {
  std::string_view name;
  std::string_view text;
};

std::vector<std::string_view> builtin_profile_names();
// In any letter case. Null if there is none.
const ProfileText* find_builtin_profile(std::string_view name);

// What a profile says about itself.
struct Profile {
  std::string name;
  DeviceType type = DeviceType::kAccelerator;
  std::string description;
  std::string source;
};

std::vector<Profile> builtin_profiles();

}  // namespace nnemu
