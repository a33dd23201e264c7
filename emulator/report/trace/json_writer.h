#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/core/time.h"

namespace nnemu::trace {

// Writes JSON as it is given, without building a document, for outputs that have millions of parts.
// Strings are made printable and hold no '<', so the text may stand inside a page's script element.
class JsonWriter {
 public:
  // For values from 0, with three decimals.
  struct Microseconds {
    Duration duration;
  };

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool flag) { literal(flag ? "true" : "false"); }
  void value(double number);  // Four significant digits.
  void value(std::integral auto number) { integer(static_cast<std::int64_t>(number)); }
  void value(Duration duration) { integer(duration.count()); }
  void value(Time time) { value(time.time_since_epoch()); }
  void value(Microseconds time);
  // Text that is JSON already.
  void literal(std::string_view json);

  // The name must need no escape.
  JsonWriter& key(std::string_view name);
  void field(std::string_view name, const auto& content) { key(name).value(content); }

  void open(char bracket);
  void close(char bracket);
  void object(auto&& write_fields) {
    open('{');
    write_fields();
    close('}');
  }
  void list(const auto& items, auto&& write_item) {
    open('[');
    for (const auto& item : items) write_item(item);
    close(']');
  }
  void list(const auto& items) {
    list(items, [this](const auto& item) { value(item); });
  }
  void tuple(const auto&... items) {
    open('[');
    (value(items), ...);
    close(']');
  }

  // Ends the line before the next item of a list.
  void next_line();

  std::string_view text() const { return text_; }
  // Forgets the text so far, and carries on from where it was.
  void drain() { text_.clear(); }

 private:
  void integer(std::int64_t number);
  void separate();

  std::string text_;
  bool needs_comma_ = false;
};

}  // namespace nnemu::trace
