#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/input_error.h"

// A YAML document in which every value records where it was written: in a scenario, a profile or a --set
// option. Nodes are immutable, so aliases and overridden copies of a document can share them.
namespace nnemu::reader {

struct Source {
  std::string name;
  std::filesystem::path folder;  // Relative paths in the source are resolved against this folder.
  // If true, messages give line numbers. It is false for text whose lines would mean nothing to the user.
  bool has_lines = true;
};

struct Node;
using SharedNode = std::shared_ptr<const Node>;

struct Entry {
  SharedNode key;  // The key is always a scalar.
  SharedNode value;
};

struct Node {
  enum class Kind { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  // True for a scalar that is explicitly text: it is in quotes, is a block scalar, or has the tag !!str.
  bool quoted = false;
  // Lines are numbered from 1, and 0 means that the line is unknown.
  int line = 0;
  std::shared_ptr<const Source> source;
  SharedNode key;  // The nearest key above this node, which messages use to name it.
  std::string text;
  std::vector<SharedNode> items;
  std::vector<Entry> entries;  // A mapping's entries in the order written, with merge keys (`<<`) resolved.

  bool is_null() const { return kind == Kind::kNull; }
  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_mapping() const { return kind == Kind::kMapping; }

  // Returns the value of a key, ignoring letter case, or null if there is no such key.
  const Node* find(std::string_view name) const;
  // Returns the value of a key, or this node if there is no such key. Use it to locate an error about that
  // key.
  const Node& value_or_self(std::string_view name) const;
  // Returns the items of a list. A null node counts as an empty list, and any other node as a list of one
  // item.
  std::vector<const Node*> as_list() const;
  // Resolves a scalar against its source's folder, so that it can be opened from the working directory.
  std::filesystem::path as_path() const;

  SourceLocation where() const;
  std::string subject() const;  // Names this value in messages, for example "'slots'".
  [[noreturn]] void fail(std::string problem, std::string remedy) const;
  // Throws an InputError that reads "'slots' must be <wanted>, not <the actual value>".
  [[noreturn]] void fail_expecting(std::string_view wanted, std::string remedy) const;
};

}  // namespace nnemu::reader
