#include "runtime/operations/internal/linear_algebra.h"
#include <algorithm>
#include <cmath>
#include <complex>
#include <memory>
#include <optional>
#include <unsupported/Eigen/FFT>
#include <utility>
#include <vector>
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/zero_points.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {
namespace {

// An input of a matrix product, with either one matrix for all batches or one for each. An input that is
// broadcast along only some of its axes is written out in full before each run.
class MatrixInput {
 public:
  MatrixInput(const KernelSpec& spec, std::size_t index, const Dimensions& batches)
      : index_(index), type_(*spec.inputs[index].type) {
    const std::size_t matrices = op::elements_between(type_.dimensions, 0, type_.rank() - 2);
    is_shared_ = matrices == 1;
    if (is_shared_ || matrices == op::elements_from(batches, 0)) return;
    Dimensions full = batches;
    full.insert(full.end(), type_.dimensions.end() - 2, type_.dimensions.end());
    expansion_ = broadcasting_copy(type_.dimensions, full, type_.element_bytes());
    type_.dimensions = full;
  }

  bool is_shared() const { return is_shared_; }
  bool is_expanded() const { return expansion_.has_value(); }

  const std::byte* data(const KernelCall& call) const {
    if (!expansion_) return call.inputs[index_].data;
    auto* expanded = call.scratch.take<std::byte>(type_.bytes());
    (*expansion_)(call.inputs[index_].data, expanded);
    return expanded;
  }

 private:
  std::size_t index_;
  OperandType type_;
  bool is_shared_ = false;
  std::optional<StridedCopy> expansion_;
};

GemmGeometry describe_product(const op::MatMulParameters& parameters, bool shares_a, bool shares_b) {
  std::size_t batches = op::elements_from(parameters.batches, 0);
  std::size_t rows = parameters.rows;
  const std::size_t depth = parameters.depth;
  const std::size_t columns = parameters.columns;
  if (shares_b && !parameters.transpose_a)
    rows *= std::exchange(batches, 1);  // The batch is one tall matrix.
  GemmGeometry product = GemmGeometry::of_matrices(rows, depth, columns);
  if (parameters.transpose_a) {
    product.vertical.input_step = 1;
    product.depth.input_step = parameters.rows;
  }
  if (!parameters.transpose_b) {
    product.columns.weight_step = 1;
    product.depth.weight_step = parameters.columns;
  }
  product.matrices = {.count = shares_b ? 1 : batches, .step = depth * columns};
  product.planes.outer = {
      batches,
      {.input = shares_a ? 0 : rows * depth, .output = rows * columns, .matrix = shares_b ? 0U : 1U}};
  return product;
}

// Multiplies with simple loops, for the 64-bit types that have no GEMM.
template <class T>
void multiply_without_gemm(const GemmGeometry& product, const Gemm::Buffers& buffers) {
  const auto* bias = static_cast<const T*>(buffers.bias);
  T* output = static_cast<T*>(buffers.output);
  for (std::size_t batch = 0; batch < product.planes.outer.count; ++batch) {
    const Plane plane = product.planes.at(batch, 0);
    for (std::int64_t row = 0; row < product.vertical.outputs; ++row) {
      const T* a = static_cast<const T*>(buffers.input) + plane.input + row * product.vertical.input_step;
      for (std::size_t column = 0; column < product.columns.size; ++column) {
        const T* b = static_cast<const T*>(buffers.weights) + plane.matrix * product.matrices.step +
                     column * product.columns.weight_step;
        T sum = bias ? bias[column] : 0;
        for (std::size_t i = 0; i < product.depth.size; ++i)
          sum += a[i * product.depth.input_step] * b[i * product.depth.weight_step];
        *output++ = sum;
      }
    }
  }
}

// With nothing to sum, each row of the result is the bias.
Kernel bias_only_kernel(const KernelSpec& spec, std::size_t bias) {
  const OperandType& output = spec.outputs[0];
  const Dimensions source{op::Arguments(spec).has(bias) ? output.dimensions.back() : 1};
  return [=, copy = broadcasting_copy(source, output.dimensions, output.element_bytes()),
          zero = Element::of(output, 0)](const KernelCall& call) {
    const std::byte* values = optional_input(call, bias);
    copy(values ? values : zero.bytes.data(), call.outputs[0]);
    return Status();
  };
}

Result<Kernel> make_product(const KernelSpec& spec) {
  constexpr std::size_t kBias = 4;
  NNEMU_TRY_VALUE(parameters, op::MatMulParameters::decode(spec));
  if (parameters.depth == 0) return bias_only_kernel(spec, kBias);
  const MatrixInput a(spec, 0, parameters.batches);
  const MatrixInput b(spec, 1, parameters.batches);
  const GemmGeometry product = describe_product(parameters, a.is_shared(), b.is_shared());
  const auto buffers = [a, b](const KernelCall& call) {
    return Gemm::Buffers{a.data(call), b.data(call), optional_input(call, kBias), call.outputs[0]};
  };
  if (spec.outputs[0].element_bytes() == sizeof(double)) {
    return [=, multiply = is_float(spec.outputs[0].code)
                              ? multiply_without_gemm<double>
                              : multiply_without_gemm<std::uint64_t>](const KernelCall& call) {
      multiply(product, buffers(call));
      return Status();
    };
  }
  // An expanded input is presented as not constant, because its constant bytes hold fewer matrices than the
  // GEMM reads.
  const OperandView weights = b.is_expanded() ? OperandView{spec.inputs[1].type} : spec.inputs[1];
  const Gemm gemm({product}, {*spec.inputs[0].type, weights, spec.outputs[0], ops::Activation::kNone,
                              spec.accumulation, spec.rounding});
  return [gemm, buffers](const KernelCall& call) {
    gemm.run(buffers(call), call.scratch);
    return Status();
  };
}

// Input 3 says whether b is transposed, and input 4 is the bias.
bool suits_8_bit_gemm(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  const auto is_activation = [](OperandCode code) { return code == ops::kQU || code == ops::kQS; };
  const OperandType& b = *spec.inputs[1].type;
  const bool has_column_scales =
      b.channels && b.channels->dimension == b.rank() - (arguments.flag(3) ? 2 : 1);
  return is_activation(spec.inputs[0].code()) && is_activation(spec.outputs[0].code) &&
         (is_quantized_byte(b) || has_column_scales) && !arguments.has(4);
}

Result<Kernel> make_mat_mul(const KernelSpec& spec) {
  if (spec.outputs[0].code == ops::kI32 || suits_8_bit_gemm(spec)) return make_product(spec);
  return via_wide_numbers(make_product)(spec);
}

Result<Kernel> make_integer_mat_mul(const KernelSpec& spec) {
  // Input 2 holds the zero points of a, which may have one for each row. Input 3 holds those of b, which may
  // have one for each column.
  return apply_zero_points(spec, {2, spec.inputs[0].dimensions().back()}, {3, 1}, true, make_product);
}

// Uses Gaussian elimination with partial pivoting, and overwrites the matrix.
double determinant_of(double* matrix, std::size_t size) {
  double determinant = 1;
  for (std::size_t column = 0; column < size && determinant != 0; ++column) {
    double* const top = matrix + column * size;
    double* pivot = top;
    for (double* row = top; row != matrix + size * size; row += size) {
      if (std::abs(row[column]) > std::abs(pivot[column])) pivot = row;
    }
    if (pivot != top) {
      std::swap_ranges(top, top + size, pivot);
      determinant = -determinant;
    }
    determinant *= top[column];
    for (double* row = top + size; row != matrix + size * size; row += size) {
      const double factor = row[column] / top[column];
      for (std::size_t i = column; i < size; ++i) row[i] -= factor * top[i];
    }
  }
  return determinant;
}

Result<Kernel> make_determinant(const KernelSpec& spec) {
  return [size = std::size_t{spec.inputs[0].dimensions().back()},
          count = spec.outputs[0].elements()](const KernelCall& call) {
    auto* const matrix = call.scratch.take<double>(size * size);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(call.input<double>(0) + i * size * size, size * size, matrix);
      call.output<double>()[i] = determinant_of(matrix, size);
    }
    return Status();
  };
}

class FourierKernel {
 public:
  FourierKernel(const KernelSpec& spec, const op::FourierParameters& parameters)
      : parameters_(parameters),
        input_(spec.inputs[0].dimensions(), parameters.axis),
        output_(spec.outputs[0].dimensions, parameters.axis) {}

  Status operator()(const KernelCall& call) const {
    auto* const signal = call.scratch.take<Complex>(parameters_.length);
    auto* const result = call.scratch.take<Complex>(parameters_.length);
    auto* const reals = call.scratch.take<double>(parameters_.length);
    for (std::size_t line = 0; line < output_.shape.outer * output_.shape.inner; ++line) {
      read(call.input<double>(0), line, signal);
      if (parameters_.length == 1) {
        *result = *signal;  // Eigen's transform does not take a single point.
      } else if (parameters_.inverse) {
        fft_->inv(result, signal, parameters_.length);
      } else if (input_.parts == 1) {
        // The transform of a real signal takes half the work.
        std::transform(signal, signal + parameters_.length, reals, [](Complex x) { return x.real(); });
        fft_->fwd(result, reals, parameters_.length);
      } else {
        fft_->fwd(result, signal, parameters_.length);
      }
      for (std::size_t i = 0; i < output_.shape.length; ++i) {
        double* number = call.output<double>() + output_.offset(line, i);
        number[0] = result[i].real();
        if (output_.parts == 2) number[1] = result[i].imag();
      }
    }
    return {};
  }

 private:
  using Complex = std::complex<double>;

  // The layout of the input or the output. `parts` is 1 for real numbers and 2 for complex ones.
  struct Signals {
    AxisShape shape;  // It counts whole numbers, and not their real and imaginary parts.
    std::size_t parts;

    Signals(const Dimensions& dimensions, std::size_t axis)
        : shape(AxisShape::of({dimensions.begin(), dimensions.end() - 1}, axis)), parts(dimensions.back()) {}
    std::size_t offset(std::size_t line, std::size_t position) const {
      return (shape.line_start(line) + position * shape.inner) * parts;
    }
  };

  void read(const double* data, std::size_t line, Complex* signal) const {
    const std::size_t length = parameters_.length;
    const std::size_t given = parameters_.inverse && parameters_.one_sided ? length / 2 + 1 : length;
    std::fill_n(signal, given, 0);
    for (std::size_t i = 0; i < std::min(given, input_.shape.length); ++i) {
      const double* number = data + input_.offset(line, i);
      signal[i] = {number[0], input_.parts == 2 ? number[1] : 0};
    }
    // The spectrum of a real signal is its own conjugate mirror image.
    for (std::size_t i = given; i < length; ++i) signal[i] = std::conj(signal[length - i]);
  }

  op::FourierParameters parameters_;
  Signals input_;
  Signals output_;
  std::shared_ptr<Eigen::FFT<double>> fft_ =
      std::make_shared<Eigen::FFT<double>>();  // It caches twiddle factors.
};

Result<Kernel> make_fourier_transform(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, op::FourierParameters::decode(spec));
  return FourierKernel(spec, parameters);
}

// The determinant and the Fourier transform subtract nearly equal numbers, which would lose too much in
// float32.
KernelMaker via_doubles(KernelMaker maker) {
  return via_conversions(std::move(maker), [](const OperandType& type, Side side, std::size_t position) {
    return position == 0 ? conversion_to(OperandCode::kTensorFloat64, type, side) : std::nullopt;
  });
}

}  // namespace

void add_linear_algebra(KernelMakers& all) {
  all[op::kMatMul] = make_mat_mul;
  all[op::kIntegerMatMul] = make_integer_mat_mul;
  all[op::kDeterminant] = via_doubles(make_determinant);
  all[op::kFourierTransform] = via_doubles(make_fourier_transform);
}

}  // namespace nnemu::cpu::internal
