#pragma once

#include "cpu_ref/kernel.h"

// The recurrent kernels. The floating-point ones take only float32.
namespace nnemu::cpu::recurrent {

Result<Kernel> make_float_layers(const KernelSpec& spec);  // Handles every form of RNN and LSTM.
Result<Kernel> make_svdf(const KernelSpec& spec);
Result<Kernel> make_quantized_lstm(const KernelSpec& spec);
Result<Kernel> make_lstm16(const KernelSpec& spec);

}  // namespace nnemu::cpu::recurrent
