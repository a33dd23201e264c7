#include "emulator/models/npy_header.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxNumpyRank = 64;
constexpr const char* kSaveAgain = "Write it again with numpy.save.";

// Reads the Python dictionary that describes the array.
class DictionaryReader {
 public:
  DictionaryReader(std::string_view text, const SourceLocation& file) : text_(text), file_(file) {}

  Header read() {
    Header header;
    bool has_type = false;
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_element_type(header);
        has_type = true;
      } else if (key == "shape") {
        header.shape = tuple();
        has_shape = true;
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else {
        damaged();
      }
      accept(",");
    }
    if (!has_type || !has_shape) damaged();
    return header;
  }

 private:
  [[noreturn]] void damaged() const { throw InputError(file_, "the array's header is damaged", kSaveAgain); }

  [[noreturn]] void not_numbers(std::string_view found) const {
    throw InputError(file_, fmt::format("the array holds {}, but real numbers or booleans are needed", found),
                     "Convert it with astype() and save it again.");
  }

  bool accept(std::string_view token) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = text_.find(quote);
    if (end == std::string_view::npos) damaged();
    const std::string_view word = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return word;
  }

  Dimensions tuple() {
    Dimensions shape;
    expect("(");
    while (!accept(")")) {
      std::uint32_t size = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), size);
      if (error != std::errc() || shape.size() == kMaxNumpyRank) damaged();
      text_.remove_prefix(end - text_.data());
      shape.push_back(size);
      accept("L");  // Python 2 marks long integers.
      accept(",");
    }
    return shape;
  }

  void read_element_type(Header& header) {
    if (accept("[")) not_numbers("records");
    const std::string_view description = quoted();
    const std::string_view code =
        description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    constexpr std::string_view kKnown[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                           "u4", "u8", "f2", "f4", "f8", "c8"};
    if (std::ranges::count(kKnown, code) == 0) not_numbers("type " + in_quotes(description));
    header.element = {static_cast<ElementType::Kind>(code[0]), static_cast<std::size_t>(code[1] - '0')};
    header.big_endian = description.starts_with('>');
  }

  std::string_view text_;
  const SourceLocation& file_;
};

}  // namespace

std::string to_string(ElementType type) {
  using enum ElementType::Kind;
  if (type.kind == kBool) return "bool";
  if (type.kind == kComplex) return "complex64";
  const char* word = type.kind == kFloat ? "float" : type.kind == kSigned ? "int" : "uint";
  return fmt::format("{}{}", word, type.bytes * 8);
}

Header take_header(std::string_view& contents, const SourceLocation& file) {
  if (contents.starts_with("PK")) {
    throw InputError(file, "this is a zip archive, such as .npz, not one array",
                     "Write each array to its own file with numpy.save.");
  }
  if (!contents.starts_with(kMagic)) throw InputError(file, "this is not a NumPy .npy file", kSaveAgain);
  const auto take = [&](std::size_t count) {
    if (count > contents.size()) throw InputError(file, "the file ends inside its header", kSaveAgain);
    const std::string_view front = contents.substr(0, count);
    contents.remove_prefix(count);
    return front;
  };
  take(kMagic.size());
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3) {
    throw InputError(file, fmt::format("the file has .npy version {}; 1, 2 and 3 are known", version),
                     kSaveAgain);
  }
  static_assert(std::endian::native == std::endian::little);
  std::uint32_t length = 0;
  std::ranges::copy(take(version == 1 ? 2 : 4), reinterpret_cast<char*>(&length));
  return DictionaryReader(take(length), file).read();
}

std::string encode_header(ElementType element, const Dimensions& shape) {
  const std::string list = nnemu::to_string(shape);
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  element.bytes == 1 ? '|' : '<', static_cast<char>(element.kind), element.bytes,
                  list.substr(1, list.size() - 2), shape.size() == 1 ? "," : "");
  // The data starts on a multiple of 64 bytes.
  const std::size_t before_text = kMagic.size() + 4;
  text.append(63 - (before_text + text.size()) % 64, ' ');
  text += '\n';
  // The magic string is followed by the version, 1.0, and the text's length as a little-endian 16-bit number.
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace nnemu::npy
