#include "emulator/scenario/syntax/keys.h"

#include <algorithm>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/document/parse.h"
#include "runtime/core/format.h"
#include "runtime/core/names.h"

namespace nnemu::reader {
namespace {

std::vector<std::string_view> key_names(std::span<const KeyInfo> keys) {
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), &KeyInfo::name);
  return names;
}

// Returns the subsection that has a key with this name. Such a key was probably not indented enough.
std::optional<std::string_view> section_with(std::string_view name, std::span<const KeyInfo> keys) {
  for (const KeyInfo& outer : keys) {
    ValueSchema schema = outer.schema();
    if (schema.type == ValueSchema::Type::kList) schema = ValueSchema(schema.parts[0]);
    for (const KeyInfo& inner : schema.keys) {
      if (equal_ignoring_case(inner.name, name)) return outer.name;
    }
  }
  return std::nullopt;
}

std::string remedy_for_unknown(const Entry& entry, std::span<const KeyInfo> keys) {
  const std::string& name = entry.key->text;
  if (name.find(kNoBreakSpace) != std::string::npos) return std::string(kNoBreakRemedy);
  if (name.find_first_of(":=") != std::string::npos)
    return "Write each entry as key: value, with a space after the colon.";
  // In braces, `count: 1,000` is parsed as `count: 1` and a key `000` with no value.
  if (entry.value->is_null() && !name.empty() && name[0] >= '0' && name[0] <= '9') {
    return "A comma ends a value here. Write numbers as 1.5 and 1000 or 1_000.";
  }
  const std::optional<std::string_view> section = section_with(name, keys);
  if (!section) return suggest(name, key_names(keys));
  const std::optional<std::string_view> nearest = nearest_word(name, key_names(keys));
  return fmt::format("It is a key of '{}', so indent it below that{}.", *section,
                     nearest ? fmt::format(", unless you meant '{}'", *nearest) : "");
}

}  // namespace

void require_mapping(const Node& node) {
  if (node.is_mapping() || node.is_null()) return;
  node.fail_expecting("a mapping", "Write key: value on indented lines, or {key: value, ...} on one.");
}

void fail_repeated(const Node& key) {
  key.fail(fmt::format("the key {} is given twice, in different spellings", in_quotes(key.text)),
           "Keep one of them.");
}

void match_keys(const Node& mapping, std::span<const KeyInfo> keys, std::span<const Node*> values,
                Missing missing) {
  if (mapping.is_scalar() || mapping.is_list()) {
    mapping.fail_expecting("a mapping",
                           fmt::format("Write key: value, with keys from: {}.", listing(key_names(keys))));
  }
  for (const Entry& entry : mapping.entries) {
    const std::string& name = entry.key->text;
    const auto found =
        std::ranges::find_if(keys, [&](const KeyInfo& key) { return equal_ignoring_case(key.name, name); });
    if (found != keys.end()) {
      if (std::exchange(values[found - keys.begin()], entry.value.get())) fail_repeated(*entry.key);
      // Top-level keys that start with "x-" are ignored, so that they can define anchors.
    } else if (mapping.key || !name.starts_with("x-")) {
      entry.key->fail(
          fmt::format("unknown key {}{}", in_quotes(name), mapping.key ? " in " + mapping.subject() : ""),
          remedy_for_unknown(entry, keys));
    }
  }
  for (std::size_t at = 0; at < keys.size() && missing == Missing::kIsError; ++at) {
    if (!keys[at].required || (values[at] && !values[at]->is_null())) continue;
    mapping.fail(fmt::format("'{}' is missing from {}", keys[at].name, mapping.subject()),
                 fmt::format("Add '{}'. {}", keys[at].name, keys[at].description));
  }
}

}  // namespace nnemu::reader
