#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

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
  void literal(std::string_view json) {
    separate();
    append(json);
  }

  // The name must need no escape.
  JsonWriter& key(std::string_view name) {
    open('"');
    append(name);
    append("\":");
    return *this;
  }
  void field(std::string_view name, const auto& content) { key(name).value(content); }

  void open(char bracket) {
    separate();
    append({&bracket, 1});
    needs_comma_ = false;
  }
  void close(char bracket) {
    append({&bracket, 1});
    needs_comma_ = true;
  }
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
    list(items, [&](const auto& item) { value(item); });
  }
  void tuple(const auto&... items) {
    open('[');
    (value(items), ...);
    close(']');
  }

  // Ends the line before the next item of a list.
  void next_line() { open('\n'); }

  std::string_view text() const { return {buffer_.data(), size_}; }
  // Forgets the text so far, and carries on from where it was.
  void drain() { size_ = 0; }

 private:
  void integer(std::int64_t number);
  void separate() {
    if (std::exchange(needs_comma_, true)) append(",");
  }
  // Unlike std::string's, this is inlined, so that a short constant costs a store and not a call.
  void append(std::string_view bytes) {
    std::memcpy(room_for(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  char* room_for(std::size_t count) {
    if (size_ + count > buffer_.size()) grow(count);
    return buffer_.data() + size_;
  }
  void grow(std::size_t count);

  std::string buffer_;
  std::size_t size_ = 0;
  bool needs_comma_ = false;
};

}  // namespace nnemu::trace
