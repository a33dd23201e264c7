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

// Every buffer that the executor owns has this alignment. Other buffers are aligned only to their element
// size.
inline constexpr std::size_t kBufferAlignment = 64;

// Working memory that all kernels of an executor share. An allocation is valid until the kernel returns.
class Scratch {
 public:
  virtual ~Scratch() = default;

  // Returns uninitialised, aligned memory. Earlier allocations stay valid.
  template <class T>
  T* take(std::size_t count) {
    if (count > SIZE_MAX / sizeof(T)) throw std::bad_alloc();
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T)));
  }

 private:
  virtual std::byte* take_bytes(std::size_t bytes) = 0;
};

// The buffers for one run of a kernel. No output overlaps an input. A kernel must not read or write past the
// end of a buffer.
struct KernelCall {
  std::span<const OperandView> inputs;
  std::span<std::byte* const> outputs;
  Scratch& scratch;
  // It is used only if the output shapes depend on data. It holds upper bounds, which the kernel replaces
  // with the shapes that it wrote.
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

// Computes one operation for fixed shapes and parameters. It must validate data such as indices before using
// them to access memory. It is not called if all outputs are empty.
using Kernel = std::function<Status(const KernelCall&)>;

// The description from which a kernel is created. The shape rule has succeeded, so input and output shapes
// are exact and consistent. Parameters and constants have data. The kernel may keep pointers to the data of
// constants, but to nothing else here.
struct KernelSpec : OperationView {
  Precision accumulation = Precision::kFloat32;
  Rounding rounding = Rounding::kDouble;
};

// Creates a kernel: it decodes parameters, packs constant weights and selects the inner loop. It runs again
// only when the operation's shapes or parameters change.
using KernelMaker = std::function<Result<Kernel>(const KernelSpec&)>;

using KernelMakers = std::map<OperationCode, KernelMaker>;

// Returns null if the operation has no kernel.
const KernelMaker* find_kernel_maker(OperationCode code);

}  // namespace nnemu::cpu
