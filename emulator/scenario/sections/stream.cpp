#include "emulator/scenario/sections/stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/models/stream_inputs.h"
#include "emulator/scenario/sections/framework.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kMaxStreams = 100'000;
// Each stream holds its own copy of its inputs.
constexpr std::uint64_t kMaxInputBytes = std::uint64_t{8} << 30;
constexpr std::chrono::duration<double> kLongestStream = std::chrono::years(100);

struct ErrorDraft : OnError {
  const Node* device_list = nullptr;
  const Node* delegate_list = nullptr;
};

struct StreamDraft : StreamSpec {
  const Node* node = nullptr;
  const Node* model_reference = nullptr;
  const Node* earlier_stage = nullptr;
  const Node* device_list = nullptr;
  const Node* framework_name = nullptr;
  const Node* delegate_list = nullptr;
  const Node* input_values = nullptr;
  const Node* cache_token = nullptr;
  const Node* bounds = nullptr;
  std::optional<std::uint64_t> stated_count;
  bool relaxed = false;
  ErrorDraft error_handling;
};

constexpr Key<Tolerance> kToleranceKeys[] = {
    key<&Tolerance::relative, Fraction>("relative",
                                        "A fraction of the largest magnitude in the reference output. For "
                                        "integers and booleans, the fraction of "
                                        "elements that may differ."),
    key<&Tolerance::absolute, Number<0, 1'000'000'000'000>>("absolute", "An absolute difference."),
    key<&Tolerance::steps, Number<0, 65'536>>("steps",
                                              "A number of quantisation steps, for quantised outputs."),
};

// Reads `tolerance`. A plain fraction sets the relative tolerance.
struct ToleranceSection : Either<Section<kToleranceKeys>, Fraction> {
  static void read_into(const Node& node, Tolerance& tolerance) {
    if (!node.is_scalar()) return Section<kToleranceKeys>::read_into(node, tolerance);
    tolerance.relative = Fraction::read(node);
  }
};

constexpr Key<ErrorDraft> kOnErrorKeys[] = {
    key<&OnError::retry, Integer<0, 10'000>>("retry", "How many times a failed execution is retried."),
    key<&OnError::backoff, DurationSyntax>("backoff", "The pause before each retry."),
    key<&OnError::recompile, Flag>("recompile",
                                   "Whether the application recompiles the model after a failure."),
    key<&ErrorDraft::device_list, Deferred<ListOf<Name>>>(
        "devices", "Recompile for these devices and keep using them. [] means automatic selection."),
    key<&ErrorDraft::delegate_list, Deferred<DelegateList>>(
        "delegates", "Recompile with these delegates and keep using them. [] means the CPU alone."),
};

