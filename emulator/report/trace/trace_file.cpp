#include "emulator/report/trace/trace_file.h"

namespace nnemu::trace {
namespace {

constexpr std::size_t kBytesInAWrite = std::size_t{64} << 10;

}  // namespace

TraceFile::TraceFile(std::ostream& out) : out_(out) {
  json_.open('{');
  json_.key("traceEvents").open('[');
}

void TraceFile::open_event(Track track, std::string_view type, std::string_view name) {
  json_.next_line();
  json_.open('{');
  json_.field("ph", type);
  json_.field("name", name);
  json_.field("pid", track.group);
  // The id 0 stands for the group as a whole.
  if (track.id != 0) json_.field("tid", track.id);
}

void TraceFile::open_on(const Anchor& anchor, std::string_view type, std::string_view category,
                        std::string_view name) {
  open_event(anchor.track, type, name);
  json_.field("cat", category);
  json_.field("ts", JsonWriter::Microseconds{anchor.time.time_since_epoch()});
}

void TraceFile::close_event() {
  json_.close('}');
  if (json_.text().size() < kBytesInAWrite) return;
  out_ << json_.text();
  json_.drain();
}

void TraceFile::describe(Track track, const std::string& what, std::string_view name, std::uint64_t rank) {
  open_event(track, "M", what + "_name");
  close_with([&](JsonWriter& json) { json.field("name", name); });
  open_event(track, "M", what + "_sort_index");
  close_with([&](JsonWriter& json) { json.field("sort_index", rank); });
}

TraceFile::Group TraceFile::add_group(std::string_view name, std::uint64_t rank) {
  describe({++last_id_}, "process", name, rank);
  return last_id_;
}

TraceFile::Track TraceFile::add_track(Group group, std::string_view name, std::uint64_t rank) {
  const Track track{group, ++last_id_};
  describe(track, "thread", name, rank);
  return track;
}

void TraceFile::open_slice(Track track, std::string_view category, std::string_view name, Time began,
                           Time ended) {
  open_on({track, began}, "X", category, name);
  json_.field("dur", JsonWriter::Microseconds{ended - began});
}

void TraceFile::slice(Track track, std::string_view category, std::string_view name, Time began, Time ended) {
  open_slice(track, category, name, began, ended);
  close_event();
}

void TraceFile::counter(Group group, std::string_view name, std::string_view unit, Time time,
                        std::uint64_t value) {
  open_on({{group}, time}, "C", "counter", name);
  close_with([&](JsonWriter& json) { json.field(unit, value); });
}

void TraceFile::flow(std::string_view name, const Anchor& from, const Anchor& to) {
  if (to.time < from.time) return;  // Viewers reject a flow that ends before it starts.
  open_on(from, "s", "flow", name);
  json_.field("id", ++last_flow_);
  close_event();
  open_on(to, "f", "flow", name);
  json_.field("id", last_flow_);
  json_.field("bp", "e");  // It ends in the enclosing slice, and not in the next.
  close_event();
}

void TraceFile::finish(std::string_view scenario, std::uint64_t seed) {
  json_.close(']');
  json_.field("displayTimeUnit", "ms");
  json_.key("otherData").object([&] {
    json_.field("scenario", scenario);
    json_.field("seed", std::to_string(seed));
  });
  json_.close('}');
  out_ << json_.text() << '\n';
  json_.drain();
}

}  // namespace nnemu::trace
