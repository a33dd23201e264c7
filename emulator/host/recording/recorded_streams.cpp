#include "emulator/host/recording/recorded_streams.h"

#include <algorithm>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu {

void RecordedStreams::subscribe(EventSource& events) {
  events.subscribe<&RecordedStreams::client_started, &RecordedStreams::compilation_ended,
                   &RecordedStreams::execution_began, &RecordedStreams::execution_captured,
                   &RecordedStreams::execution_ended>(*this);
}

void RecordedStreams::compilation_ended(const CompilationEnded& event) {
  Client& client = clients_[event.client];
  client.compiled = event.ended;
  client.compile_time += event.ended - event.began;
}

void RecordedStreams::execution_began(const ExecutionBegan& event) {
  Client& client = clients_[event.origin.client];
  const bool overlaps = client.in_flight++ > 0;
  client.uncaptured[event.origin.execution] = {event.arrived, !overlaps && event.arrived == client.last_ended,
                                               overlaps};
}

void RecordedStreams::execution_ended(const ExecutionEnded& event) {
  Client& client = clients_[event.origin.client];
  // An execution that was in flight at a fork ends in both processes.
  if (client.in_flight > 0) --client.in_flight;
  client.last_ended = event.ended;
}

void RecordedStreams::execution_captured(const ExecutionCaptured& event) {
  Client& client = clients_[event.origin.client];
  if (!event.problem.empty()) {
    if (problem_.empty()) problem_ = fmt::format("{}: {}", client.name, event.problem);
    return;
  }
  const std::size_t at = stream_for(event, client);
  RecordedStream& stream = streams_[at];
  if (!event.sample.empty()) stream.samples.emplace_back(event.sample);
  const auto began = client.uncaptured.extract(event.origin.execution);
  if (stream.arrivals.empty()) {
    const Time first = began ? began.mapped().time : client.compiled;
    stream.start = std::max(first - client.compile_time, Time());
  }
  if (!began) return;
  const Arrival& arrival = began.mapped();
  if (!stream.arrivals.empty()) {
    stream.is_back_to_back &= arrival.follows_previous && client.latest_stream == at;
    stream.overlaps |= arrival.overlaps;
  }
  stream.arrivals.push_back(arrival.time);
  client.latest_stream = at;
}

std::size_t RecordedStreams::stream_for(const ExecutionCaptured& event, Client& client) {
  RecordedStream stream{.name = client.name,
                        .client = event.origin.client,
                        .model_file = std::string(event.model_file),
                        .model_keys = std::string(event.model_keys),
                        .stream_keys = std::string(event.stream_keys)};
  // A graph that was captured with no executions is replaced once a later delegate makes them visible.
  const bool replaces_unseen = client.latest_stream && streams_[*client.latest_stream].arrivals.empty();
  const auto [entry, is_new] =
      positions_.try_emplace({stream.client, stream.model_keys, stream.stream_keys},
                             replaces_unseen ? *client.latest_stream : streams_.size());
  if (!is_new) return entry->second;
  if (replaces_unseen) {
    streams_[entry->second] = std::move(stream);
    return entry->second;
  }
  if (++client.stream_count > 1) stream.name += fmt::format(" variant {}", client.stream_count);
  streams_.push_back(std::move(stream));
  if (!client.latest_stream) client.latest_stream = entry->second;
  return entry->second;
}

}  // namespace nnemu
