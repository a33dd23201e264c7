#pragma once

#include <string>

#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

// Returns a JSON Schema (draft 7). It describes the usual spelling of each value, and the reader accepts
// more.
std::string to_json_schema(const Form& form, std::string_view title);

}  // namespace nnemu::reader
