#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/value_schema.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

// The syntaxes of text, names and choices.
namespace nnemu::reader {

struct Text {
  static std::string read(const Node& node);
  static ValueSchema schema() { return plain_schema(ValueSchema::Type::kText); }
};

// Text that is neither empty nor very long.
struct Name : Text {
  static std::string read(const Node& node);
};

// A path, which is relative to the folder of the file that contains it.
struct Path : Text {
  static std::string read(const Node& node);
};

std::optional<bool> parse_flag(std::string_view text);

struct Flag {
  static bool read(const Node& node);
  static ValueSchema schema() { return plain_schema(ValueSchema::Type::kFlag); }
};

// Returns the index of the node's text in `words`, ignoring letter case. Throws InputError if it is not
// there.
std::size_t read_choice(const Node& node, std::span<const std::string_view> words);

template <class Enum>
struct Choice {
  static Enum read(const Node& node) {
    const std::optional<Enum> found = find_by_name<Enum>(node.text);
    return found ? *found : names_of(Enum())[read_choice(node, words())].value;
  }
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, words()); }
  static std::vector<std::string_view> words() {
    std::vector<std::string_view> words;
    for (const Named<Enum>& entry : names_of(Enum())) words.push_back(entry.name);
    return words;
  }
};

struct OperationName : Choice<OperationCode> {
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, words(), "operation"); }
};

struct TensorType {
  static OperandCode read(const Node& node);
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, words(), "type"); }
  static std::vector<std::string_view> words();
};

// Maps the names that a scenario gives to one kind of thing to their positions. A lookup ignores letter case,
// unless two names differ only in case.
class NameIndex {
 public:
  // Both arguments are for messages. `kind` is a noun, such as "device", and `home` is the key that declares
  // the names.
  NameIndex(std::string_view kind, std::string_view home) : kind_(kind), home_(home) {}

  // Throws an InputError located at `origin` if the name is already used.
  void add(const std::string& name, const Node& origin);

  std::optional<std::size_t> find(const std::string& name) const;
  // Returns the position of the name in `reference`. Throws InputError if the name is unknown.
  std::size_t at(const Node& reference) const;

  std::size_t size() const { return names_.size(); }
  const std::string& name(std::size_t position) const { return names_[position]; }

 private:
  std::string_view kind_;
  std::string_view home_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> exact_;
  // The position is absent if several names have this lower-case form.
  std::map<std::string, std::optional<std::size_t>> in_lower_case_;
};

}  // namespace nnemu::reader
