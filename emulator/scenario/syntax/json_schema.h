#pragma once

#include <string>

#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

// Draft 7. It describes the usual spelling; the reader accepts more.
std::string to_json_schema(const Form& form, std::string_view title);

}  // namespace nnemu::reader
