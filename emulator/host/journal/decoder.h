#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "emulator/host/journal/format.h"

namespace nnemu::journal {

// Reads what an Encoder wrote, and moves it to its place in a run of several processes. Text refers to the
// record.
class Decoder {
 public:
  // What the program's stray writes may leave.
  struct Damaged {};

  Decoder(std::span<Connection* const> devices, std::size_t fault_count)
      : devices_(devices), fault_count_(fault_count) {}

  void start_record(std::string_view record) {
    rest_ = record;
    for_this_record_.clear();
  }
  void operator()(auto&... values) { (get(values), ...); }

  template <class T>
  T read() {
    T value{};
    get(value);
    return value;
  }

  Duration time_shift{};
  Time latest;                       // Of all the times read.
  std::vector<ClientIndex> clients;  // The run's index for each of the process's.

 private:
  template <class T>
  void get(T& value) {
    if constexpr (Integer<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::floating_point<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (List<T>) {
      value.resize(index_below(rest_.size() + 1));
      for (auto& element : value) get(element);
    } else {
      visit_fields(*this, value);
    }
  }

  std::string_view take(std::size_t length) {
    if (length > rest_.size()) throw Damaged();
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Damaged();
  }
  static std::size_t checked(std::uint64_t index, std::size_t limit) {
    return index < limit ? index : throw Damaged();
  }
  std::size_t index_below(std::size_t limit) { return checked(number(), limit); }

  template <class T>
  const T* keep_for_this_record() {
    const auto kept = std::make_shared<const T>(read<T>());
    for_this_record_.push_back(kept);
    return kept.get();
  }

  void get(Duration& duration) { duration = Duration(read<Duration::rep>()); }
  void get(Time& time) {
    time = Time(read<Duration>() + time_shift);
    latest = std::max(latest, time);
  }
  void get(ClientIndex& client) {
    const std::uint64_t own = number();
    client =
        own == position(ClientIndex::kNobody) ? ClientIndex::kNobody : clients[checked(own, clients.size())];
  }
  void get(DeviceIndex& device) { device = static_cast<DeviceIndex>(index_below(devices_.size())); }
  void get(FaultIndex& fault) { fault = static_cast<FaultIndex>(index_below(fault_count_)); }
  void get(std::string& text) { text = take(number()); }
  void get(std::string_view& text) { text = take(number()); }
  void get(Status& status) {
    const auto code = read<ResultCode>();
    auto message = read<std::string>();
    if (code != ResultCode::kNoError) status = Status(code, std::move(message));
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (read<bool>()) value = read<T>();
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    if (read<bool>()) value = std::make_shared<const T>(read<T>());
  }
  void get(const Step*& step) { step = read<bool>() ? keep_for_this_record<Step>() : nullptr; }
  void get(Connection*& device) { device = devices_[index_below(devices_.size())]; }
  void get(std::shared_ptr<PreparedModel>&) {}
  void get(std::shared_ptr<const Callback>&) {}
  void get(Stage& stage) { stage = read<bool>() ? Stage(read<Step>()) : Stage(read<Interpreted>()); }
  void get(std::shared_ptr<const Constant>& constant) {
    if (!read<bool>()) return;
    const std::size_t length = number();
    if (length <= kLongestConstantKept) {
      constant = Constant::copy_of(std::as_bytes(std::span(take(length))));
      return;
    }
    // calloc's pages cost nothing until they are touched.
    const std::shared_ptr<void> zeros(std::calloc(length, 1), &std::free);
    if (!zeros) throw std::bad_alloc();
    constant = Constant::view_of({static_cast<const std::byte*>(zeros.get()), length}, zeros);
  }

  void get(const Model*& model) { model = read<SharedModel>().get(); }
  void get(SharedModel& model) {
    const auto tag = read<ModelTag>();
    if (tag == ModelTag::kNull) return;
    if (tag >= ModelTag::kFirstNumber) {
      model = models_[checked(position(tag) - position(ModelTag::kFirstNumber), models_.size())];
      return;
    }
    model = std::make_shared<const Model>(read<Model>());
    if (tag == ModelTag::kNumbered) {
      models_.push_back(model);
    } else {
      for_this_record_.push_back(model);
    }
  }

  std::span<Connection* const> devices_;
  std::size_t fault_count_;
  std::string_view rest_;
  std::vector<SharedModel> models_;
  std::vector<std::shared_ptr<const void>> for_this_record_;
};

}  // namespace nnemu::journal
