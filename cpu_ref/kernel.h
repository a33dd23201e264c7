#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <new>
#include <span>

#include "cpu_ref/math/numerics.h"
#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// Every buffer that the executor owns starts on this boundary. Others are aligned only to their element.
inline constexpr std::size_t kBufferAlignment = 64;

// Working memory that all kernels of an executor share. What a kernel takes is its own until it returns.
class Scratch {
 public:
  virtual ~Scratch() = default;

  // Uninitialised and aligned. Earlier pieces stay valid.
  template <class T>
  T* take(std::size_t count) {
    if (count > SIZE_MAX / sizeof(T)) throw std::bad_alloc();
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T)));
  }

 private:
  virtual std::byte* take_bytes(std::size_t bytes) = 0;
};

// The buffers of one run. No output overlaps an input, and nothing past the end of a buffer may be touched.
struct KernelCall {
  std::span<const OperandView> inputs;
  std::span<std::byte* const> outputs;
  Scratch& scratch;
  // Only where shapes depend on data: the upper bounds, which the kernel lowers to what it wrote.
  std::span<Dimensions> output_dimensions;

  template <class T>
  const T* input(std::size_t index) const {
    return inputs[index].as<T>();
  }
  template <class T>
  T* output(std::size_t index = 0) const {
    return reinterpret_cast<T*>(outputs[index]);
  }
};

// One operation, made ready for given shapes and parameters. It checks what only the data can show, such as
// indices, before it touches memory. It is not called when all outputs are empty.
using Kernel = std::function<Status(const KernelCall&)>;

// What a kernel is made from. The shape rule has passed, so shapes on both sides are exact and consistent.
// Parameters and constants have data. Nothing here but the data of constants outlives the making.
struct KernelSpec : OperationView {
  Precision accumulation = Precision::kFloat32;
  Rounding rounding = Rounding::kDouble;
};

// Decodes parameters, packs constant weights and picks the loop. It runs once for an operation whose shapes
// and parameters are fixed, and otherwise again whenever they change.
using KernelMaker = std::function<Result<Kernel>(const KernelSpec&)>;

using KernelMakers = std::map<OperationCode, KernelMaker>;

// Null if the operation has no kernel.
const KernelMaker* find_kernel_maker(OperationCode code);

}  // namespace nnemu::cpu
