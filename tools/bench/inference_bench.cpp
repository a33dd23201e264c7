// Times the CPU executor on .tflite and .onnx models.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "cpu_ref/executor.h"
#include "cpu_ref/threads.h"
#include "emulator/base/mapped_file.h"
#include "emulator/models/model_file.h"
#include "emulator/models/npy.h"
#include "emulator/models/npy_header.h"
#include "runtime/core/format.h"
#include "runtime/operations/analysis.h"

namespace nnemu {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr std::string_view kUsage =
    R"(usage: inference_bench [--profile | --profile=shapes] [--unfused] [--threads=N] [--benchmark_...] MODEL...

MODEL is a .tflite or .onnx file, or a folder to search for them. Files named input_N.npy beside a model are
its inputs; without them the inputs are zeros.

  --profile         Show where the time goes, by kind of operation, in place of the benchmark.
  --profile=shapes  The same, by kind and shapes.
  --unfused         Profile each operation alone. Otherwise a fused group counts as its last operation.
  --threads=N       Let one operation use this many threads. The default is 1.
)";

fs::path input_file(const fs::path& model, std::size_t index) {
  return model.parent_path() / fmt::format("input_{}.npy", index);
}

// An ONNX model may leave the sizes of its inputs open, so they are taken from the input files.
ModelOptions options_for(const fs::path& model) {
  ModelOptions options;
  for (std::size_t index = 0; is_onnx_file(model) && fs::exists(input_file(model, index)); ++index) {
    const MappedFile file(input_file(model, index), "array", kMaxOperandBytes, {});
    std::string_view rest = file.text();
    options.input_shapes[std::to_string(index)] = npy::take_header(rest, {}).shape;
  }
  return options;
}

// A model with its buffers, which can be run repeatedly.
class Inference {
 public:
  explicit Inference(const fs::path& file)
      : loaded_(import_model(file, options_for(file))), executor_(loaded_.model) {
    for (std::size_t index = 0; index < loaded_.inputs.size(); ++index)
      inputs_.push_back(read_input(file, index));
    inputs_.insert(inputs_.end(), loaded_.states.begin(), loaded_.states.end());
    Result<std::vector<cpu::Tensor>> outputs = cpu::evaluate(loaded_.model, inputs_);
    if (!outputs.ok()) throw std::runtime_error(std::string(outputs.status().message()));
    outputs_ = *std::move(outputs);
    input_bindings_ = bind(inputs_);
    output_bindings_ = bind(outputs_);
    run();
  }

  void run(cpu::RunObserver* observer = nullptr) {
    NNEMU_ASSERT(executor_.run(input_bindings_, output_bindings_, observer).ok());
  }

 private:
  cpu::Tensor read_input(const fs::path& file, std::size_t index) const {
    const OperandType& type = loaded_.model->operands[loaded_.model->inputs[index]].type;
    const fs::path values = input_file(file, index);
    if (fs::exists(values)) return read_npy(values, type, loaded_.inputs[index]);
    return {type, std::vector<std::byte>(type.bytes())};
  }

  static std::vector<cpu::Binding> bind(std::vector<cpu::Tensor>& tensors) {
    std::vector<cpu::Binding> bindings;
    bindings.reserve(tensors.size());
    for (cpu::Tensor& tensor : tensors)
      bindings.push_back({tensor.bytes.data(), tensor.bytes.size(), &tensor.type.dimensions});
    return bindings;
  }

  LoadedModel loaded_;
  cpu::Executor executor_;
  std::vector<cpu::Tensor> inputs_;
  std::vector<cpu::Tensor> outputs_;
  std::vector<cpu::Binding> input_bindings_;
  std::vector<cpu::Binding> output_bindings_;
};

struct ProfileOptions {
  bool by_shapes = false;
  bool unfused = false;
};

// Keeps each operation's shortest time over several runs, because that is the least affected by other
// programs.
class Profile final : public cpu::RunObserver {
 public:
  explicit Profile(const ProfileOptions& options) : options_(options) {}

  void measure(Inference& inference) {
    next_ = 0;
    previous_ = Clock::now();
    inference.run(this);
  }

  void print(const std::string& name) const {
    std::map<std::string, Entry> groups;
    Microseconds total{};
    for (const Entry& operation : operations_) {
      Entry& group = groups.try_emplace(operation.label, Entry{operation.label}).first->second;
      group.count += 1;
      group.work += operation.work;
      group.time += operation.time;
      total += operation.time;
    }
    std::vector<Entry> rows;
    rows.reserve(groups.size());
    for (const auto& [label, group] : groups) rows.push_back(group);
    std::ranges::stable_sort(rows, std::greater(), &Entry::time);
    fmt::print("{}: {:.1f} us\n", name, total.count());
    for (const Entry& row : rows) {
      fmt::print("{:10.1f} us {:3.0f}% {:6.1f} GOP/s {:4} x {}\n", row.time.count(), 100 * row.time / total,
                 row.work / row.time.count() / 1e3, row.count, row.label);
    }
  }

