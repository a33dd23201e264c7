#pragma once

#include <cmath>
#include <ostream>
#include <string>
#include <type_traits>

#include "emulator/report/json_fields.h"
#include "emulator/report/json_writer.h"

// Writes any struct whose `fields` are listed in this namespace as a JSON document.
namespace nnemu::report_json {

template <class T>
concept List = requires(T list) { list.emplace_back(); };
template <class T>
concept Optional = requires(T maybe) { maybe.has_value(); };

template <class T>
void encode(const T& value, JsonWriter& json) {
  if constexpr (std::is_same_v<T, std::string>) {
    json.exact(value);
  } else if constexpr (std::is_same_v<T, double>) {
    // JSON has no number for infinity or NaN.
    if (std::isfinite(value)) return json.exact(value);
    std::isnan(value) ? json.literal("null") : json.value(value > 0 ? "inf" : "-inf");
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
    json.value(value);
  } else if constexpr (std::is_enum_v<T>) {
    json.exact(name_of(value));
  } else if constexpr (Optional<T>) {
    value ? encode(*value, json) : json.literal("null");
  } else if constexpr (List<T>) {
    json.list(value, [&](const auto& item) { encode(item, json); });
  } else {
    const auto write_field = [&](const char* name, const auto& field) { encode(field, json.key(name)); };
    json.object([&] { fields(value, write_field); });
  }
}

// Puts each top-level field, and each entry of a top-level list, on its own line.
void write_document(const auto& document, std::ostream& out) {
  const auto write_value = [&](const auto& value) {
    JsonWriter json;
    encode(value, json);
    out << json.text();
  };
  const auto write_field = [&]<class T>(const char* name, const T& field) {
    out << ",\n \"" << name << "\": ";
    if constexpr (List<T>) {
      out << '[';
      for (const auto& item : field) {
        out << (&item == field.data() ? "\n  " : ",\n  ");
        write_value(item);
      }
      out << ']';
    } else {
      write_value(field);
    }
  };
  out << "{\"format\": " << kReportFormat;
  fields(document, write_field);
  out << "}\n";
}

}  // namespace nnemu::report_json
