#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

Form plain_form(Form::Type type) { return {.type = type}; }

Form number_form(Form::Type type, double least, double most) {
  return {.type = type, .range = {{least, most}}};
}

Form word_form(Form::Type type, std::vector<std::string_view> words, std::string_view title) {
  return {.type = type, .title = title, .words = std::move(words)};
}

Form compound_form(Form::Type type, std::initializer_list<Form (*)()> parts, std::string_view title) {
  Form form{.type = type, .title = title};
  for (const auto part : parts) form.parts.push_back(part());
  return form;
}

Form section_form(std::vector<KeyFacts> keys) {
  return {.type = Form::Type::kSection, .keys = std::move(keys)};
}

}  // namespace nnemu::reader
