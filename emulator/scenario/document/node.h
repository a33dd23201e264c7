#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/input_error.h"

// A YAML document in which every value knows where it was written, whether that was a file, a profile or a
// --set. Nodes never change, so aliases and overridden copies share them.
namespace nnemu::reader {

struct Source {
  std::string name;
  std::filesystem::path folder;  // Where its relative paths start.
  bool has_lines = true;
};

struct Node;
using SharedNode = std::shared_ptr<const Node>;

struct Entry {
  SharedNode key;  // Always a scalar.
  SharedNode value;
};

struct Node {
  enum class Kind { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  bool quoted = false;
  int line = 0;
  std::shared_ptr<const Source> source;
  SharedNode key;  // The nearest one above it, for messages.
  std::string text;
  std::vector<SharedNode> items;
  std::vector<Entry> entries;  // In the order written, with merge keys resolved.

  bool is_null() const { return kind == Kind::kNull; }
  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_mapping() const { return kind == Kind::kMapping; }

  // The value of a key in any letter case. Null if there is none.
  const Node* find(std::string_view name) const;
  // The same, or this node if there is none: the best place for a message about that key.
  const Node& place_of(std::string_view name) const;
  // A list's items. Any other value is a list of one, and no value is a list of none.
  std::vector<const Node*> as_list() const;
  // A scalar as a path that can be opened from the working directory.
  std::filesystem::path as_path() const;

  SourceLocation where() const;
  std::string subject() const;  // "'slots'"
  [[noreturn]] void fail(std::string problem, std::string remedy) const;
  // "'slots' must be <wanted>, not <what it is>".
  [[noreturn]] void fail_wanting(std::string_view wanted, std::string remedy) const;
};

}  // namespace nnemu::reader