 private:
  struct Entry {
    std::string label;
    int count = 0;
    double work = 0;
    Microseconds time{};
  };

  Status operation_ran(const Model& /*model*/, OperationIndex /*index*/, const OperationView& operation,
                       std::span<std::byte* const> /*outputs*/) override {
    const Microseconds time = Clock::now() - previous_;
    if (next_ == operations_.size())
      operations_.push_back({label_of(operation), 1, ops::load_of(operation).work, time});
    operations_[next_].time = std::min(operations_[next_].time, time);
    ++next_;
    previous_ = Clock::now();
    return {};
  }

  bool reads_values() const override { return options_.unfused; }

  std::string label_of(const OperationView& operation) const {
    std::string label(name_of(operation.code));
    if (!options_.by_shapes) return label;
    for (const OperandView& input : operation.inputs.first(std::min<std::size_t>(operation.inputs.size(), 2)))
      label += " " + to_string(input.dimensions());
    return label + " -> " + to_string(operation.outputs[0]);
  }

  ProfileOptions options_;
  // It has one entry for each operation, in execution order.
  std::vector<Entry> operations_;
  std::size_t next_ = 0;
  Clock::time_point previous_;
};

std::string name_of_model(const fs::path& file) {
  return (file.stem() == "model" ? fs::absolute(file).parent_path().filename() : file.stem()).string();
}

void find_models(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) return files.push_back(path);
  const auto found = std::ssize(files);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".tflite" || is_onnx_file(entry.path())) files.push_back(entry.path());
  }
  std::sort(files.begin() + found, files.end());
}

void print_profile(const fs::path& file, const ProfileOptions& options) {
  try {
    Inference inference(file);
    Profile profile(options);
    const auto deadline = Clock::now() + std::chrono::milliseconds(100);
    for (int runs = 0; runs < 8 || Clock::now() < deadline; ++runs) profile.measure(inference);
    profile.print(name_of_model(file));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name_of_model(file), error.what());
  }
}

// The benchmark library calls time_inference() several times for each model, and loading one takes far longer
// than running it.
Inference& inference_for(const fs::path& file) {
  static fs::path loaded_file;
  static std::unique_ptr<Inference> loaded;
  if (file != loaded_file) {
    loaded = std::make_unique<Inference>(file);
    loaded_file = file;
  }
  return *loaded;
}

// The library reports the mean. The median and the minimum are less affected by other programs.
void time_inference(benchmark::State& state, const fs::path& file) {
  try {
    Inference& inference = inference_for(file);
    std::vector<double> milliseconds;
    milliseconds.reserve(state.max_iterations);
    for (Clock::time_point start = Clock::now(); state.KeepRunning();) {
      inference.run();
      const Clock::time_point end = Clock::now();
      milliseconds.push_back(std::chrono::duration<double, std::milli>(end - start).count());
      start = end;
    }
    std::ranges::sort(milliseconds);
    state.counters["median_ms"] = milliseconds[milliseconds.size() / 2];
    state.counters["min_ms"] = milliseconds.front();
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
  }
}

}  // namespace
}  // namespace nnemu

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, [] { fmt::print("{}", nnemu::kUsage); });
  std::string_view profile;
  std::vector<std::filesystem::path> files;
  bool unfused = false;
  int threads = 1;
  bool understood = true;
  for (const std::string_view argument : std::span(argv, argc).subspan(1)) {
    if (argument == "--profile" || argument == "--profile=shapes") {
      profile = argument;
    } else if (argument == "--unfused") {
      unfused = true;
    } else if (constexpr std::string_view kThreads = "--threads="; argument.starts_with(kThreads)) {
      threads = std::atoi(argument.data() + kThreads.size());
    } else {
      understood = understood && !argument.starts_with("-");
      nnemu::find_models(argument, files);
    }
  }
  if (!understood || threads < 1 || files.empty()) {
    fmt::print(stderr, "{}", nnemu::kUsage);
    return 2;
  }
  nnemu::cpu::set_thread_limit(threads);
  for (const std::filesystem::path& file : files) {
    if (profile.empty()) {
      benchmark::RegisterBenchmark(nnemu::name_of_model(file).c_str(), nnemu::time_inference, file)
          ->Unit(benchmark::kMillisecond);
    } else {
      nnemu::print_profile(file, {.by_shapes = profile.ends_with("shapes"), .unfused = unfused});
    }
  }
  if (profile.empty()) benchmark::RunSpecifiedBenchmarks();
}
