#include "emulator/scenario/syntax/words.h"

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kLongestName = 1024;

}  // namespace

std::string Text::read(const Node& node) {
  if (node.is_list() || node.is_mapping())
    node.fail_expecting("text", "Put text that holds brackets or ': ' in quotes.");
  return node.text;
}

std::string Name::read(const Node& node) {
  if (!node.is_scalar() || node.text.empty() || node.text.size() > kLongestName) {
    node.fail_expecting(
        "a name", fmt::format("Write from 1 to {} bytes of text, in quotes if it is null or holds brackets.",
                              kLongestName));
  }
  return node.text;
}

std::string Path::read(const Node& node) {
  if (node.text.empty() || node.text.find('\0') != std::string::npos)
    node.fail_expecting("a path", "Name a file, relative to this one.");
  return node.as_path().string();
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

bool Flag::read(const Node& node) {
  if (const std::optional<bool> flag = parse_flag(node.text)) return *flag;
  node.fail_expecting("true or false", "Write one of the two.");
}

std::size_t read_choice(const Node& node, std::span<const std::string_view> words) {
  // Tools that rewrite YAML 1.1 files turn `off` into `false`.
  const std::string_view wanted = parse_flag(node.text) == false ? "off" : std::string_view(node.text);
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (equal_ignoring_case(words[at], wanted)) return at;
  }
  if (!node.is_scalar()) node.fail_expecting("a word", fmt::format("Use one of: {}.", listing(words)));
  node.fail(fmt::format("{} is not known in {}", in_quotes(node.text), node.subject()),
            suggest(node.text, words));
}

OperandCode TensorType::read(const Node& node) {
  if (const std::optional<OperandCode> code = find_tensor_code(node.text)) return *code;
  if (equal_ignoring_case(node.text, "uint8") || equal_ignoring_case(node.text, "int8")) {
    node.fail(in_quotes(node.text) + " is not an NNAPI type",
              "Write quant8_asymm for uint8, and quant8_asymm_signed for int8.");
  }
  const std::vector<std::string_view> known = words();
  return *find_tensor_code(known[read_choice(node, known)]);
}

std::vector<std::string_view> TensorType::words() {
  std::vector<std::string_view> words;
  for (const auto& [code, name] : names_of(OperandCode())) {
    if (OperandType{code}.is_tensor() && code != OperandCode::kTensorOemByte)
      words.push_back(element_name(code));
  }
  return words;
}

void NameIndex::add(const std::string& name, const Node& origin) {
  if (!exact_.emplace(name, names_.size()).second) {
    origin.fail(fmt::format("there is already a {} called {}", kind_, in_quotes(name)),
                fmt::format("Give each {} its own name.", kind_));
  }
  const auto [entry, is_new] = in_lower_case_.emplace(to_lower(name), names_.size());
  if (!is_new) entry->second.reset();
  names_.push_back(name);
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto found = in_lower_case_.find(to_lower(name));
  return found == in_lower_case_.end() ? std::nullopt : found->second;
}

std::size_t NameIndex::at(const Node& reference) const {
  const std::string wanted = Name::read(reference);
  if (const std::optional<std::size_t> found = find(wanted)) return *found;
  const std::vector<std::string_view> known(names_.begin(), names_.end());
  reference.fail(fmt::format("there is no {} called {}", kind_, in_quotes(wanted)),
                 fmt::format("{}A {} is declared under {}.",
                             known.empty() ? "" : suggest(wanted, known) + " ", kind_, home_));
}

}  // namespace nnemu::reader
