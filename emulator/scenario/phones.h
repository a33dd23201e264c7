#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/profiles.h"
#include "emulator/scenario/scenario.h"

// Gives access to the built-in phones, which are the files of scenarios/phones/ embedded in the program.
namespace nnemu {

std::vector<std::string_view> builtin_phone_names();
// Looks up a phone, ignoring letter case. Returns null if there is none with that name.
const ProfileText* find_builtin_phone(std::string_view name);
std::string description_of(const ProfileText& phone);
// Returns true for the name of a built-in profile such as "pixel-3-cpu". It has only the latencies of that
// unit, and its phone adds the rest.
bool is_unit_of_builtin_phone(std::string_view profile);

// Returns a scenario that has nothing but a built-in phone or a phone file. Throws InputError.
Scenario load_phone(const std::string& phone);

}  // namespace nnemu
