#include "emulator/scenario/sections/stream.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/sections/expect.h"
#include "emulator/scenario/sections/model_keys.h"
#include "emulator/scenario/sections/stages.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kMaxStreams = 100'000;
constexpr std::chrono::duration<double> kLongestStream = std::chrono::years(100);

struct WorkloadEntry : StreamDraft {
  const Node* stage_list = nullptr;
  std::optional<std::uint64_t> stated_count;
  std::optional<Drop> stated_drop;
  StageList stage_drafts;
};

void read_every(const Node& node, WorkloadEntry& entry) {
  entry.rate = read_rate_if_any(node);
  if (entry.rate) {
    entry.every = Distribution(to_duration(1e9 / *entry.rate));
  } else {
    read_value<VaryingDuration>(node, entry.every);
  }
}

void read_arrivals(const Node& node, WorkloadEntry& entry) {
  if (node.is_null()) return;
  std::vector<Duration> times;
  for (const Node* item : node.as_list()) {
    const Duration time = DurationSyntax::read(*item);
    if (!times.empty() && time < times.back()) {
      item->fail(fmt::format("the arrival at {} is listed after the one at {}", to_string(time),
                             to_string(times.back())),
                 "List times in order, counted from the end of compilation, and not the gaps between them.");
    }
    times.push_back(time);
  }
  entry.arrivals = std::make_shared<const std::vector<Duration>>(std::move(times));
}

constexpr Key<WorkloadEntry> kScheduleKeys[] = {
    key<&StreamSpec::name, Name>("name", "The name that reports and other streams use for the stream."),
    key<&WorkloadEntry::stage_list, Deferred<StageList>>(
        "stages", "The stages that each frame passes through, in place of 'model'."),
    key<&WorkloadEntry::stated_count, Integer<0>>("count", "The number of executions."),
    key<&StreamSpec::duration, PositiveDuration>("duration",
                                                 "How long requests arrive, in place of 'count'."),
    key<read_every, Either<VaryingDuration, RateSyntax>>(
        "every", "The time between requests, or their rate. By default executions run back to back."),
    key<read_arrivals, EntriesOf<DurationSyntax>>(
        "arrivals", "The time of each request, counted from the end of compilation."),
    key<&StreamSpec::start, DurationSyntax>(
        "start", "When the stream compiles its model. The first request arrives when compilation ends."),
    key<&StreamDraft::stated_in_flight, Integer<1, 100'000>>(
        "max_in_flight", "How many frames, or async or fenced executions, may be in progress at once."),
    key<&WorkloadEntry::stated_drop, Choice<Drop>>(
        "drop",
        "Whether a newer request replaces the one that is waiting. With 'stages' the default is oldest."),
    key<&StreamDraft::after_names, Deferred<Name>>(
        "after", "Another stream. Each execution arrives with one of that stream's, and waits for it."),
    key<&StreamSpec::deadline, DurationSyntax>("deadline", "An execution slower than this counts as late."),
    key<&StreamSpec::restart_every, Integer<1>>("restart_every",
                                                "The application restarts after this many executions."),
    key<&StreamDraft::bounds, Deferred<ExpectSection>>("expect", "Expectations about the stream's results."),
};
constexpr auto kStreamKeys = join_keys(kScheduleKeys, kModelKeys<WorkloadEntry>);

void read_pipeline(WorkloadEntry& entry, const StreamContext& context) {
  if (entry.name.empty()) entry.name = "pipeline";
  entry.max_in_flight = entry.stated_in_flight.value_or(1);
  entry.stage_drafts = StageList::read(*entry.stage_list, entry, context);
  entry.mode = Mode::kSync;  // Only the stages call NNAPI, and they have inherited the mode.
}

void check_schedule(const WorkloadEntry& entry) {
  const auto fail = [&](std::string_view key, std::string problem, std::string remedy) {
    entry.node->value_or_self(key).fail(std::move(problem), std::move(remedy));
  };
  if (entry.stated_count && entry.duration)
    fail("duration", "a stream cannot have both 'count' and 'duration'", "Remove one of them.");
  if (entry.arrivals && (entry.every || entry.duration)) {
    const std::string_view key = entry.every ? "every" : "duration";
    fail(key, "'arrivals' already says when each request arrives",
         fmt::format("Remove '{}' or 'arrivals'.", key));
  }
  if (entry.after_names && (entry.every || entry.duration || entry.arrivals)) {
    const std::string_view key = entry.every ? "every" : (entry.duration ? "duration" : "arrivals");
    fail(key, "a stream with 'after' arrives with the one that it follows",
         fmt::format("Remove '{}' from this stream.", key));
  }
  if (entry.stated_drop == Drop::kOldest && !entry.every && !entry.arrivals && !entry.after_names) {
    fail("drop", "this stream runs back to back, so no request ever waits",
         "Add 'every', as in every: 30fps, or remove 'drop'.");
  }
  if (entry.duration && entry.every && entry.every->mean() == Duration::zero())
    fail("every", "with no time between requests, the 'duration' never ends",
         "Write a longer time, or use 'count'.");
  if (entry.arrivals && entry.stated_count > entry.arrivals->size()) {
    fail("count", fmt::format("'arrivals' lists only {} requests", entry.arrivals->size()),
         "Lower 'count', or leave it out to use them all.");
  }
}