constexpr Key<StreamDraft> kStreamKeys[] = {
    key<&StreamSpec::name, Name>("name", "The name that reports and other streams use for the stream."),
    key<&StreamDraft::model_reference, Deferred<Name>>("model",
                                                       "The entry of 'models' that the stream runs."),
    key<&StreamDraft::framework_name, Deferred<Choice<Framework>>>(
        "framework", "What the application calls. By default it follows the model."),
    key<&StreamDraft::delegate_list, Deferred<DelegateList>>(
        "delegates", "The framework's delegates, in order. [] means its CPU kernels alone."),
    key<&StreamDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
    key<&StreamDraft::stated_count, Integer<0>>("count", "The number of executions."),
    key<&StreamSpec::every, VaryingDuration>(
        "every", "The time between requests. By default executions run back to back."),
    key<&StreamSpec::start, DurationSyntax>(
        "start", "When the stream compiles its model. The first request arrives when compilation ends."),
    key<&StreamSpec::mode, Choice<Mode>>("mode", "Which NNAPI call starts each execution."),
    key<&StreamSpec::max_in_flight, Integer<1, 100'000>>(
        "max_in_flight", "How many async or fenced executions may be in progress at once."),
    key<&StreamDraft::earlier_stage, Deferred<Name>>(
        "after", "An earlier stage. Each execution arrives with one of that stream's, and waits for it."),
    key<&StreamDraft::device_list, Deferred<ListOf<Name>>>(
        "devices", "An explicit device list, which turns fallback off."),
    key<&StreamSpec::preference, Choice<Preference>>("preference", "What the partitioner optimises."),
    key<&StreamSpec::priority, Choice<Priority>>(
        "priority", "The priority of the stream's steps when they wait for a slot."),
    key<&StreamSpec::deadline, DurationSyntax>("deadline", "An execution slower than this counts as late."),
    key<&StreamSpec::timeout, PositiveDuration>(
        "timeout", "NNAPI's timeout for each execution. It requires exactly one explicit device."),
    key<&StreamSpec::loop_timeout, PositiveDuration>("loop_timeout", "The timeout for each WHILE loop."),
    key<&StreamDraft::cache_token, Deferred<Either<Flag, Name>>>(
        "cache", "A token for compilation caching. The value true uses the model's name."),
    key<&StreamSpec::restart_every, Integer<1>>("restart_every",
                                                "The application restarts after this many executions."),
    key<&StreamSpec::memory, Choice<MemoryPlace>>("memory", "Where the stream keeps its inputs and outputs."),
    key<&StreamDraft::input_values, Deferred<Anything>>(
        "inputs", "A .npy file, a folder of samples or a list of numbers for each input."),
    key<&StreamSpec::tolerance, ToleranceSection>("tolerance",
                                                  "How much an output may differ from the CPU reference."),
    key<&StreamDraft::error_handling, Section<kOnErrorKeys>>("on_error",
                                                             "What the application does after a failure."),
    key<&StreamDraft::bounds, Deferred<MappingOf<Choice<Metric>, ListOf<NumberBound>>>>(
        "expect", "Expectations about the stream's counts and latencies."),
};

std::optional<std::string> cache_token_of(const StreamDraft& draft) {
  if (!draft.cache_token) return std::nullopt;
  const std::optional<bool> flag = parse_flag(draft.cache_token->text);
  if (!flag) return Name::read(*draft.cache_token);
  return *flag ? std::optional(draft.model_name) : std::nullopt;
}

// Returns the shapes of the first sample if an inline model leaves any of them open, and otherwise none.
std::vector<Dimensions> open_input_shapes(const StreamDraft& draft, ModelCache& cache) {
  const Model& model = *draft.model->model;
  const auto is_known = [&](OperandIndex input) { return model.operands[input].type.has_known_size(); };
  if (draft.model->graph || std::ranges::all_of(model.inputs, is_known)) return {};
  const StreamInputs inputs = read_stream_inputs(draft.input_values, *draft.model, *draft.node, cache);
  std::vector<Dimensions> shapes;
  for (std::size_t at = 0; inputs.tensors && at < draft.model->inputs.size(); ++at)
    shapes.push_back((*inputs.tensors)[at].type.dimensions);
  return shapes;
}

void resolve_framework(StreamDraft& draft, const StreamContext& context) {
  const Node* error_delegates = draft.error_handling.delegate_list;
  draft.framework = choose_framework({*draft.node, draft.framework_name,
                                      draft.delegate_list != nullptr ? draft.delegate_list : error_delegates},
                                     draft, context);
  if (draft.framework == Framework::kNnapi) return;
  draft.delegates = draft.delegate_list != nullptr ? DelegateList::read(*draft.delegate_list, context)
                                                   : default_delegates(context.scenario);
  if (error_delegates != nullptr) draft.on_error.delegates = DelegateList::read(*error_delegates, context);
  ModelCache& cache = context.models.cache();
  draft.model = cache.for_framework(draft.model, open_input_shapes(draft, cache),
                                    context.scenario.values != Values::kNever);
}

