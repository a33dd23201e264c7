#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/core/time.h"

namespace nnemu {

// Writes JSON text as the values are given, without building a document, so that outputs with millions of
// values stay fast. Reports, traces and pages all use it.
//
// value() is for data that is displayed. It rounds doubles, and escapes strings so that they are printable
// and contain no '<', which makes the text safe inside a page's script element. exact() is for data that a
// program reads back, and preserves the value.
class JsonWriter {
 public:
  // A non-negative duration that is written in microseconds, with up to three decimals.
  struct Microseconds {
    Duration duration;
  };

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool flag) { literal(flag ? "true" : "false"); }
  void value(double number);  // Writes four significant digits.
  void value(std::signed_integral auto number) { integer(std::int64_t{number}); }
  void value(std::unsigned_integral auto number) { integer(std::uint64_t{number}); }
  void value(Duration duration) { value(duration.count()); }
  void value(Time time) { value(time.time_since_epoch()); }
  void value(Microseconds time);
  // Replaces invalid UTF-8 with U+FFFD, and keeps everything else.
  void exact(std::string_view text);
  // The number must be finite. A whole number is written without a decimal point.
  void exact(double number);
  // Appends text that is already JSON.
  void literal(std::string_view json) {
    separate();
    append(json);
  }

  // `name` must not contain any character that needs escaping.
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
  // It uses open() because that writes any comma that is due, and stops the next item from writing another.
  void next_line() { open('\n'); }

  std::string_view text() const { return {buffer_.data(), size_}; }
  // Discards the text so far, after the caller has written it out. Writing continues at the same nesting
  // level.
  void drain() { size_ = 0; }

 private:
  void integer(std::int64_t number);
  void integer(std::uint64_t number);
  void separate() {
    if (std::exchange(needs_comma_, true)) append(",");
  }
  // Unlike std::string::append, this is inlined, so that appending a short constant compiles to a single
  // store.
  void append(std::string_view bytes) {
    std::memcpy(reserve(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  char* reserve(std::size_t count) {
    if (size_ + count > buffer_.size()) grow(count);
    return buffer_.data() + size_;
  }
  void grow(std::size_t count);

  std::string buffer_;
  std::size_t size_ = 0;
  bool needs_comma_ = false;
};

}  // namespace nnemu
