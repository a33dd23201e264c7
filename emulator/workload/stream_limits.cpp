#include "emulator/workload/stream_limits.h"

#include <fmt/core.h>

#include "emulator/input/text.h"

namespace nnemu {
namespace {

constexpr std::uint64_t kMostOutputBytesInFlight = std::uint64_t{8} << 30;
constexpr std::size_t kLongestBacklog = 2'000'000;

}  // namespace

StreamLimits::StreamLimits(const StreamSpec& stream) : stream_(stream) {
  const Model& model = *stream.model->model;
  for (const OperandIndex output : model.outputs) output_bytes_ += model.operands[output].type.bytes();
}

void StreamLimits::check_in_flight(std::uint64_t executions) const {
  if (executions * output_bytes_ <= kMostOutputBytesInFlight) return;
  throw InputError(
      stream_.where,
      fmt::format("{} has {} executions in flight, whose outputs take more than {}", in_quotes(stream_.name),
                  executions, to_string(Bytes{kMostOutputBytesInFlight})),
      "Lower 'max_in_flight'. Later arrivals then wait in the application.");
}

void StreamLimits::check_backlog(std::size_t executions) const {
  if (executions <= kLongestBacklog) return;
  throw InputError(stream_.where,
                   fmt::format("{} is more than {} executions behind the stream that it follows",
                               in_quotes(stream_.name), kLongestBacklog),
                   "Lower 'count', or slow that stream down with 'every'.");
}

void StreamLimits::fail_standing_still(std::string_view what, const Instant& instant) const {
  throw InputError(
      stream_.where,
      fmt::format("{} tried more than {} {} at {} with no time passing", in_quotes(stream_.name),
                  instant.happenings - 1, what, to_string(instant.time.time_since_epoch())),
      "They fail at once or take no time. Lower 'count' to see which, or set 'every' or 'backoff'.");
}

}  // namespace nnemu