void resolve_model(StreamDraft& draft, const StreamContext& context) {
  draft.model_name = context.models.resolve(draft.model_reference, *draft.node);
  draft.model = context.models.get(draft.model_name, draft.relaxed);
  if (draft.name.empty()) draft.name = draft.model_name;
  draft.cache = cache_token_of(draft);
  resolve_framework(draft, context);
  const std::vector<std::string>& custom = draft.model->custom_operators;
  if (!custom.empty() && context.scenario.values != Values::kNever) {
    draft.node->value_or_self("model").fail(
        fmt::format("the values of {} cannot be computed because of {}{}", in_quotes(draft.model_name),
                    printable(custom[0]),
                    custom.size() > 1 ? fmt::format(" (and {} more)", custom.size() - 1) : ""),
        "Add `values: never` to the scenario, or pass --set values=never, for placement and timing alone.");
  }
}

// Returns the size of the inputs that the stream has been given, plus the declared size of every input that
// has no given value.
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
  check_input_bytes(drafts);  // Checks again, because the values may have determined unknown shapes.
}

void resolve_devices(StreamDraft& draft, const StreamContext& context) {
  if (draft.device_list) draft.devices = read_nnapi_devices(*draft.device_list, context);
  if (const Node* list = draft.error_handling.device_list)
    draft.on_error.devices = read_nnapi_devices(*list, context);
  if (draft.timeout && draft.devices.size() != 1) {
    draft.node->value_or_self("timeout").fail(
        "NNAPI allows a timeout only on exactly one explicit device",
        "Add devices: [NAME], or use 'deadline' to count slow executions as late.");
  }
}

void resolve_earlier_stage(StreamDraft& draft, const NameIndex& streams) {
  if (!draft.earlier_stage) return;
  draft.after = streams.at(*draft.earlier_stage);
  if (draft.framework == Framework::kNnapi && draft.mode != Mode::kFenced)
    draft.earlier_stage->fail("only a fenced execution can wait for another",
                              "Add mode: fenced to this stream.");
  if (draft.every) {
    draft.node->value_or_self("every").fail("a stream with 'after' arrives with the one that it follows",
                                            "Remove 'every' from this stream.");
  }
}

// Sets the count of each stream. Earlier stages are resolved before the stages that wait for them, and each
// stream is visited once.
void resolve_counts(std::vector<StreamDraft>& drafts) {
  enum class State { kNew, kWaiting, kResolved };
  std::vector<State> states(drafts.size(), State::kNew);
  for (std::size_t first = 0; first < drafts.size(); ++first) {
    std::vector<std::size_t> chain;
    for (std::optional<std::size_t> at = first; at && states[*at] != State::kResolved;
         at = drafts[*at].after) {
      if (states[*at] == State::kWaiting) {
        drafts[*at].earlier_stage->fail(
            fmt::format("{} ends up waiting for itself", in_quotes(drafts[*at].name)),
            "Remove one 'after' to break the cycle.");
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
        draft.node->value_or_self("count").fail(
            fmt::format("the stream that this one follows has only {} executions", usual),
            "Lower 'count', or leave it out to follow them all.");
      }
      states[chain.back()] = State::kResolved;
    }
  }
}

void check_length(const StreamDraft& draft) {
  if (!draft.every || draft.every->mean() * static_cast<double>(draft.count) <= kLongestStream) return;
  draft.node->value_or_self("count").fail("this stream would last more than 100 years of virtual time",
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
          {metric, is_duration(metric) ? read_duration_bound(*bound) : read_count_bound(*bound, draft.count),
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
    draft.on_error = static_cast<const OnError&>(draft.error_handling);
    resolve_model(draft, context);
    resolve_devices(draft, context);
    names.add(draft.name, items[at]->value_or_self("name"));
  }
  read_inputs(drafts, context.models.cache());
  for (StreamDraft& draft : drafts) resolve_earlier_stage(draft, names);
  resolve_counts(drafts);

  std::vector<StreamSpec> streams;
  streams.reserve(drafts.size());
  for (StreamDraft& draft : drafts) {
    check_length(draft);
    read_expectations(draft);
    streams.push_back(std::move(static_cast<StreamSpec&>(draft)));
  }
  return streams;
}

ValueSchema WorkloadSection::schema() { return EntriesOf<Section<kStreamKeys>>::schema(); }

}  // namespace nnemu::reader
