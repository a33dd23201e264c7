#include "emulator/scenario/document/override.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "emulator/base/text.h"
#include "emulator/scenario/document/parse.h"
#include "runtime/core/format.h"
#include "runtime/core/names.h"

namespace nnemu::reader {
namespace {

// In a path, this word selects a new entry at the end of a list.
constexpr std::string_view kNewEntry = "+";

// Turns "faults[0].nth" into "faults.0.nth".
std::string with_dots_only(std::string path) {
  std::ranges::replace(path, '[', '.');
  std::erase(path, ']');
  return path;
}

std::string_view first_word(std::string_view path) { return path.substr(0, path.find('.')); }

// Returns the index of the longest name that the path starts with, ignoring letter case. A name may itself
// contain dots. If two names differ only in case, the one that is spelled as in the path wins.
std::optional<std::size_t> find_leading(std::string_view path, const std::vector<std::string_view>& names) {
  std::optional<std::size_t> best;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string_view name = names[at];
    const bool leads = !name.empty() && equal_ignoring_case(path.substr(0, name.size()), name) &&
                       (path.size() == name.size() || path[name.size()] == '.');
    if (!leads) continue;
    const std::size_t best_size = best ? names[*best].size() : 0;
    if (name.size() > best_size || (name.size() == best_size && path.starts_with(name))) best = at;
  }
  return best;
}

std::optional<std::size_t> as_position(std::string_view word) {
  std::size_t position = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), position);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(position) : std::nullopt;
}

// Works like std::filesystem::path::stem, but returns a view into the text.
std::string_view stem_of(std::string_view file) {
  // If there is no slash, npos + 1 wraps to 0 and nothing is removed.
  file.remove_prefix(file.rfind('/') + 1);
  return file.substr(0, file.rfind('.'));
}

// Returns the entry's name. An unnamed entry is identified by its profile or its model.
std::string_view entry_name(const Node& item) {
  if (const Node* name = item.find("name")) return name->text;
  if (const Node* profile = item.find("profile")) return stem_of(profile->text);
  const Node* model = item.find("model");
  return model ? model->text : std::string_view();
}

// Returns true if `key` is one of the top-level keys whose value is a list.
bool names_list(const Node* key) {
  const auto is = [&](std::string_view name) { return equal_ignoring_case(key->text, name); };
  return key != nullptr && !key->key && (is("devices") || is("faults") || is("workload"));
}

std::vector<std::string_view> entry_names(const Node& list) {
  std::vector<std::string_view> names;
  names.reserve(list.items.size());
  for (const SharedNode& item : list.items) names.push_back(entry_name(*item));
  return names;
}

class Overrider {
 public:
  Overrider(const std::string& value, const std::string& option)
      : value_(value), source_(std::make_shared<const Source>(Source{printable(option), {}, false})) {}

  [[noreturn]] void fail(std::string problem, std::string remedy) const {
    throw InputError({source_->name}, std::move(problem), std::move(remedy));
  }

  // Returns a copy of `node` with the value stored at `path` below it. `node` is null if the document does
  // not have it yet, and `key` is the nearest key above it.
  SharedNode set(const SharedNode& node, std::string_view path, const SharedNode& key) const {
    if (first_word(path).empty())
      fail("a key is missing", "Join keys with single dots, as in devices.npu.slots=2.");
    if (node && node->is_scalar()) {
      fail(fmt::format("{} is {}, which has no key {}", node->subject(), in_quotes(node->text),
                       in_quotes(first_word(path))),
           fmt::format("Set {} as a whole; the value may be a mapping in braces.", node->subject()));
    }
    const bool selects_entry = first_word(path) == "0" || first_word(path) == kNewEntry;
    const Node::Kind fresh =
        selects_entry || names_list(key.get()) ? Node::Kind::kList : Node::Kind::kMapping;
    Node copy = node && !node->is_null() ? *node : Node{.kind = fresh, .source = source_, .key = key};
    if (copy.is_list()) {
      set_item(copy, path);
    } else {
      set_entry(copy, path);
    }
    return std::make_shared<const Node>(std::move(copy));
  }

