#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/report/json_document.h"

// Reads back the documents that json_document.h writes.
namespace nnemu::report_json {

using Json = nlohmann::ordered_json;

// Returns the message without the library's own code for it, which is in square brackets.
inline std::string problem_of(const std::exception& error) {
  const std::string text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find(' ') + 1) : text;
}

// The library would silently round a fraction, and wrap a number that does not fit.
template <class T>
T whole_number(const Json& json) {
  const auto number = json.get<double>();
  const bool fits = number >= static_cast<double>(std::numeric_limits<T>::min()) &&
                    (json.is_number_float() ? number < static_cast<double>(std::numeric_limits<T>::max())
                                            : number <= static_cast<double>(std::numeric_limits<T>::max()));
  if (!fits || number != std::trunc(number))
    throw std::invalid_argument(json.dump() + " is not a whole number in the range of its field");
  return json.get<T>();
}

inline double real_number(const Json& json) {
  if (json.is_null()) return std::numeric_limits<double>::quiet_NaN();
  if (json == "inf") return std::numeric_limits<double>::infinity();
  return json == "-inf" ? -std::numeric_limits<double>::infinity() : json.get<double>();
}

template <class T>
[[gnu::noinline]] void decode(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::is_integral_v<T>) {
    value = whole_number<T>(json);
  } else if constexpr (std::is_same_v<T, double>) {
    value = real_number(json);
  } else if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
    value = T(Duration(whole_number<Duration::rep>(json)));
  } else if constexpr (std::is_enum_v<T>) {
    const auto& word = json.get_ref<const std::string&>();
    const std::optional<T> found = find_by_name<T>(word);
    if (!found) throw std::invalid_argument("unknown word " + word);
    value = *found;
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (List<T>) {
    value.clear();
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    const auto take = [&]<class Name>(Name name, auto& field) {
      const char* key = name;
      if (std::is_same_v<Name, Added> && !json.contains(key)) return;
      const Json& content = json.at(key);
      try {
        decode(content, field);
      } catch (const std::exception& error) {
        throw std::invalid_argument(std::string("in '") + key + "', " + problem_of(error));
      }
    };
    fields(value, take);
  }
}

// `noun` names the kind of document in messages, for example "report". `prepare` may check and change the
// JSON before it is decoded. Throws InputError.
template <class Document>
Document read_document(const std::filesystem::path& file, const std::string& noun,
                       const std::function<void(Json&)>& prepare = {}) {
  const MappedFile mapped(file, noun, std::size_t{1} << 30);
  try {
    Json json = Json::parse(mapped.text());
    if (json.at("format") != kReportFormat) throw std::invalid_argument("it has another format");
    if (prepare) prepare(json);
    Document document;
    decode(json, document);
    return document;
  } catch (const std::exception& error) {
    throw InputError({file.string()},
                     "this is not a " + noun + " that nnemu can read: " + printable(problem_of(error)),
                     "Write it again with --json, and keep it as UTF-8.");
  }
}

}  // namespace nnemu::report_json
