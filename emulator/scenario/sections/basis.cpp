#include "emulator/scenario/sections/basis.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::string_view kUnmarkedFigures = "default";

struct BasisMark {
  Basis basis = Basis::kGiven;
  std::string note;
};

// Reads `guessed`, or `{guessed: the reason}`.
BasisMark read_mark(const Node& node) {
  if (!node.is_mapping()) return {Choice<Basis>::read(node)};
  if (node.entries.size() != 1)
    node.fail(node.subject() + " must have exactly one basis", "Write it as {published: the source}.");
  return {Choice<Basis>::read(*node.entries[0].key), Text::read(*node.entries[0].value)};
}

// Records the values below `node`. The entries of a list share their paths, so their values are joined.
void record_values(const Node& node, const std::string& path, bool in_list, const BasisMark& mark,
                   Figures& figures) {
  if (!in_list) {
    // A mapping changes only the keys that it has, and any other value replaces all that was there.
    if (node.is_mapping()) {
      figures.erase(path);
    } else {
      erase_figures(figures, path);
    }
  }
  for (const Entry& entry : node.entries)
    record_values(*entry.value, path + '.' + to_lower(entry.key->text), in_list, mark, figures);
  for (const SharedNode& item : node.items) record_values(*item, path, true, mark, figures);
  if (!node.is_scalar()) return;
  const auto [figure, is_new] = figures.try_emplace(path, Figure{node.text, mark.basis, mark.note});
  if (!is_new) figure->second.value += ", " + node.text;
}

void apply_mark(const Entry& entry, Figures& figures) {
  const BasisMark mark = read_mark(*entry.value);
  const std::string prefix = to_lower(entry.key->text);
  bool matched = false;
  for (auto& [path, figure] : figures) {
    if (!is_under(path, prefix)) continue;
    figure.basis = mark.basis;
    figure.note = mark.note;
    matched = true;
  }
  if (matched) return;
  std::vector<std::string_view> known = {kUnmarkedFigures};
  for (const auto& [path, figure] : figures) known.emplace_back(path);
  entry.key->fail(fmt::format("'basis' marks {}, but there is no such number", in_quotes(entry.key->text)),
                  suggest(prefix, known));
}

}  // namespace

void erase_figures(Figures& figures, std::string_view path) {
  for (auto at = figures.lower_bound(path); at != figures.end() && at->first.starts_with(path);)
    at = is_under(at->first, path) ? figures.erase(at) : std::next(at);
}

void BasisSection::record(const Node& mapping, std::span<const std::string_view> keys, Figures& figures) {
  const Node* basis = mapping.find("basis");
  if (basis != nullptr) require_mapping(*basis);
  const Node* for_unmarked = basis != nullptr ? basis->find(kUnmarkedFigures) : nullptr;
  const BasisMark usual = for_unmarked != nullptr ? read_mark(*for_unmarked) : BasisMark();
  for (const std::string_view key : keys) {
    if (const Node* value = mapping.find(key)) record_values(*value, std::string(key), false, usual, figures);
  }
  if (basis == nullptr) return;
  // A longer path is more specific, so it is applied later.
  std::vector<Entry> marks = basis->entries;
  std::ranges::stable_sort(marks, {}, [](const Entry& entry) { return entry.key->text.size(); });
  for (const Entry& entry : marks) {
    if (!equal_ignoring_case(entry.key->text, kUnmarkedFigures)) apply_mark(entry, figures);
  }
}

ValueSchema BasisSection::schema() {
  return MappingOf<Name, Either<Choice<Basis>, MappingOf<Choice<Basis>, Text>>>::schema();
}

}  // namespace nnemu::reader
