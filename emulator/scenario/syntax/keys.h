#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/value_schema.h"

// Each key of a scenario is declared once, in the table of its section:
//
//   constexpr Key<Watchdog> kWatchdogKeys[] = {
//       key<&Watchdog::after, DurationSyntax>("after", "How long a step may hold a slot.").required(),
//       key<&Watchdog::reset, DurationSyntax>("reset", "How long the device is then unusable."),
//   };
//
// Reading, the check for unknown keys, suggestions and the JSON Schema all come from these tables.
//
// A syntax, such as DurationSyntax, says how a value is written. It has `static ValueSchema schema()`, and
// either `static T read(const Node&)` or `static void read_into(const Node&, T&)`. read_into changes only
// what the node mentions, which is how a device's keys override those of its profile.
namespace nnemu::reader {

template <class Syntax, class T>
void read_value(const Node& node, T& value) {
  if constexpr (requires { Syntax::read_into(node, value); }) {
    Syntax::read_into(node, value);
  } else {
    value = static_cast<T>(Syntax::read(node));
  }
}

// For an optional field, an empty value resets the field. If the field is already set, for example by a
// profile, its required keys need not be repeated.
template <class Syntax, class T>
void read_value(const Node& node, std::optional<T>& value) {
  if (node.is_null()) return value.reset();
  if constexpr (requires { Syntax::amend(node, *value); }) {
    if (value) return Syntax::amend(node, *value);
  }
  if (!value) value = T();
  read_value<Syntax>(node, *value);
}

template <class T>
struct Key {
  KeyInfo info;
  void (*read)(const Node&, T&) = nullptr;
};

// Converts to the Key type of whichever table contains it. `kTarget` is either a field or a function that
// reads the value.
template <auto kTarget, class Syntax>
struct DeclaredKey {
  KeyInfo info;

  constexpr DeclaredKey required() const { return {{info.name, info.description, info.schema, true}}; }

  template <class T>
  constexpr operator Key<T>() const {
    return {info, [](const Node& node, T& owner) {
              if constexpr (std::is_member_pointer_v<decltype(kTarget)>) {
                read_value<Syntax>(node, owner.*kTarget);
              } else {
                kTarget(node, owner);
              }
            }};
  }
};

template <auto kTarget, class Syntax>
constexpr DeclaredKey<kTarget, Syntax> key(std::string_view name, std::string_view description) {
  return {{name, description, Syntax::schema}};
}

template <class T, std::size_t kFirst, std::size_t kSecond>
constexpr std::array<Key<T>, kFirst + kSecond> join_keys(const Key<T> (&first)[kFirst],
                                                         const Key<T> (&second)[kSecond]) {
  std::array<Key<T>, kFirst + kSecond> keys;
  for (std::size_t at = 0; at < keys.size(); ++at) keys[at] = at < kFirst ? first[at] : second[at - kFirst];
  return keys;
}

// Throws InputError unless the node is a mapping or is empty.
void require_mapping(const Node& node);
[[noreturn]] void fail_repeated(const Node& key);

enum class Missing { kIsError, kIsAllowed };
// Sets values[i] to the value of keys[i], or leaves it null if that key is absent. Throws InputError for
// unknown and repeated keys.
void match_keys(const Node& mapping, std::span<const KeyInfo> keys, std::span<const Node*> values,
                Missing missing);

// A mapping with known keys, which are read in the order of their table.
template <const auto& kKeys>
class Section {
 public:
  static void read_into(const Node& node, auto& value) { read_keys(node, value, Missing::kIsError); }
  static void amend(const Node& node, auto& value) { read_keys(node, value, Missing::kIsAllowed); }
  static ValueSchema schema() { return section_schema({kInfos.begin(), kInfos.end()}); }

 private:
  static constexpr auto kInfos = [] {
    std::array<KeyInfo, std::size(kKeys)> info;
    for (std::size_t at = 0; at < info.size(); ++at) info[at] = kKeys[at].info;
    return info;
  }();

  static void read_keys(const Node& node, auto& value, Missing missing) {
    std::array<const Node*, kInfos.size()> values{};
    match_keys(node, kInfos, values, missing);
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at]) kKeys[at].read(*values[at], value);
    }
  }
};

// A list, which replaces any earlier value. A single item may be written without brackets.
template <class Syntax>
struct ListOf {
  template <class T>
  static void read_into(const Node& node, std::vector<T>& list) {
    list.clear();
    for (const Node* item : node.as_list()) read_value<Syntax>(*item, list.emplace_back());
  }
  static ValueSchema schema() {
    return compound_schema(ValueSchema::Type::kEither, {list_schema, Syntax::schema});
  }
  static ValueSchema list_schema() { return compound_schema(ValueSchema::Type::kList, {Syntax::schema}); }
};

// Reads like ListOf, but its schema offers only the form with brackets.
template <class Syntax>
struct EntriesOf : ListOf<Syntax> {
  static ValueSchema schema() { return ListOf<Syntax>::list_schema(); }
};

// A mapping whose keys the user chooses. A key with an empty value removes an earlier entry.
template <class KeySyntax, class Syntax>
struct MappingOf {
  template <class K, class T>
  static void read_into(const Node& node, std::map<K, T>& mapping) {
    require_mapping(node);
    std::map<K, bool> seen;
    for (const Entry& entry : node.entries) {
      const auto name = static_cast<K>(KeySyntax::read(*entry.key));
      if (std::exchange(seen[name], true)) fail_repeated(*entry.key);
      if (entry.value->is_null() && mapping.erase(name) > 0) continue;
      read_value<Syntax>(*entry.value, mapping[name]);
    }
  }
  static ValueSchema schema() {
    return compound_schema(ValueSchema::Type::kMapping, {KeySyntax::schema, Syntax::schema});
  }
};

// Keeps the value as a node, to be read after the things that it refers to. The result is null if the value
// is empty.
template <class Syntax>
struct Deferred {
  static const Node* read(const Node& node) { return node.is_null() ? nullptr : &node; }
  static ValueSchema schema() { return Syntax::schema(); }
};

// The syntaxes `Either` and `Anything` provide only a schema. They are for keys that have their own reading
// function.
template <class... Syntaxes>
struct Either {
  static ValueSchema schema() { return compound_schema(ValueSchema::Type::kEither, {Syntaxes::schema...}); }
};
struct Anything {
  static ValueSchema schema() { return plain_schema(ValueSchema::Type::kAnything); }
};

}  // namespace nnemu::reader
