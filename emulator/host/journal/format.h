#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "emulator/simulation/events.h"

// A journal holds the events of one process, so that another process can report on it however it ends. The
// journals of one command are the files 0, 1, 2... of one folder, in the order in which their processes first
// used NNAPI.
//
// A journal starts with its own length (see index.h). Each record is then a 32-bit length, a RecordKind and
// the fields of a struct, with integers as LEB128. The fields are found by the compiler, so a new event or
// field needs no change here. The writer and the reader are the same build, so the format is free to change.
namespace nnemu::journal {

enum class RecordKind { kOpened, kEvent };

// The first record. The child of a fork continues with its parent's clients and clock.
struct Opened {
  std::string build;  // It comes first, so that a journal from another build is recognised.
  // The number of the parent's journal, if this process is the child of a fork.
  std::optional<std::uint32_t> parent;
  std::uint32_t inherited_clients = 0;
  // The parent's clock at the fork, or zero if there is no parent.
  Duration clock{};
};

inline std::filesystem::path file_of(const std::filesystem::path& folder, std::uint32_t number) {
  return folder / std::to_string(number);
}

template <class T>
concept Integer = std::integral<T> || std::is_enum_v<T>;

// Can initialise a field of any type. It is only used to count fields, and is never evaluated.
struct AnyField {
  template <class T>
  operator T() const;
};

// Finds the number of fields as the largest number of initialisers that the struct accepts.
template <class Struct, class... Fields>
consteval std::size_t field_count() {
  if constexpr (requires { Struct{Fields()..., AnyField()}; }) {
    return field_count<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

// Passes all fields of a struct to an Encoder or a Decoder.
template <class Struct>
void visit_fields(auto& codec, Struct& whole) {
  constexpr std::size_t kCount = field_count<std::remove_const_t<Struct>>();
  static_assert(std::is_aggregate_v<Struct> && kCount <= 16,
                "an event must be a struct of at most 16 fields");
#define NNEMU_VISIT_FIELDS(count, ...) \
  if constexpr (kCount == (count)) {   \
    auto& [__VA_ARGS__] = whole;       \
    codec(__VA_ARGS__);                \
  }
  NNEMU_VISIT_FIELDS(1, a)
  NNEMU_VISIT_FIELDS(2, a, b)
  NNEMU_VISIT_FIELDS(3, a, b, c)
  NNEMU_VISIT_FIELDS(4, a, b, c, d)
  NNEMU_VISIT_FIELDS(5, a, b, c, d, e)
  NNEMU_VISIT_FIELDS(6, a, b, c, d, e, f)
  NNEMU_VISIT_FIELDS(7, a, b, c, d, e, f, g)
  NNEMU_VISIT_FIELDS(8, a, b, c, d, e, f, g, h)
  NNEMU_VISIT_FIELDS(9, a, b, c, d, e, f, g, h, i)
  NNEMU_VISIT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  NNEMU_VISIT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  NNEMU_VISIT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  NNEMU_VISIT_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  NNEMU_VISIT_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  NNEMU_VISIT_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  NNEMU_VISIT_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef NNEMU_VISIT_FIELDS
}

// Turns values into the bytes of a record.
class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string_view bytes() const { return bytes_; }
  void start_record() { bytes_.clear(); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Integer<T>) {
      put_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::floating_point<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      visit_fields(*this, value);
    }
  }

  void put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<char>(number | 0x80));
    bytes_.push_back(static_cast<char>(number));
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
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& element : list) put(element);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put_if_present(value);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& value) {
    put_if_present(value);
  }
  void put(const AnyEvent& event) {
    put(event.index());
    std::visit(*this, event);
  }

  std::string bytes_;
};

// Reads what an Encoder wrote. It also translates times and clients from those of one process to those of the
// whole command. A string_view that it returns points into the record.
class Decoder {
 public:
  // The exception for a record that cannot be valid, as after a stray write by the program.
  struct Damaged {};

  // Clients that start in this journal are numbered from `first_client`.
  Decoder(std::size_t device_count, std::size_t fault_count, std::size_t first_client)
      : device_count_(device_count), fault_count_(fault_count), next_client_(first_client) {}

  void start_record(std::string_view record) { rest_ = record; }
  void operator()(auto&... values) { (get(values), ...); }

  template <class T>
  T read() {
    T value{};
    get(value);
    return value;
  }

  Duration time_shift{};
  Time latest;                       // No time that has been read is later than this.
  std::vector<ClientIndex> clients;  // Gives the command's index for each client of the process.

 private:
  template <class T>
  void get(T& value) {
    if constexpr (Integer<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::floating_point<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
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
  void get(ClientStarted& event) {
    clients.push_back(static_cast<ClientIndex>(next_client_++));
    visit_fields(*this, event);
  }
  void get(DeviceIndex& device) { device = static_cast<DeviceIndex>(index_below(device_count_)); }
  void get(FaultIndex& fault) { fault = static_cast<FaultIndex>(index_below(fault_count_)); }
  void get(std::string& text) { text = take(number()); }
  void get(std::string_view& text) { text = take(number()); }
  void get(Status& status) {
    const auto code = read<ResultCode>();
    auto message = read<std::string>();
    if (code != ResultCode::kNoError) status = Status(code, std::move(message));
  }
  template <class T>
  void get(std::vector<T>& list) {
    // The length cannot exceed the number of bytes left, which keeps a damaged record from causing a huge
    // allocation.
    list.resize(index_below(rest_.size() + 1));
    for (T& element : list) get(element);
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (read<bool>()) value = read<T>();
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    if (read<bool>()) value = std::make_shared<const T>(read<T>());
  }
  template <class... Events>
  void get(std::variant<Events...>& event) {
    const std::size_t wanted = index_below(sizeof...(Events));
    std::size_t index = 0;
    ((index++ == wanted ? get(event.template emplace<Events>()) : void()), ...);
  }

  std::size_t device_count_;
  std::size_t fault_count_;
  std::size_t next_client_;
  std::string_view rest_;
};

}  // namespace nnemu::journal
