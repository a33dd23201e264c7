#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "emulator/report/json_fields.h"

// Writes any struct whose `fields` are listed in this namespace. It is slow to compile, so only files that
// write JSON include it.
namespace nnemu::report_json {

using Json = nlohmann::ordered_json;

inline constexpr const char* kInfinity = "inf";  // JSON has no number for it.

template <class T>
concept List = requires(T list) { list.emplace_back(); };
template <class T>
concept Optional = requires(T maybe) { maybe.has_value(); };
template <class T>
concept Plain = std::is_integral_v<T> || std::is_same_v<T, std::string>;

// Out of line, so that each field costs one call and not a copy of the library's code.
[[gnu::noinline]] inline void put(Json& object, const char* name, Json&& value) {
  object.emplace(name, std::move(value));
}

template <class T>
[[gnu::noinline]] Json encode(const T& value) {
  if constexpr (Plain<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, double>) {
    if (!std::isfinite(value)) return kInfinity;
    return value == std::trunc(value) && std::abs(value) < 0x1p53 ? Json(static_cast<std::int64_t>(value))
                                                                  : Json(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Time>) {
    return encode(value.time_since_epoch());
  } else if constexpr (std::is_enum_v<T>) {
    return encode(std::string(name_of(value)));
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    Json object = Json::object();
    const auto add = [&](const char* name, const auto& field) { put(object, name, encode(field)); };
    fields(value, add);
    return object;
  }
}

inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Each entry of a top-level list takes one line.
void write_document(const auto& document, std::ostream& out) {
  const auto write = [&]<class T>(const char* name, const T& field) {
    out << ",\n \"" << name << "\": ";
    if constexpr (List<T>) {
      out << '[';
      for (const auto& item : field)
        out << (&item == field.data() ? "\n  " : ",\n  ") << text_of(encode(item));
      out << ']';
    } else {
      out << text_of(encode(field));
    }
  };
  out << "{\"format\": " << kReportFormat;
  fields(document, write);
  out << "}\n";
}

}  // namespace nnemu::report_json
