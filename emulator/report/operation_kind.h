#pragma once

#include <string_view>

#include "runtime/model/model.h"

namespace nnemu {

// What reports call operations like this one: "CONV_2D", "extension" or "foreign".
inline std::string_view kind_of(const Operation& operation) {
  if (is_extension(operation.code)) return "extension";
  return operation.code == OperationCode::kCustom ? "foreign" : name_of(operation.code);
}

}  // namespace nnemu
