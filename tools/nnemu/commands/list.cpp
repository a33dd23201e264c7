#include <optional>
#include <string>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/model_sources.h"
#include "emulator/report/text/table.h"
#include "emulator/scenario/phones.h"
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
  TextTable units({{"Profiles of the phones' units"}, {}});
  for (const Profile& profile : builtin_profiles()) {
    if (is_unit_of_builtin_phone(profile.name)) {
      units.add({profile.name, profile.description});
      continue;
    }
    profiles.add({profile.name, std::string(name_of(profile.type)), profile.description});
    if (!profile.source.empty())
      profiles.add({"", "", {profile.source.substr(0, profile.source.find('\n')), Tone::kFaint}});
  }
  TextTable phones({{"Phones"}, {}});
  for (const std::string_view name : builtin_phone_names())
    phones.add({std::string(name), description_of(*find_builtin_phone(name))});
  return models.render(style) + "\n" + phones.render(style) + "\n" + profiles.render(style) + "\n" +
         units.render(style);
}

// A note is shown once for each run of figures that share it.
std::string figures_table(const std::string& title, const Figures& figures, const TextStyle& style) {
  TextTable table({{title}, {"basis"}, {"value"}});
  for (auto at = figures.begin(); at != figures.end();) {
    const auto& [path, figure] = *at++;
    table.add({path,
               {std::string(name_of(figure.basis)),
                figure.basis == Basis::kGuessed ? Tone::kWarning : Tone::kPlain},
               figure.value});
    if (!figure.note.empty() && (at == figures.end() || at->second.note != figure.note))
      table.add({"", "", {figure.note, Tone::kFaint}});
  }
  return table.empty() ? "" : "\n" + table.render(style);
}

std::string describe_phone(const Scenario& scenario, const TextStyle& style) {
  const PhoneSpec& phone = scenario.phone;
  std::string text =
      style.paint(Tone::kHeading, printable(phone.name)) + ": " + printable(phone.description) + "\n";
  text +=
      figures_table("Whole phone", phone.figures, style) + figures_table("cpu", scenario.cpu.figures, style);
  for (const DeviceSpec& device : scenario.devices) text += figures_table(device.name, device.figures, style);
  return text;
}

int list_main(CommandLine& line) {
  std::optional<std::string> phone;
  line.option("phone", "NAME", "Show every number of a built-in phone or a phone file, with its basis",
              phone);
  const std::vector<std::string> names = line.parse();
  if (names.size() + (phone ? 1 : 0) > 1) line.fail("it shows one profile or phone at a time");
  if (phone) {
    print(describe_phone(load_phone(*phone), style_for(Channel::kOutput)));
  } else if (names.empty()) {
    print(catalogue(style_for(Channel::kOutput)));
  } else if (const ProfileText* file = find_builtin_phone(names[0])) {
    print(file->text);
  } else if (const ProfileText* profile = find_builtin_profile(names[0])) {
    print(profile->text);
  } else {
    std::vector<std::string_view> known = builtin_phone_names();
    for (const std::string_view name : builtin_profile_names()) known.push_back(name);
    line.fail("there is no built-in profile or phone called " + in_quotes(names[0]),
              suggest(names[0], known));
  }
  return kExitPassed;
}

}  // namespace

constexpr Subcommand kListCommand = {
    .name = "list",
    .usage = "[PROFILE | PHONE] [OPTION...]",
    .summary = "Show the built-in models, phones and device profiles",
    .details = R"(
Given the name of a profile or a phone, it prints that file, which you can copy and edit.
)",
    .run = list_main,
};

}  // namespace nnemu::cli
