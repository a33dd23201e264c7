#pragma once

#include <unordered_map>
#include <variant>

#include "emulator/host/journal/format.h"
#include "runtime/device/connection.h"

namespace nnemu::journal {

// Turns values into a record's bytes. Decoder mirrors it.
class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string_view bytes() const { return bytes_; }
  void start_record() { bytes_.clear(); }

 private:
  struct Numbered {
    std::weak_ptr<const Model> alive;  // Another model may come to have a dead one's address.
    std::uint64_t number = 0;
  };

  template <class T>
  void put(const T& value) {
    if constexpr (Integer<T>) {
      put_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::floating_point<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (List<T>) {
      put_list(value);
    } else {
      visit_fields(*this, value);
    }
  }

  void put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<char>(number | 0x80));
    bytes_.push_back(static_cast<char>(number));
  }
  void put_list(const auto& list) {
    put(list.size());
    for (const auto& element : list) put(element);
  }
  void put_if_present(const auto& maybe) {
    put(static_cast<bool>(maybe));
    if (maybe) put(*maybe);
  }

  void put(Duration duration) { put(duration.count()); }
  void put(Time time) { put(time.time_since_epoch()); }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(std::string_view text) {
    put(text.size());
    bytes_.append(text);
  }
  void put(const Status& status) { (*this)(status.code(), status.message()); }
  template <class T>
  void put(const std::optional<T>& value) {
    put_if_present(value);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& value) {
    put_if_present(value);
  }
  void put(const Step* step) { put_if_present(step); }
  void put(Connection* device) { put(device->index()); }
  void put(const std::shared_ptr<PreparedModel>&) {}
  void put(const std::shared_ptr<const Callback>&) {}
  void put(const Stage& stage) {
    put(std::holds_alternative<Step>(stage));
    std::visit(*this, stage);
  }
  void put(const Constant& constant) {
    const std::span<const std::byte> bytes = constant.bytes();
    put(bytes.size());
    if (bytes.size() <= kLongestConstantKept)
      bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  bool put_reference(const Model* model) {
    const auto known = models_.find(model);
    if (known != models_.end() && !known->second.alive.expired()) {
      put(position(ModelTag::kFirstNumber) + known->second.number);
      return true;
    }
    if (model == nullptr) put(ModelTag::kNull);
    return model == nullptr;
  }
  void put(const Model* model) {
    if (!put_reference(model)) (*this)(ModelTag::kForThisRecord, *model);
  }
  void put(const SharedModel& model) {
    if (put_reference(model.get())) return;
    (*this)(ModelTag::kNumbered, *model);
    models_[model.get()] = {model, model_count_++};
  }

  std::string bytes_;
  std::unordered_map<const Model*, Numbered> models_;
  std::uint64_t model_count_ = 0;
};

}  // namespace nnemu::journal
