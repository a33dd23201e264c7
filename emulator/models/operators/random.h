#pragma once

#include <cstdint>
#include "emulator/models/graph/operator.h"

// Operators that draw random numbers. Every run gives the numbers of TFLite's first run with the same seeds,
// so that results repeat and can be compared. Seeds of zero are seeds like any other.
namespace nnemu::source {

struct RandomSeeds {
  std::int32_t key = 0;
  std::int32_t stream = 0;
};

// Arguments: the shape.
struct RandomTensor {
  static constexpr bool kHasSideEffects = true;
  enum class Distribution : std::uint8_t { kUniform, kStandardNormal };
  Distribution distribution = Distribution::kUniform;
  RandomSeeds seeds;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: a row of logits for each batch, the number of classes to draw from each row.
struct Multinomial {
  static constexpr bool kHasSideEffects = true;
  RandomSeeds seeds;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the state, which is a uint64 key and counter. Gives the next state, and random bits in the shape
// that the file declares.
struct RandomBits {
  enum class Algorithm : std::uint8_t { kPhilox, kThreefry };
  Algorithm algorithm = Algorithm::kPhilox;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