 private:
  // Returns the replacement for `node`. `rest` is the path below it, which is empty or starts with a dot.
  SharedNode descend(const SharedNode& node, std::string_view rest, const SharedNode& key) const {
    return rest.empty() ? new_value(key) : set(node, rest.substr(1), key);
  }

  SharedNode scalar(std::string_view text, const SharedNode& key) const {
    return std::make_shared<const Node>(
        Node{.kind = Node::Kind::kScalar, .source = source_, .key = key, .text = std::string(text)});
  }

  SharedNode new_value(const SharedNode& key) const {
    // YAML gives `>` and `!=` other meanings, and the shell has already removed the quotes that would protect
    // them.
    if (value_.starts_with('>') || value_.starts_with("!=")) return scalar(value_, key);
    return parse_document(value_, *source_, key);
  }

  void set_entry(Node& mapping, std::string_view path) const {
    std::vector<std::string_view> names;
    names.reserve(mapping.entries.size());
    for (const Entry& entry : mapping.entries) names.push_back(entry.key->text);
    const std::optional<std::size_t> found = find_leading(path, names);
    Entry& entry = found ? mapping.entries[*found]
                         : mapping.entries.emplace_back(Entry{scalar(first_word(path), mapping.key)});
    entry.value = descend(entry.value, path.substr(entry.key->text.size()), entry.key);
  }

  void set_item(Node& list, std::string_view path) const {
    std::vector<std::string_view> names = entry_names(list);
    const std::optional<std::size_t> named = find_leading(path, names);
    std::optional<std::size_t> found = named ? named : as_position(first_word(path));
    if (!found && first_word(path) == kNewEntry) found = list.items.size();
    if (!found || *found > list.items.size()) {
      std::erase(names, "");
      fail(fmt::format("{} has no entry {}", list.subject(), in_quotes(first_word(path))),
           fmt::format("{}You can also select an entry by its position, from 0, or add one with {}.",
                       names.empty() ? "" : suggest(first_word(path), names) + " ", kNewEntry));
    }
    const std::string_view rest = path.substr((named ? names[*named] : first_word(path)).size());
    if (*found == list.items.size()) list.items.emplace_back();
    // An entry has the key of its list, so set() would take a new device, fault or stream for another list.
    if (!list.items[*found] && names_list(list.key.get()))
      list.items[*found] = std::make_shared<const Node>(
          Node{.kind = Node::Kind::kMapping, .source = source_, .key = list.key});
    list.items[*found] = descend(list.items[*found], rest, list.key);
  }

  const std::string& value_;
  std::shared_ptr<const Source> source_;
};

}  // namespace

SharedNode with_override(const SharedNode& document, const std::string& path, const std::string& value,
                         const std::string& option) {
  const Overrider overrider(value, option.empty() ? "--set " + path + "=" + value : option);
  const std::string dotted = with_dots_only(path);
  if (!is_utf8(path) || !is_utf8(value)) overrider.fail("this is not UTF-8 text", "Use a UTF-8 terminal.");
  if (std::ranges::count(dotted, '.') >= static_cast<std::ptrdiff_t>(kMaxNesting)) {
    overrider.fail(fmt::format("the path has more than {} keys", kMaxNesting), "No key is nested so deeply.");
  }
  return overrider.set(document, dotted, nullptr);
}

std::vector<std::string> words_for_entries(const Node& list) {
  const std::vector<std::string_view> names = entry_names(list);
  // A name selects the last entry that has it.
  std::unordered_map<std::string_view, std::size_t> selected;
  for (std::size_t at = 0; at < names.size(); ++at) selected[names[at]] = at;
  std::vector<std::string> words;
  words.reserve(names.size());
  for (const std::string_view name : names) {
    const bool can_be_typed =
        !name.empty() && name.find_first_of(".=[] ") == std::string_view::npos && printable(name) == name;
    if (can_be_typed && selected[name] == words.size()) {
      words.emplace_back(name);
      continue;
    }
    // Leading zeros keep the position distinct from an entry whose name is that number.
    std::string number = std::to_string(words.size());
    while (selected.contains(number)) number.insert(0, "0");
    words.push_back(std::move(number));
  }
  return words;
}

}  // namespace nnemu::reader
