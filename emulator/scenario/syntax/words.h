#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/form.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

// The syntaxes of text, names and choices.
namespace nnemu::reader {

struct Text {
  static std::string read(const Node& node);
  static Form form() { return plain_form(Form::Type::kText); }
};

// Text that is neither empty nor very long.
struct Name : Text {
  static std::string read(const Node& node);
};

// Relative to the file that it is written in.
struct Path : Text {
  static std::string read(const Node& node);
};

std::optional<bool> parse_flag(std::string_view text);

struct Flag {
  static bool read(const Node& node);
  static Form form() { return plain_form(Form::Type::kFlag); }
};

// The position of the node's text among the words, in any letter case.
std::size_t read_choice(const Node& node, std::span<const std::string_view> words);

template <class Enum>
struct Choice {
  static Enum read(const Node& node) {
    const std::optional<Enum> found = find_by_name<Enum>(node.text);
    return found ? *found : names_of(Enum())[read_choice(node, words())].value;
  }
  static Form form() { return word_form(Form::Type::kChoice, words()); }
  static std::vector<std::string_view> words() {
    std::vector<std::string_view> words;
    for (const Named<Enum>& entry : names_of(Enum())) words.push_back(entry.name);
    return words;
  }
};

struct OperationName : Choice<OperationCode> {
  static Form form() { return word_form(Form::Type::kChoice, words(), "operation"); }
};

struct TensorType {
  static OperandCode read(const Node& node);
  static Form form() { return word_form(Form::Type::kChoice, words(), "type"); }
  static std::vector<std::string_view> words();
};

// The names that a scenario gives to one kind of thing, each with its position. Another letter case finds a
// name too, unless that could mean two.
class NameIndex {
 public:
  // `kind` is a noun, such as "device", and `home` the key that declares them.
  NameIndex(std::string_view kind, std::string_view home) : kind_(kind), home_(home) {}

  // Throws at `place` if the name is taken.
  void add(const std::string& name, const Node& place);

  std::optional<std::size_t> find(const std::string& name) const;
  // Throws if the node names nothing.
  std::size_t at(const Node& reference) const;

  std::size_t size() const { return names_.size(); }
  const std::string& name(std::size_t position) const { return names_[position]; }

 private:
  std::string_view kind_;
  std::string_view home_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> exact_;
  std::map<std::string, std::optional<std::size_t>> in_lower_case_;
};

}  // namespace nnemu::reader
