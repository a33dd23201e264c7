#include "emulator/scenario/sections/stream.h"

#include <fmt/core.h>

#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/models/stream_inputs.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kMaxStreams = 100'000;
constexpr std::uint64_t kMaxInputBytes = std::uint64_t{8} << 30;  // Each stream holds a copy of its own.
constexpr std::chrono::duration<double> kLongestStream = std::chrono::years(100);

struct ErrorDraft : OnError {
  const Node* device_list = nullptr;
};

struct StreamDraft : StreamSpec {
  const Node* node = nullptr;
  const Node* model_reference = nullptr;
  const Node* leader = nullptr;
  const Node* device_list = nullptr;
  const Node* input_values = nullptr;
  const Node* cache_token = nullptr;
  const Node* bounds = nullptr;
  std::optional<std::uint64_t> stated_count;
  bool relaxed = false;
  ErrorDraft error_handling;
};

constexpr Key<Tolerance> kToleranceKeys[] = {
    key<&Tolerance::relative, Share>("relative",
                                     "As a share of the largest reference magnitude in the output. For "
                                     "integers and booleans, the share of "
                                     "elements that may differ."),
    key<&Tolerance::absolute, Number<0, 1'000'000'000'000>>("absolute", "As a plain difference."),
    key<&Tolerance::steps, Number<0, 65'536>>("steps", "In steps of a quantised output."),
};

// A plain share is the relative one.
struct ToleranceSection : Either<Section<kToleranceKeys>, Share> {
  static void read_into(const Node& node, Tolerance& tolerance) {
    if (!node.is_scalar()) return Section<kToleranceKeys>::read_into(node, tolerance);
    tolerance.relative = Share::read(node);
  }
};

constexpr Key<ErrorDraft> kOnErrorKeys[] = {
    key<&OnError::retry, Whole<0, 10'000>>("retry", "How many more times each execution is tried."),
    key<&OnError::backoff, Interval>("backoff", "The pause before each retry."),
    key<&OnError::recompile, Flag>("recompile", "Whether it compiles the model again."),
    key<&ErrorDraft::device_list, Later<ListOf<Name>>>(
        "devices", "Compile again for these and stay there; [] is automatic."),
};

constexpr Key<StreamDraft> kStreamKeys[] = {
    key<&StreamSpec::name, Name>("name", "What reports and other streams call it."),
    key<&StreamDraft::model_reference, Later<Name>>("model", "The entry of 'models' that it runs."),
    key<&StreamDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
    key<&StreamDraft::stated_count, Whole<0>>("count", "How many executions it makes."),
    key<&StreamSpec::every, VaryingInterval>("every",
                                             "The time between arrivals; without it they run back to back."),
    key<&StreamSpec::start, Interval>("start",
                                      "When it compiles. The first arrival is the moment that ends."),
    key<&StreamSpec::mode, Choice<Mode>>("mode", "How it starts each execution."),
    key<&StreamSpec::max_in_flight, Whole<1, 100'000>>(
        "max_in_flight", "How many async or fenced executions it starts at once."),
    key<&StreamDraft::leader, Later<Name>>("after",
                                           "The stream whose executions it arrives with and waits for."),
    key<&StreamDraft::device_list, Later<ListOf<Name>>>("devices",
                                                        "An explicit device list, which turns fallback off."),
    key<&StreamSpec::preference, Choice<Preference>>("preference", "What the partitioner optimises."),
    key<&StreamSpec::priority, Choice<Priority>>("priority", "Its place in the queue for a slot."),
    key<&StreamSpec::deadline, Interval>("deadline", "An execution slower than this counts as late."),
    key<&StreamSpec::timeout, PositiveInterval>(
        "timeout", "NNAPI's own limit on an execution; needs exactly one device."),
    key<&StreamSpec::loop_timeout, PositiveInterval>("loop_timeout", "The limit on each WHILE loop."),
    key<&StreamDraft::cache_token, Later<Either<Flag, Name>>>(
        "cache", "A token for compilation caching; true uses the model's name."),
    key<&StreamSpec::restart_every, Whole<1>>("restart_every",
                                              "The application restarts after this many executions."),
    key<&StreamSpec::memory, Choice<MemoryPlace>>("memory", "Where it keeps its inputs and outputs."),
    key<&StreamDraft::input_values, Later<Anything>>(
        "inputs", "A .npy file, a folder of samples or a list of numbers for each input."),
    key<&StreamSpec::tolerance, ToleranceSection>("tolerance",
                                                  "How far an output may be from the reference."),
    key<&StreamDraft::error_handling, Section<kOnErrorKeys>>("on_error",
                                                             "What the application does after a failure."),
    key<&StreamDraft::bounds, Later<MappingOf<Choice<Metric>, ListOf<NumberBound>>>>(
        "expect", "Bounds on its counts and latencies."),
};

