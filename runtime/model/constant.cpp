#include "runtime/model/constant.h"

#include <algorithm>
#include <mutex>

namespace nnemu {

std::shared_ptr<const Constant> Constant::copy_of(std::span<const std::byte> bytes) {
  if (bytes.size() > sizeof(small_)) return of(std::vector(bytes.begin(), bytes.end()));
  auto constant = std::make_shared<Constant>();
  std::ranges::copy(bytes, constant->small_);
  constant->bytes_ = {constant->small_, bytes.size()};
  return constant;
}

std::shared_ptr<const Constant> Constant::view_of(std::span<const std::byte> bytes,
                                                  std::shared_ptr<const void> owner) {
  auto constant = std::make_shared<Constant>();
  constant->bytes_ = bytes;
  constant->owner_ = std::move(owner);
  return constant;
}

Constant::Form Constant::find_or_make(const std::string& key, const std::function<Form()>& make) const {
  // One lock is enough, because derived forms are made only while preparing. It is recursive because one form
  // may be derived from another.
  static std::recursive_mutex mutex;
  const std::scoped_lock lock(mutex);
  for (const auto& [known, form] : forms_) {
    if (known == key) return form;
  }
  Form form = make();
  forms_.emplace_back(key, form);
  return form;
}

}  // namespace nnemu
