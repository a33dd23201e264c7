#include "emulator/scenario/document/emit.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace nnemu::reader {
namespace {

constexpr std::size_t kLongestFlowValue = 90;

// Estimates the length of the node when written on one line. It stops counting once that exceeds
// kLongestFlowValue.
std::size_t flow_length(const Node& node) {
  std::size_t length = node.text.size() + 2;
  for (const SharedNode& item : node.items) {
    if (length <= kLongestFlowValue) length += flow_length(*item);
  }
  for (const Entry& entry : node.entries) {
    if (length <= kLongestFlowValue) length += flow_length(*entry.key) + flow_length(*entry.value);
  }
  return length;
}

class DocumentWriter {
 public:
  explicit DocumentWriter(const ScalarText& text_of) : text_of_(text_of) {}

  void write(const Node& node) {
    if (node.is_null()) {
      out_ << YAML::Null;
    } else if (node.is_scalar()) {
      if (node.quoted) out_ << YAML::DoubleQuoted;
      out_ << text_of_(path_, node);
    } else if (node.is_list()) {
      const bool only_scalars = std::ranges::all_of(node.items, &Node::is_scalar);
      out_ << (only_scalars ? YAML::Flow : style_of(node)) << YAML::BeginSeq;
      for (const SharedNode& item : node.items) write_under("-", *item);
      out_ << YAML::EndSeq;
    } else {
      out_ << style_of(node) << YAML::BeginMap;
      for (const Entry& entry : node.entries) {
        if (entry.key->quoted) out_ << YAML::DoubleQuoted;
        out_ << entry.key->text;
        write_under(entry.key->text, *entry.value);
      }
      out_ << YAML::EndMap;
    }
  }

  std::string text() const { return std::string(out_.c_str(), out_.size()) + "\n"; }

 private:
  // The document and its top-level values are written as blocks. Deeper values go on one line if they are
  // short.
  YAML::EMITTER_MANIP style_of(const Node& node) const {
    return path_.size() >= 2 && flow_length(node) <= kLongestFlowValue ? YAML::Flow : YAML::Block;
  }

  void write_under(std::string_view key, const Node& node) {
    path_.push_back(key);
    write(node);
    path_.pop_back();
  }

  const ScalarText& text_of_;
  YAML::Emitter out_;
  std::vector<std::string_view> path_;
};

}  // namespace

std::string emit_document(const Node& document, const ScalarText& text_of) {
  DocumentWriter writer(text_of);
  writer.write(document);
  return writer.text();
}

}  // namespace nnemu::reader