std::optional<std::string> cache_token_of(const StreamDraft& draft) {
  if (!draft.cache_token) return std::nullopt;
  const std::optional<bool> flag = parse_flag(draft.cache_token->text);
  if (!flag) return Name::read(*draft.cache_token);
  return *flag ? std::optional(draft.model_name) : std::nullopt;
}

void resolve_model(StreamDraft& draft, const StreamContext& context) {
  draft.model_name = context.models.resolve(draft.model_reference, *draft.node);
  draft.model = context.models.get(draft.model_name, draft.relaxed);
  if (draft.name.empty()) draft.name = draft.model_name;
  draft.cache = cache_token_of(draft);
  const std::vector<std::string>& foreign = draft.model->custom_operators;
  if (!foreign.empty() && context.values != Values::kNever) {
    draft.node->place_of("model").fail(
        fmt::format("the values of {} cannot be computed because of {}{}", in_quotes(draft.model_name),
                    printable(foreign[0]),
                    foreign.size() > 1 ? fmt::format(" (and {} more)", foreign.size() - 1) : ""),
        "Add `values: never` to the scenario, or pass --set values=never, for placement and timing alone.");
  }
}

std::uint64_t input_bytes_of(const StreamSpec& stream) {
  const Model& model = *stream.model->model;
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at < model.inputs.size(); ++at) {
    if (!stream.inputs || at >= stream.model->inputs.size())
      bytes += model.operands[model.inputs[at]].type.bytes();
  }
  if (!stream.inputs) return bytes;
  for (const cpu::Tensor& input : *stream.inputs) bytes += input.bytes.size();
  return bytes;
}

void check_input_bytes(const std::vector<StreamDraft>& drafts) {
  std::uint64_t bytes = 0;
  for (const StreamDraft& draft : drafts) {
    bytes += input_bytes_of(draft);
    if (bytes <= kMaxInputBytes) continue;
    draft.node->fail("the inputs of the streams are together larger than " + to_string(Bytes{kMaxInputBytes}),
                     "Use fewer streams, or smaller inputs.");
  }
}

void read_inputs(std::vector<StreamDraft>& drafts, ModelCache& cache) {
  check_input_bytes(drafts);
  for (StreamDraft& draft : drafts) {
    StreamInputs inputs = read_stream_inputs(draft.input_values, *draft.model, *draft.node, cache);
    draft.inputs = std::move(inputs.tensors);
    draft.input_samples = std::move(inputs.samples);
  }
  check_input_bytes(drafts);  // Again, since values may settle shapes that were unknown.
}

void resolve_devices(StreamDraft& draft, const DeviceNames& devices) {
  if (draft.device_list) draft.devices = devices.resolve_list(*draft.device_list);
  draft.on_error = static_cast<const OnError&>(draft.error_handling);
  if (const Node* list = draft.error_handling.device_list)
    draft.on_error.devices = devices.resolve_list(*list);
  if (draft.timeout && draft.devices.size() != 1) {
    draft.node->place_of("timeout").fail(
        "NNAPI allows a timeout only on exactly one explicit device",
        "Add devices: [NAME], or use 'deadline' to count slow executions as late.");
  }
}

void resolve_leader(StreamDraft& draft, const NameIndex& streams) {
  if (!draft.leader) return;
  draft.after = streams.at(*draft.leader);
  if (draft.mode != Mode::kFenced)
    draft.leader->fail("only a fenced execution can wait for another", "Add mode: fenced to this stream.");
  if (draft.every) {
    draft.node->place_of("every").fail("a stream with 'after' arrives with the one that it follows",
                                       "Remove 'every' from this stream.");
  }
}

