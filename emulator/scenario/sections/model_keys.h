#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/scenario/sections/framework.h"
#include "emulator/scenario/sections/stream.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"

// The keys that say which model runs and how. A stream and a stage of a pipeline both have them.
namespace nnemu::reader {

struct ErrorDraft : OnError {
  const Node* device_list = nullptr;
  const Node* delegate_list = nullptr;
};

// A stream or stage while it is read. The nodes are resolved once the things that they name are known.
struct StreamDraft : StreamSpec {
  const Node* node = nullptr;
  const Node* model_reference = nullptr;
  const Node* device_list = nullptr;
  const Node* framework_name = nullptr;
  const Node* delegate_list = nullptr;
  const Node* input_values = nullptr;
  const Node* cache_token = nullptr;
  const Node* after_names = nullptr;
  const Node* bounds = nullptr;
  std::string signature;
  bool relaxed = false;
  std::optional<std::uint32_t> stated_in_flight;
  ErrorDraft error_handling;
};

inline constexpr Key<Tolerance> kToleranceKeys[] = {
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

inline constexpr Key<ErrorDraft> kOnErrorKeys[] = {
    key<&OnError::retry, Integer<0, 10'000>>("retry", "How many times a failed execution is retried."),
    key<&OnError::backoff, DurationSyntax>("backoff", "The pause before each retry."),
    key<&OnError::recompile, Flag>("recompile",
                                   "Whether the application recompiles the model after a failure."),
    key<&ErrorDraft::device_list, Deferred<ListOf<Name>>>(
        "devices", "Recompile for these devices and keep using them. [] means automatic selection."),
    key<&ErrorDraft::delegate_list, Deferred<DelegateList>>(
        "delegates", "Recompile with these delegates and keep using them. [] means the CPU alone."),
};

// `Draft` is StreamDraft or a struct derived from it.
template <class Draft>
inline constexpr Key<Draft> kModelKeys[] = {
    key<&StreamDraft::model_reference, Deferred<Name>>("model", "The entry of 'models' that runs."),
    key<&StreamDraft::signature, Name>(
        "signature", "The signature to run, in place of the one that the model's entry names."),
    key<&StreamDraft::framework_name, Deferred<Choice<Framework>>>(
        "framework", "What the application calls. By default it follows the model."),
    key<&StreamDraft::delegate_list, Deferred<DelegateList>>(
        "delegates", "The framework's delegates, in order. [] means its CPU kernels alone."),
    key<&StreamDraft::relaxed, Flag>("relaxed", "Whether float32 may be computed as float16."),
    key<&StreamSpec::mode, Choice<Mode>>("mode", "Which NNAPI call starts each execution."),
    key<&StreamDraft::device_list, Deferred<ListOf<Name>>>(
        "devices", "An explicit device list, which turns fallback off."),
    key<&StreamSpec::preference, Choice<Preference>>("preference", "What the partitioner optimises."),
    key<&StreamSpec::priority, Choice<Priority>>(
        "priority", "The priority of the stream's steps when they wait for a slot."),
    key<&StreamSpec::timeout, PositiveDuration>(
        "timeout", "NNAPI's timeout for each execution. It requires exactly one explicit device."),
    key<&StreamSpec::loop_timeout, PositiveDuration>("loop_timeout", "The timeout for each WHILE loop."),
    key<&StreamDraft::cache_token, Deferred<Either<Flag, Name>>>(
        "cache", "A token for compilation caching. The value true uses the model's name."),
    key<&StreamSpec::memory, Choice<MemoryPlace>>("memory", "Where the stream keeps its inputs and outputs."),
    key<&StreamDraft::input_values, Deferred<Anything>>(
        "inputs", "A .npy file, a folder of samples or a list of numbers for each input."),
    key<&StreamSpec::tolerance, ToleranceSection>("tolerance",
                                                  "How much an output may differ from the CPU reference."),
    key<&StreamDraft::error_handling, Section<kOnErrorKeys>>("on_error",
                                                             "What the application does after a failure."),
};

// Loads the draft's model, and resolves its framework, delegates and devices.
void resolve_model_keys(StreamDraft& draft, const StreamContext& context);

// Loads the inputs of all the drafts, each of which must have its model.
void read_inputs(std::span<StreamDraft* const> drafts, ModelCache& cache);

}  // namespace nnemu::reader
