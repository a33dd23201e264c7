#include "emulator/scenario/document/parse.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kTextBytesPerValue = 64;  // A long scalar counts as several values towards kMaxValues.
constexpr std::string_view kQuoteRemedy =
    "Put a value that starts with > ! * & % or @ in quotes, as in \"> 4\".";

bool is_merge_key(const Node& key) { return key.text == "<<" && !key.quoted; }

// Rejects repeated keys, and replaces each `<<` with the entries of its mappings whose keys are not present
// yet.
void resolve_keys(Node& mapping) {
  std::unordered_map<std::string_view, const Node*> seen;
  const std::vector<Entry> written = std::exchange(mapping.entries, {});
  for (const Entry& entry : written) {
    if (is_merge_key(*entry.key)) continue;
    const auto [first, is_new] = seen.emplace(entry.key->text, entry.key.get());
    if (is_new) continue;
    entry.key->fail(fmt::format("the key {} is given twice; the first is on line {}",
                                in_quotes(entry.key->text), first->second->line),
                    "Keep one of them. Each entry of a list starts with its own '- '.");
  }
  for (const Entry& entry : written) {
    if (!is_merge_key(*entry.key)) {
      mapping.entries.push_back(entry);
      continue;
    }
    for (const Node* merged : entry.value->as_list()) {
      if (!merged->is_mapping())
        entry.key->fail("'<<' merges only mappings", "Give it an alias of one, as in <<: *base.");
      for (const Entry& offered : merged->entries) {
        if (seen.emplace(offered.key->text, offered.key.get()).second) mapping.entries.push_back(offered);
      }
    }
  }
}

class DocumentBuilder final : public YAML::EventHandler {
 public:
  DocumentBuilder(Source source, SharedNode key)
      : source_(std::make_shared<const Source>(std::move(source))), root_key_(std::move(key)) {}

  SharedNode root() const { return root_ ? root_ : make(Node::Kind::kNull, YAML::Mark()); }

  // Returns the position of the last scalar if it is quoted and ends in white space, which suggests a missing
  // closing quote.
  const std::optional<YAML::Mark>& open_ending() const { return open_ending_; }

  [[noreturn]] void fail(const YAML::Mark& mark, std::string problem, std::string_view remedy) const {
    make(Node::Kind::kNull, mark)->fail(std::move(problem), std::string(remedy));
  }

