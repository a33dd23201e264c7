#include "emulator/scenario/document/node.h"

#include "emulator/base/text.h"
#include "runtime/core/format.h"
#include "runtime/core/names.h"

namespace nnemu::reader {

const Node* Node::find(std::string_view name) const {
  for (const Entry& entry : entries) {
    if (equal_ignoring_case(entry.key->text, name)) return entry.value.get();
  }
  return nullptr;
}

const Node& Node::value_or_self(std::string_view name) const {
  const Node* found = find(name);
  return found ? *found : *this;
}

std::vector<const Node*> Node::as_list() const {
  if (!is_list() && !is_null()) return {this};
  std::vector<const Node*> list;
  list.reserve(items.size());
  for (const SharedNode& item : items) list.push_back(item.get());
  return list;
}

std::filesystem::path Node::as_path() const { return source->folder / text; }

SourceLocation Node::where() const { return {source->name, source->has_lines ? line : 0}; }

std::string Node::subject() const { return key ? in_quotes(key->text) : "the file"; }

void Node::fail(std::string problem, std::string remedy) const {
  throw InputError(where(), std::move(problem), std::move(remedy));
}

void Node::fail_expecting(std::string_view wanted, std::string remedy) const {
  const std::string found = is_scalar()    ? in_quotes(text)
                            : is_list()    ? "a list"
                            : is_mapping() ? "a mapping"
                                           : "empty";
  fail(fmt::format("{} must be {}, not {}", subject(), wanted, found), std::move(remedy));
}

}  // namespace nnemu::reader
