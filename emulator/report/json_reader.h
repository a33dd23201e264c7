#pragma once

#include <filesystem>
#include <limits>
#include <nlohmann/json.hpp>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/report/json_document.h"

// Reads back the documents that json_document.h writes.
namespace nnemu::report_json {

using Json = nlohmann::ordered_json;

template <class T>
[[gnu::noinline]] void decode(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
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
    value.clear();
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    const auto take = [&]<class Name>(Name name, auto& field) {
      const char* key = name;
      if (!std::is_same_v<Name, Added> || json.contains(key)) decode(json.at(key), field);
    };
    fields(value, take);
  }
}

// `noun` names the kind of document in messages, for example "report". Throws InputError.
template <class Document>
Document read_document(const std::filesystem::path& file, const std::string& noun) {
  const MappedFile mapped(file, noun, std::size_t{1} << 30);
  try {
    const Json json = Json::parse(mapped.text());
    if (json.at("format") != kReportFormat) throw std::invalid_argument("it has another format");
    Document document;
    decode(json, document);
    return document;
  } catch (const std::exception& error) {
    throw InputError({file.string()},
                     "this is not a " + noun + " that nnemu can read: " + printable(error.what()),
                     "Write it again with --json.");
  }
}

}  // namespace nnemu::report_json
