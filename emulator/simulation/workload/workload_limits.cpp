#include "emulator/simulation/workload/workload_limits.h"

#include <fmt/core.h>

#include "emulator/base/text.h"

namespace nnemu {
namespace {

constexpr std::uint64_t kMaxInFlight = 200'000;
constexpr std::uint64_t kMaxBytesInFlight = std::uint64_t{8} << 30;
constexpr std::uint64_t kLongestBacklog = 2'000'000;

}  // namespace

void WorkloadLimits::Room::add(std::uint64_t bytes) {
  bytes_ += bytes;
  limits_.bytes_ += bytes;
  if (limits_.bytes_ <= kMaxBytesInFlight) return;
  throw InputError(
      stream_.where,
      fmt::format("{} brings the buffers of the executions in flight to more than {}",
                  in_quotes(stream_.name), to_string(Bytes{kMaxBytesInFlight})),
      "Lower 'max_in_flight', so that arrivals wait in the application, or set 'values: never'.");
}

void WorkloadLimits::add_in_flight(const StreamSpec& stream) {
  if (++in_flight_ <= kMaxInFlight) return;
  throw InputError(
      stream.where,
      fmt::format("{} brings the executions in flight to more than {}", in_quotes(stream.name), kMaxInFlight),
      "Lower 'max_in_flight', so that arrivals wait in the application.");
}

void WorkloadLimits::add_to_backlog(const StreamSpec& stream) {
  if (++backlog_ <= kLongestBacklog) return;
  throw InputError(stream.where,
                   fmt::format("{} brings the executions that wait to follow a leader to more than {}",
                               in_quotes(stream.name), kLongestBacklog),
                   "Lower 'count', or slow the leader down with 'every'.");
}

void WorkloadLimits::fail_standing_still(const StreamSpec& stream, std::string_view what,
                                         const Instant& instant) {
  throw InputError(
      stream.where,
      fmt::format("{} brings the {} tried at {}, with no time passing, to more than {}",
                  in_quotes(stream.name), what, to_string(instant.time.time_since_epoch()),
                  instant.happenings - 1),
      "They fail at once or take no time. Lower 'count' to see which, or set 'every' or 'backoff'.");
}

}  // namespace nnemu
