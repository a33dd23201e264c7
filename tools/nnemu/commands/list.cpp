#include "emulator/base/text.h"
#include "emulator/models/model_sources.h"
#include "emulator/report/text/table.h"
#include "emulator/scenario/profiles.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

std::string catalogue(const TextStyle& style) {
  TextTable models({{"Models"}, {}});
  for (const BuiltinModelEntry& model : builtin_models())
    models.add({"builtin:" + std::string(model.name), std::string(model.description)});
  TextTable profiles({{"Profiles"}, {}, {}});
  for (const Profile& profile : builtin_profiles()) {
    profiles.add({profile.name, std::string(name_of(profile.type)), profile.description});
    if (!profile.source.empty())
      profiles.add({"", "", {profile.source.substr(0, profile.source.find('\n')), Tone::kFaint}});
  }
  return models.render(style) + "\n" + profiles.render(style);
}

int list_main(CommandLine& line) {
  const std::vector<std::string> names = line.parse();
  if (names.size() > 1) line.fail("it shows one profile at a time");
  if (names.empty()) {
    print(catalogue(style_for(Channel::kOutput)));
  } else if (const ProfileText* profile = find_builtin_profile(names[0])) {
    print(profile->text);
  } else {
    line.fail("there is no built-in profile called " + in_quotes(names[0]),
              suggest(names[0], builtin_profile_names()));
  }
  return kExitPassed;
}

}  // namespace

constexpr Subcommand kListCommand = {
    .name = "list",
    .usage = "[PROFILE]",
    .summary = "Show the built-in models and device profiles",
    .details = R"(
Given a profile's name, it prints that profile, which you can copy and edit.
)",
    .run = list_main,
};

}  // namespace nnemu::cli
