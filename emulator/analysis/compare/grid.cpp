#include <algorithm>

#include "emulator/analysis/compare/compare.h"
#include "emulator/base/text.h"
#include "emulator/scenario/phones.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxVariants = 10'000;

// Returns the position of the quote that closes the one at `open`, or the end of the text.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  for (std::size_t at = open + 1; at < text.size(); ++at) {
    const bool escape = text[open] == '"' ? text[at] == '\\' : text.substr(at, 2) == "''";
    if (escape) {
      ++at;
    } else if (text[at] == text[open]) {
      return at;
    }
  }
  return text.size();
}

// Each value keeps its own spelling, and is parsed later as --set would parse it.
std::vector<std::string> split_at_outer_commas(std::string_view text) {
  std::vector<std::string> values;
  std::size_t begin = 0;
  int depth = 0;
  // The last character other than a space. A quote in the middle of a word does not start a string.
  char previous = ',';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if ((letter == '"' || letter == '\'') &&
        std::string_view(",:[{").find(previous) != std::string_view::npos) {
      at = closing_quote(text, at);
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth <= 0) {
      values.emplace_back(reader::trimmed(text.substr(begin, at - begin)));
      begin = at + 1;
    }
    if (letter != ' ') previous = letter;
  }
  values.emplace_back(reader::trimmed(text.substr(begin)));
  return values;
}

}  // namespace

void Grid::add_units(const Variant& model, const std::string& phone) {
  const auto add = [&](const std::string& unit, std::string delegates) {
    Variant& variant = variants.emplace_back(model);
    variant.labels.push_back(unit);
    // The runs are few, so that the phone stays cool, and one restart measures a start from the cache. These
    // come first, so that the user's overrides can change them.
    std::vector<Override>& overrides = variant.source.overrides;
    overrides.insert(overrides.begin(), {{"values", "never"},
                                         {"workload.app.count", "10"},
                                         {"workload.app.restart_every", "5"},
                                         {"workload.app.cache", "true"},
                                         {"workload.app.delegates", std::move(delegates)}});
  };
  add(std::string(kCpuDelegateName), "[]");
  const Scenario scenario = load_phone(phone);
  for (const DeviceSpec& device : scenario.devices) {
    const std::string name = yaml_string(device.name);
    add(device.name, device.access.direct ? fmt::format("[{}]", name)
                                          : fmt::format("[{{device: nnapi, accelerator: {}}}]", name));
  }
}

void Grid::vary(std::string_view assignment) {
  const auto fail = [&](std::string problem, std::string remedy) {
    throw InputError({"--vary " + printable(assignment)}, std::move(problem), std::move(remedy));
  };
  if (assignment.find('=') == std::string_view::npos)
    fail("there is no '='", "Write KEY=A,B,C, as in devices.npu.slots=1,2,4.");
  const Override list = parse_override(assignment);
  const std::string& key = list.key;
  const std::vector<std::string> values = split_at_outer_commas(list.value);
  if (std::ranges::count(values, "") > 0)
    fail("a value is empty", "Remove the stray comma, or write null for no value.");
  for (const std::string& earlier : varied) {
    if (equal_ignoring_case(earlier, key))
      fail(in_quotes(key) + " is varied twice", "Give all its values in one --vary.");
  }
  if (variants.size() * values.size() > kMaxVariants) {
    fail(fmt::format("this makes {} runs, and the limit is {}", with_commas(variants.size() * values.size()),
                     with_commas(kMaxVariants)),
         "Vary fewer keys or values at a time.");
  }

  std::vector<Variant> multiplied;
  for (const Variant& variant : variants) {
    for (const std::string& value : values) {
      Variant& copy = multiplied.emplace_back(variant);
      copy.labels.push_back(value);
      copy.source.overrides.push_back({key, value, fmt::format("--vary {}={}", key, value)});
    }
  }
  variants = std::move(multiplied);
  axes.push_back(key);
  varied.push_back(key);
}

}  // namespace nnemu