  void check_count(std::size_t values, const YAML::Mark& mark) const {
    if (values <= kMaxValues) return;
    fail(mark, fmt::format("there are more than {} values, counting each use of an alias", kMaxValues),
         "Keep large tensors in .npy files, and do not nest aliases so deeply.");
  }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::shared_ptr<Node> node = make(Node::Kind::kNull, mark);
    // The parser gives a missing value the position of the next token, so use the line of its key instead.
    if (!open_.empty() && open_.back().key) node->line = open_.back().key->line;
    add({node}, anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!is_utf8(value)) fail(mark, in_quotes(value) + " is not UTF-8 text", "Save the file as UTF-8.");
    const std::shared_ptr<Node> node = make(Node::Kind::kScalar, mark, tag);
    node->text = value;
    // yaml-cpp gives the tag "!" to quoted and block scalars, and "?" to plain ones.
    node->quoted = tag == "!" || tag.ends_with(":str");
    const bool may_be_open = tag == "!" && (value.ends_with(' ') || value.ends_with('\n'));
    open_ending_ = may_be_open ? std::optional(mark) : std::nullopt;
    add({node, 1 + value.size() / kTextBytesPerValue}, anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      fail(mark, "an alias refers to the value that holds it",
           "Use the alias outside the value that its anchor marks.");
    add(found->second, YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(make(Node::Kind::kList, mark, tag), anchor, mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(make(Node::Kind::kMapping, mark, tag), anchor, mark);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // A completed value, with the size and depth that it would have if its aliases were expanded.
  struct Measured {
    SharedNode node;
    std::size_t values = 1;
    std::size_t depth = 0;
  };

  // A list or mapping whose end has not been reached yet.
  struct Open {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor;
    YAML::Mark mark;
    // The value of `values_` when it began.
    std::size_t values_before;
    // The greatest depth of its children so far.
    std::size_t depth = 0;
    SharedNode key;  // The key whose value comes next, if any.
  };

  std::shared_ptr<Node> make(Node::Kind kind, const YAML::Mark& mark, const std::string& tag = {}) const {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      fail(mark, fmt::format("YAML reads {} as a tag", in_quotes(tag)), kQuoteRemedy);
    }
    const SharedNode& key = open_.empty()      ? root_key_
                            : open_.back().key ? open_.back().key
                                               : open_.back().node->key;
    return std::make_shared<Node>(Node{.kind = kind, .line = mark.line + 1, .source = source_, .key = key});
  }

  void check_depth(std::size_t below, const YAML::Mark& mark) const {
    if (open_.size() + below <= kMaxNesting) return;
    fail(mark, fmt::format("values are nested more than {} deep", kMaxNesting),
         "Check that each bracket is closed.");
  }

  void open(std::shared_ptr<Node> node, YAML::anchor_t anchor, const YAML::Mark& mark) {
    check_depth(1, mark);
    open_.push_back({std::move(node), anchor, mark, values_});
  }

  void close() {
    const Open ended = std::move(open_.back());
    open_.pop_back();
    resolve_keys(*ended.node);
    const std::size_t inside = values_ - ended.values_before;
    values_ = ended.values_before;
    add({ended.node, inside + 1, ended.depth + 1}, ended.anchor, ended.mark);
  }

  void add(const Measured& value, YAML::anchor_t anchor, const YAML::Mark& mark) {
    check_depth(value.depth, mark);
    values_ += value.values;
    check_count(values_, mark);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) return set_root(value.node);
    Open& parent = open_.back();
    parent.depth = std::max(parent.depth, value.depth);
    if (parent.node->is_list()) {
      parent.node->items.push_back(value.node);
    } else if (parent.key) {
      parent.node->entries.push_back({std::exchange(parent.key, nullptr), value.node});
    } else if (value.node->is_scalar()) {
      parent.key = value.node;
    } else {
      fail(mark, "a key is missing, or is not a name",
           "Write each entry as key: value, with one comma between entries.");
    }
  }

  void set_root(SharedNode node) {
    if (node->is_null()) return;
    if (root_)
      node->fail("a second document starts here", "Remove the '---' above, or give each its own file.");
    root_ = std::move(node);
  }

  std::shared_ptr<const Source> source_;
  SharedNode root_key_;
  SharedNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  // Counts the values so far, as if aliases were expanded.
  std::size_t values_ = 0;
  std::optional<YAML::Mark> open_ending_;
};

std::string_view line_at(std::string_view text, int number) {
  for (; number > 0 && text.find('\n') != std::string_view::npos; --number)
    text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

// Returns true if a quote at position `at` would start a key or a value.
bool opens_scalar(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::size_t last = before.find_last_not_of(" \t");
  return last == std::string_view::npos ||
         std::string_view("\n:-[{,").find(before[last]) != std::string_view::npos;
}

// Returns the position of an unclosed quote at or before the line of a parse failure. Such a quote extends to
// the next quote or to the end of the file, and the parser only reports an error there.
std::optional<YAML::Mark> find_open_quote(std::string_view text, const YAML::Mark& failure) {
  YAML::Mark mark;
  for (std::size_t at = 0; at < text.size() && mark.line <= failure.line; ++at) {
    const char letter = text[at];
    if (letter == '\n') ++mark.line;
    if (letter == '#' && (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\n'))
      at = std::min(text.find('\n', at), text.size()) - 1;
    if ((letter != '"' && letter != '\'') || !opens_scalar(text, at)) continue;
    int lines = 0;
    for (++at; at < text.size(); ++at) {
      const bool is_escape = letter == '"' ? text[at] == '\\' : text.substr(at, 2) == "''";
      if (!is_escape && text[at] == letter) break;
      if (is_escape && at + 1 < text.size()) ++at;
      if (text[at] == '\n') ++lines;
    }
    // Text that spans lines, and ends at a quote which looks like the start of another value, has lost its
    // own closing quote.
    if (at == text.size() || (lines > 0 && opens_scalar(text, at))) return mark;
    mark.line += lines;
  }
  return std::nullopt;
}

std::string_view remedy_for(const YAML::Exception& error, std::string_view text) {
  // An invisible character that causes the error is often on the line above the one that the parser reports.
  for (const std::string_view line : {line_at(text, error.mark.line), line_at(text, error.mark.line - 1)}) {
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos)
      return "Indent with spaces, not tabs.";
    if (line.find(kNoBreakSpace) != std::string_view::npos) return kNoBreakRemedy;
    if (line.starts_with("```")) return "Remove the ``` lines, which belong to Markdown.";
  }
  const auto mentions = [&](const char* words) { return error.msg.find(words) != std::string::npos; };
  if (mentions("EOF in scalar")) return "A quote above this line is never closed.";
  if (mentions("flow"))
    return "Check that each bracket at or above this line is closed, and that \"> 4\" is in quotes.";
  if (mentions("block scalar") || mentions("unknown token")) return kQuoteRemedy;
  if (mentions("anchor")) return "Define an anchor (&name) above each of its aliases (*name).";
  if (mentions("escape")) return "Write a path with '/', or put it in single quotes.";
  return "Check the indentation, the quotes, and that a space follows each key's colon.";
}

}  // namespace

SharedNode parse_document(std::string_view text, Source source, SharedNode key) {
  DocumentBuilder builder(std::move(source), std::move(key));
  std::string lines(text);
  // YAML allows a lone carriage return as a line break, but yaml-cpp does not.
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  // yaml-cpp buffers a whole bracketed value before it reports any part of it, so the size limit must be
  // checked first.
  const auto starts_value = [](char letter) { return letter == '[' || letter == '{' || letter == ','; };
  builder.check_count(std::ranges::count_if(lines, starts_value), YAML::Mark::null_mark());
  const auto check_quotes = [&](const YAML::Mark& up_to) {
    if (const std::optional<YAML::Mark> quote = find_open_quote(text, up_to))
      builder.fail(*quote, "a quote on this line is never closed",
                   "End the text with the same kind of quote.");
  };
  std::istringstream stream(std::move(lines));
  try {
    YAML::Parser parser(stream);
    // Empty documents around the real one are harmless. After a stray comma, however, yaml-cpp reports them
    // endlessly.
    constexpr int kMaxDocuments = 8;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxDocuments)
        builder.fail(YAML::Mark::null_mark(), "this is not one YAML document",
                     "Remove any stray ',' or '---'.");
    }
  } catch (const YAML::Exception& error) {
    if (text.find('\0') != std::string_view::npos)
      builder.fail(error.mark, "this is not valid YAML, and holds NUL bytes",
                   "Check that it is the right file, and save it as UTF-8.");
    check_quotes(error.mark);
    builder.fail(error.mark, "this is not valid YAML: " + printable(error.msg), remedy_for(error, text));
  }
  // yaml-cpp does not report an unclosed quote if the file ends with a line break.
  if (const std::optional<YAML::Mark>& ending = builder.open_ending()) check_quotes(*ending);
  return builder.root();
}

}  // namespace nnemu::reader
