#include "emulator/simulation/workload/workload_limits.h"

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::uint64_t kMaxInFlight = 200'000;
constexpr std::uint64_t kMaxBytesInFlight = std::uint64_t{8} << 30;
constexpr std::uint64_t kLongestBacklog = 2'000'000;

}  // namespace

void WorkloadLimits::MemoryReservation::add(std::uint64_t bytes) {
  bytes_ += bytes;
  limits_.bytes_ += bytes;
  if (limits_.bytes_ <= kMaxBytesInFlight) return;
  throw InputError(
      stream_.where,
      fmt::format("with {}, the buffers of the executions in progress exceed {}", in_quotes(stream_.name),
                  to_string(Bytes{kMaxBytesInFlight})),
      "Lower 'max_in_flight', so that arrivals wait in the application, or set 'values: never'.");
}

void WorkloadLimits::add_in_flight(const StreamSpec& stream) {
  if (++in_flight_ <= kMaxInFlight) return;
  throw InputError(
      stream.where,
      fmt::format("with {}, more than {} executions are in progress", in_quotes(stream.name), kMaxInFlight),
      "Lower 'max_in_flight', so that arrivals wait in the application.");
}

void WorkloadLimits::add_to_backlog(const StreamSpec& stream) {
  if (++backlog_ <= kLongestBacklog) return;
  throw InputError(stream.where,
                   fmt::format("with {}, more than {} executions of later streams are waiting to start",
                               in_quotes(stream.name), kLongestBacklog),
                   "Lower 'count', or slow the earlier stream down with 'every'.");
}

void WorkloadLimits::fail_no_time_passes(const StreamSpec& stream, std::string_view what,
                                         const Instant& instant) {
  throw InputError(stream.where,
                   fmt::format("with {0}, more than {3} {1} were attempted at {2} with no time passing",
                               in_quotes(stream.name), what, to_string(instant.time.time_since_epoch()),
                               instant.events - 1),
                   "They either fail immediately or take no time. Lower 'count' to find out which, or set "
                   "'every' or 'backoff'.");
}

}  // namespace nnemu
