#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "emulator/analysis/calibrate/table/measurements.h"
#include "emulator/base/file_descriptor.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/model_file.h"
#include "emulator/models/nnapi/codec.h"
#include "emulator/models/npy.h"
#include "runtime/core/assert.h"
#include "runtime/core/format.h"
#include "tests/fuzz/targets/small_run.h"
#include "tests/fuzz/targets/targets.h"

namespace nnemu::fuzz {
namespace {

// A file would be mapped, where AddressSanitizer sees no read past its end. A pipe is copied to the heap.
class PipedBytes {
 public:
  explicit PipedBytes(std::string_view bytes) {
    constexpr int kLargestPipe = 1 << 20;
    int ends[2] = {};
    NNEMU_ASSERT(pipe2(ends, O_NONBLOCK) == 0);
    reading_ = FileDescriptor(ends[0]);
    const FileDescriptor writing(ends[1]);
    fcntl(ends[1], F_SETPIPE_SZ, kLargestPipe);
    NNEMU_ASSERT(write(ends[1], bytes.data(), bytes.size()) >= 0);
  }

  std::filesystem::path path() const { return fmt::format("/dev/fd/{}", reading_.number()); }

 private:
  FileDescriptor reading_;
};

bool reads_and_writes_back(std::string_view file, const OperandType& wanted, const LoadedModel::Port& port) {
  cpu::Tensor tensor;
  try {
    tensor = read_npy(PipedBytes(file).path(), wanted, port);
  } catch (const InputError&) {
    return false;
  }
  NNEMU_ASSERT(tensor.type.code == wanted.code && tensor.bytes.size() == tensor.type.bytes());
  const cpu::Tensor again = read_npy(PipedBytes(encode_npy(tensor, port)).path(), wanted, port);
  NNEMU_ASSERT(again.type.dimensions == tensor.type.dimensions && again.bytes == tensor.bytes);
  return true;
}

Result<SharedModel> decode(std::span<const std::byte> payload) {
  ExtensionRegistry extensions;
  return decode_model(std::make_shared<const std::vector<std::byte>>(payload.begin(), payload.end()),
                      extensions);
}

// Lowers a model for every target, whole and in two halves.
bool reads_and_lowers(std::string_view file, decltype(&read_model) read) {
  using enum source::Target;
  try {
    const source::SharedGraph graph = read(PipedBytes(file).path(), {});
    source::lower_graph(graph, kTimingOnly);
    for (const source::Target target : {kInternal, kNnapi})
      run_if_small(source::lower_graph(graph, target).model);
    std::vector<source::NodeIndex> halves[2];
    for (const source::NodeIndex node : graph->main().nodes.indices()) {
      halves[2 * position(node) / graph->main().nodes.size()].push_back(node);
    }
    for (const std::vector<source::NodeIndex>& half : halves) {
      if (const SharedModel model = source::lower_nodes(graph, half, kInternal).model) run_if_small(model);
    }
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;  // A file may unpack to more than a fuzzer allows itself.
  }
}

}  // namespace

bool try_tflite(std::string_view file) { return reads_and_lowers(file, read_tflite); }

bool try_onnx(std::string_view file) { return reads_and_lowers(file, read_onnx); }

bool try_npy(std::string_view file) {
  using enum OperandCode;
  static const std::pair<OperandType, LoadedModel::Port> kInputs[] = {
      {{kTensorFloat32}, {}},
      {{kTensorFloat32, {2, 0}}, {}},
      {{kTensorFloat32, {1}}, {.is_scalar = true}},
      {{kTensorFloat32, {2, 1, 2, 3}}, {.unmerged_shape = {1, 2, 1, 2, 3}}},
      {{kTensorFloat16}, {}},
      {{kTensorInt32}, {.is_int64 = true}},
      {{kTensorBool8}, {}},
      {{kTensorQuant8Asymm, {}, 1}, {}},
      {{kTensorQuant16Symm, {}, 1}, {}},
      {{kInt32}, {}}};
  return std::ranges::count_if(kInputs, [&](const auto& input) {
           return reads_and_writes_back(file, input.first, input.second);
         }) > 0;
}

bool try_csv(std::string_view text) {
  try {
    for (const calibrate::Measurement& row : calibrate::read_table(PipedBytes(text).path()))
      NNEMU_ASSERT(!row.latency || (*row.latency > 0 && *row.latency < 1e18));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool try_cache(std::string_view payload) {
  const Result<SharedModel> model = decode(std::as_bytes(std::span(payload)));
  if (!model.ok()) return false;
  const std::vector<std::byte> encoded = encode_model(**model);
  const Result<SharedModel> again = decode(encoded);
  NNEMU_ASSERT(again.ok() && (*again)->operations.size() == (*model)->operations.size());
  run_if_small(*model);
  return true;
}

}  // namespace nnemu::fuzz
