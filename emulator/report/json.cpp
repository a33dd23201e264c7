#include "emulator/report/json.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "emulator/input/mapped_file.h"
#include "emulator/input/text.h"
#include "emulator/report/json_fields.h"

namespace nnemu {
namespace report_json {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kInfinity = "inf";  // JSON has no number for it.

template <class T>
concept List = requires(T list) { list.emplace_back(); };
template <class T>
concept Optional = requires(T maybe) { maybe.has_value(); };
template <class T>
concept Plain = std::is_integral_v<T> || std::is_same_v<T, std::string>;

// Out of line, so that each field costs one call and not a copy of the library's code.
[[gnu::noinline]] void put(Json& object, const char* name, Json&& value) {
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

template <class T>
[[gnu::noinline]] void decode(const Json& json, T& value) {
  if constexpr (Plain<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, double>) {
    value = json.is_string() ? std::numeric_limits<double>::infinity() : json.get<double>();
  } else if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
    value = T(Duration(json.get<Duration::rep>()));
  } else if constexpr (std::is_enum_v<T>) {
    const auto& word = json.get_ref<const std::string&>();
    const std::optional<T> found = find_by_name<T>(word);
    if (!found) throw std::invalid_argument("unknown word " + word);
    value = *found;
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    const auto take = [&](const char* name, auto& field) { decode(json.at(name), field); };
    fields(value, take);
  }
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace
}  // namespace report_json

void write_json(const Report& report, std::ostream& out) {
  using report_json::encode;
  using report_json::text_of;
  const auto write = [&]<class T>(const char* name, const T& field) {
    out << ",\n \"" << name << "\": ";
    if constexpr (report_json::List<T>) {
      out << '[';
      for (const auto& item : field)
        out << (&item == field.data() ? "\n  " : ",\n  ") << text_of(encode(item));
      out << ']';
    } else {
      out << text_of(encode(field));
    }
  };
  out << "{\"format\": " << kReportFormat;
  report_json::fields(report, write);
  out << "}\n";
}

Report read_report(const std::filesystem::path& file) {
  const MappedFile mapped(file, "report", std::size_t{1} << 30);
  try {
    const auto json = report_json::Json::parse(mapped.text());
    if (json.at("format") != kReportFormat) throw std::invalid_argument("it has another format");
    Report report;
    report_json::decode(json, report);
    return report;
  } catch (const std::exception& error) {
    throw InputError({file.string()}, "this is not a report that nnemu can read: " + printable(error.what()),
                     "Write it again with --json.");
  }
}

}  // namespace nnemu
