#pragma once

#include <array>

#include "emulator/models/graph/operator.h"

// ONNX's operators for audio. The last axis of a signal has size 1 for real numbers and 2 for complex ones.
namespace nnemu::source::onnx {

// DFT. Arguments: the signal, an optional length, the axis.
struct FourierTransform {
  bool inverse = false;
  // If true, the spectrum has only its first length / 2 + 1 frequencies, and the inverse gives a real signal.
  bool one_sided = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// STFT. Arguments: the signals, the step between frames, an optional window, an optional length of a frame.
struct ShortTimeFourierTransform {
  bool one_sided = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// A Hann, Hamming or Blackman window. Arguments: its size.
struct CosineWindow {
  std::array<double, 3> coefficients{};  // The weights of cos(0), cos(x) and cos(2x).
  // If true, the cosine's period is the size. If false, it is the size minus 1, so the window is symmetric.
  bool periodic = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the number of bands, the length of the transform, the sample rate, the lowest and the highest
// frequency.
struct MelWeightMatrix {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