void resolve_after(WorkloadEntry& entry, const NameIndex& streams) {
  if (!entry.after_names) return;
  entry.after = streams.at(*entry.after_names);
  if (!entry.stage_list && entry.framework == Framework::kNnapi && entry.mode != Mode::kFenced)
    entry.after_names->fail("only a fenced execution can wait for another",
                            "Add mode: fenced to this stream.");
}

// Returns the number of requests that arrive before the end of the stream's `duration`.
std::uint64_t count_in_duration(const StreamSpec& stream) {
  if (!stream.every || !stream.every->is_fixed()) return kUnknownCount;
  if (!stream.rate) return (*stream.duration - Duration(1)) / stream.every->mean() + 1;
  // The half nanosecond keeps rounding errors from adding a request at the very end.
  const double nanoseconds = static_cast<double>(stream.duration->count()) - 0.5;
  return static_cast<std::uint64_t>(std::ceil(nanoseconds * (1 - 1e-15) * *stream.rate / 1e9));
}

// Returns the count of a stream that states none and follows no other.
std::uint64_t default_count(const WorkloadEntry& entry) {
  if (entry.duration) return count_in_duration(entry);
  if (entry.arrivals) return entry.arrivals->size();
  const auto samples = [](const StreamSpec& spec) {
    return spec.input_samples ? spec.input_samples->names.size() : 1;
  };
  std::size_t most = samples(entry);
  for (const StreamDraft& stage : entry.stage_drafts.stages) most = std::max(most, samples(stage));
  return most;
}

// Sets the count of each stream. A stream is resolved before those that follow it, and each
// stream is visited once.
void resolve_counts(std::vector<WorkloadEntry>& drafts) {
  enum class State { kNew, kWaiting, kResolved };
  std::vector<State> states(drafts.size(), State::kNew);
  for (std::size_t first = 0; first < drafts.size(); ++first) {
    std::vector<std::size_t> chain;
    for (std::optional<std::size_t> at = first; at && states[*at] != State::kResolved;
         at = drafts[*at].after) {
      if (states[*at] == State::kWaiting) {
        drafts[*at].after_names->fail(
            fmt::format("{} ends up waiting for itself", in_quotes(drafts[*at].name)),
            "Remove one 'after' to break the cycle.");
      }
      states[*at] = State::kWaiting;
      chain.push_back(*at);
    }
    for (; !chain.empty(); chain.pop_back()) {
      WorkloadEntry& draft = drafts[chain.back()];
      const std::uint64_t usual = draft.after ? drafts[*draft.after].count : default_count(draft);
      draft.count = draft.stated_count.value_or(usual);
      if (draft.after && draft.count > usual) {
        draft.node->value_or_self("count").fail(
            fmt::format("the stream that this one follows has only {} executions", usual),
            "Lower 'count', or leave it out to follow them all.");
      }
      states[chain.back()] = State::kResolved;
    }
  }
}

void check_length(const StreamDraft& draft) {
  if (!draft.every || draft.duration ||
      draft.every->mean() * static_cast<double>(draft.count) <= kLongestStream)
    return;
  draft.node->value_or_self("count").fail("this stream would last more than 100 years of virtual time",
                                          "Lower 'count' or 'every'.");
}

}  // namespace

std::vector<StreamSpec> WorkloadSection::read(const Node& node, const StreamContext& context) {
  const std::vector<const Node*> items = node.as_list();
  if (items.size() > kMaxStreams)
    node.fail(fmt::format("there are more than {} streams", kMaxStreams),
              "Use fewer, with a higher 'count'.");
  std::vector<WorkloadEntry> entries(items.size());
  std::vector<StreamDraft*> with_models;
  NameIndex names("stream", "'workload'");
  for (std::size_t at = 0; at < items.size(); ++at) {
    WorkloadEntry& entry = entries[at];
    entry.node = items[at];
    entry.where = items[at]->where();
    if (items[at]->is_null()) items[at]->fail("an entry of 'workload' is empty", "Remove the stray '-'.");
    Section<kStreamKeys>::read_into(*items[at], entry);
    check_schedule(entry);
    entry.drop = entry.stated_drop.value_or(entry.stage_list ? Drop::kOldest : Drop::kNever);
    if (entry.stage_list) {
      read_pipeline(entry, context);
    } else {
      entry.max_in_flight = entry.stated_in_flight.value_or(entry.max_in_flight);
      resolve_model_keys(entry, context);
      with_models.push_back(&entry);
    }
    for (StreamDraft& stage : entry.stage_drafts.stages) {
      if (stage.model) with_models.push_back(&stage);
    }
    names.add(entry.name, items[at]->value_or_self("name"));
  }
  read_inputs(with_models, context.models.cache());
  for (WorkloadEntry& entry : entries) resolve_after(entry, names);
  resolve_counts(entries);

  std::vector<StreamSpec> streams;
  streams.reserve(entries.size());
  for (WorkloadEntry& entry : entries) {
    check_length(entry);
    entry.expect = ExpectSection::read(entry.bounds, entry.count);
    for (StreamDraft& stage : entry.stage_drafts.stages)
      entry.stages.push_back(std::move(static_cast<StreamSpec&>(stage)));
    streams.push_back(std::move(static_cast<StreamSpec&>(entry)));
  }
  return streams;
}

ValueSchema WorkloadSection::schema() { return EntriesOf<Section<kStreamKeys>>::schema(); }

}  // namespace nnemu::reader
