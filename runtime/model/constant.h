#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nnemu {

// The bytes of a constant operand, which may be unaligned. Every model that is derived from the original
// shares this object, so weights are stored once for all steps, devices and worlds. It is thread-safe.
class Constant {
 public:
  static std::shared_ptr<const Constant> copy_of(std::span<const std::byte> bytes);
  // Refers to bytes that `owner` keeps alive, such as a mapped file.
  static std::shared_ptr<const Constant> view_of(std::span<const std::byte> bytes,
                                                 std::shared_ptr<const void> owner);

  template <class T>
  static std::shared_ptr<const Constant> of(std::vector<T> values) {
    const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    return view_of(std::as_bytes(std::span(*owner)), owner);
  }

  Constant() = default;
  Constant(const Constant&) = delete;
  Constant& operator=(const Constant&) = delete;
  ~Constant() = default;

  std::span<const std::byte> bytes() const { return bytes_; }

  // Returns a cached form of these bytes, such as packed weights, and calls `make` only for a new key. The
  // key must include everything that the form depends on. The form lives as long as the constant.
  template <class T>
  std::shared_ptr<const T> derived(const std::string& key, const std::function<T()>& make) const {
    return std::static_pointer_cast<const T>(
        find_or_make(key, [&] { return std::make_shared<const T>(make()); }));
  }

 private:
  using Form = std::shared_ptr<const void>;
  Form find_or_make(const std::string& key, const std::function<Form()>& make) const;

  alignas(8) std::byte small_[8] = {};  // Stores a scalar inline, since most constants are scalars.
  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
  mutable std::vector<std::pair<std::string, Form>> forms_;
};

}  // namespace nnemu
