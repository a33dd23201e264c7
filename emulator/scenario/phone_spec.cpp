#include "emulator/scenario/phone_spec.h"

namespace nnemu {

Names<Basis> names_of(Basis) {
  using enum Basis;
  static constexpr Named<Basis> kNames[] = {
      {kFitted, "fitted"}, {kPublished, "published"}, {kGuessed, "guessed"}, {kGiven, "given"}};
  return kNames;
}

bool is_under(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '.');
}

}  // namespace nnemu