// Settles leaders before their followers, visiting each stream once.
void settle_counts(std::vector<StreamDraft>& drafts) {
  enum class State { kNew, kWaiting, kSettled };
  std::vector<State> states(drafts.size(), State::kNew);
  for (std::size_t first = 0; first < drafts.size(); ++first) {
    std::vector<std::size_t> chain;
    for (std::optional<std::size_t> at = first; at && states[*at] != State::kSettled;
         at = drafts[*at].after) {
      if (states[*at] == State::kWaiting) {
        drafts[*at].leader->fail(fmt::format("{} ends up waiting for itself", in_quotes(drafts[*at].name)),
                                 "Remove one 'after' to break the circle.");
      }
      states[*at] = State::kWaiting;
      chain.push_back(*at);
    }
    for (; !chain.empty(); chain.pop_back()) {
      StreamDraft& draft = drafts[chain.back()];
      const std::uint64_t samples = draft.input_samples ? draft.input_samples->names.size() : 1;
      const std::uint64_t usual = draft.after ? drafts[*draft.after].count : samples;
      draft.count = draft.stated_count.value_or(usual);
      if (draft.after && draft.count > usual) {
        draft.node->place_of("count").fail(
            fmt::format("the stream that this one follows has only {} executions", usual),
            "Lower 'count', or leave it out to follow them all.");
      }
      states[chain.back()] = State::kSettled;
    }
  }
}

void check_length(const StreamDraft& draft) {
  if (!draft.every || draft.every->mean() * static_cast<double>(draft.count) <= kLongestStream) return;
  draft.node->place_of("count").fail("this stream would last more than 100 years of virtual time",
                                     "Lower 'count' or 'every'.");
}

void read_expectations(StreamDraft& draft) {
  if (!draft.bounds) return;
  require_mapping(*draft.bounds);
  std::map<Metric, bool> seen;
  for (const auto& [key, bounds] : draft.bounds->entries) {
    const Metric metric = Choice<Metric>::read(*key);
    if (std::exchange(seen[metric], true)) fail_repeated(*key);
    for (const Node* bound : bounds->as_list()) {
      draft.expect.push_back(
          {metric, is_duration(metric) ? read_interval_bound(*bound) : read_count_bound(*bound, draft.count),
           bound->where()});
      if (!is_duration(metric) && bound->text.find('%') != std::string::npos)
        draft.expect.back().percent = read_count_bound(*bound, 100).limit;
    }
    if (bounds->as_list().empty())
      bounds->fail(bounds->subject() + " has no bound", "Write one in quotes, as in \"> 3\".");
  }
}

}  // namespace

std::vector<StreamSpec> WorkloadSection::read(const Node& node, const StreamContext& context) {
  const std::vector<const Node*> items = node.as_list();
  if (items.size() > kMaxStreams)
    node.fail(fmt::format("there are more than {} streams", kMaxStreams),
              "Use fewer, with a higher 'count'.");
  std::vector<StreamDraft> drafts(items.size());
  NameIndex names("stream", "'workload'");
  for (std::size_t at = 0; at < items.size(); ++at) {
    StreamDraft& draft = drafts[at];
    draft.node = items[at];
    draft.where = items[at]->where();
    if (items[at]->is_null()) items[at]->fail("an entry of 'workload' is empty", "Remove the stray '-'.");
    Section<kStreamKeys>::read_into(*items[at], draft);
    resolve_devices(draft, context.devices);
    resolve_model(draft, context);
    names.add(draft.name, items[at]->place_of("name"));
  }
  read_inputs(drafts, context.models.cache());
  for (StreamDraft& draft : drafts) resolve_leader(draft, names);
  settle_counts(drafts);

  std::vector<StreamSpec> streams;
  streams.reserve(drafts.size());
  for (StreamDraft& draft : drafts) {
    check_length(draft);
    read_expectations(draft);
    streams.push_back(std::move(static_cast<StreamSpec&>(draft)));
  }
  return streams;
}

Form WorkloadSection::form() { return EntriesOf<Section<kStreamKeys>>::form(); }

}  // namespace nnemu::reader
