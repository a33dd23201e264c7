#include "emulator/models/operators/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>
#include <vector>
#include "cpu_ref/sampling/philox.h"
#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {
namespace {

// Returns at least `count` words, from the blocks that `block_at` gives for the positions 0, 1, 2 and so on.
template <class BlockAt>
std::vector<std::uint32_t> draw_words(Emitter& emitter, std::size_t count, const BlockAt& block_at) {
  emitter.budget().allocate(count * sizeof(std::uint32_t));
  std::vector<std::uint32_t> words;
  for (std::uint64_t position = 0; words.size() < count; ++position) {
    for (const std::uint32_t word : block_at(position)) words.push_back(word);
  }
  return words;
}

// The Threefry-2x32-20 generator of Salmon, Moraes, Dror and Shaw (2011).
std::array<std::uint32_t, 2> threefry_block(std::uint64_t key, std::uint64_t counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  constexpr std::uint32_t kParity = 0x1BD11BDA;
  const auto low = static_cast<std::uint32_t>(key);
  const auto high = static_cast<std::uint32_t>(key >> 32);
  const std::uint32_t keys[] = {low, high, low ^ high ^ kParity};
  std::uint32_t x = static_cast<std::uint32_t>(counter) + low;
  std::uint32_t y = static_cast<std::uint32_t>(counter >> 32) + high;
  for (std::uint32_t round = 1; round <= 20; ++round) {
    x += y;
    y = std::rotl(y, kRotations[(round - 1) % 8]) ^ x;
    if (round % 4 != 0) continue;
    x += keys[round / 4 % 3];
    y += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return {x, y};
}

// Returns the low 23 bits as a number in [0, 1).
float unit_float(std::uint32_t word) { return static_cast<float>(word & 0x7fffff) * 0x1p-23F; }

}  // namespace

void RandomTensor::infer(Inference& node) const {
  node.set_work(WorkClass::kTranscendental);
  node.set_shape(to_shape(node.integers(0)), 0, ElementType::kFloat32);
}

void RandomTensor::lower(const Lowering& node, Emitter& emitter) const {
  const std::size_t count = element_count(node.output_shape());
  const cpu::Philox generator(seeds.key, seeds.stream);
  const std::vector<std::uint32_t> words =
      draw_words(emitter, count, [&](std::uint64_t position) { return generator.block(position); });
  std::vector<float> numbers(words.size());
  std::ranges::transform(words, numbers.begin(), unit_float);
  // The Box-Muller transform turns each pair of uniform numbers into a pair of normal ones.
  for (std::size_t at = 0; distribution == Distribution::kStandardNormal && at < count; at += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(numbers[at], 1e-7F)));
    const float angle = 2 * std::numbers::pi_v<float> * numbers[at + 1];
    numbers[at] = radius * std::sin(angle);
    numbers[at + 1] = radius * std::cos(angle);
  }
  numbers.resize(count);
  node.set({{kF32, node.output_shape()}, Constant::of(std::move(numbers))});
}

void Multinomial::infer(Inference& node) const {
  node.set_work(WorkClass::kSoftmax, 0, static_cast<double>(node.elements(0)));
  node.set_shape({node.shape_of_rank(0, 2)[0], to_size(node.integer(1))}, 0, ElementType::kInt64);
}

void Multinomial::lower(const Lowering& node, Emitter& emitter) const {
  if (element_count(node.output_shape()) == 0) return;
  const Integers key{seeds.key, seeds.stream};
  node.set(emitter.emit(OperationCode::kRandomMultinomial, {node.input(0), node.integer(1), key}, {kI32}));
}

void RandomBits::infer(Inference& node) const {
  if (node.type(0) != ElementType::kUint64 || node.elements(0) < 2 || node.elements(0) > 3)
    invalid("its state must be two or three uint64 numbers");
  node.set_work(WorkClass::kTranscendental);
  node.set_shape(node.shape(0));
  node.set_shape(node.output_tensor(1).declared_shape.value_or(Dimensions{}), 1);
}

void RandomBits::lower(const Lowering& node, Emitter& emitter) const {
  const Value given = node.input(0);
  if (!given.constant) throw NeedsRunTimeValues();
  // state[0] is the key and state[1] is the counter. Philox also needs a stream, which is state[2] if there
  // is one, and otherwise the key again.
  std::vector<std::uint64_t> state(given.elements());
  std::memcpy(state.data(), given.constant->bytes().data(), given.type.bytes());
  const OperandType type = node.output_type(1).with_dimensions(node.output_shape(1));
  if (type.element_bytes() < sizeof(std::uint32_t))
    unsupported("it cannot make {} values", element_name(type.code));

  const std::size_t count = type.elements() * type.element_bytes() / sizeof(std::uint32_t);
  std::vector<std::uint32_t> words =
      algorithm == Algorithm::kThreefry
          ? draw_words(emitter, count,
                       [&](std::uint64_t /*position*/) { return threefry_block(state[0], state[1]++); })
          : draw_words(emitter, count, [&](std::uint64_t /*position*/) {
              return cpu::Philox(state[0], state.size() == 3 ? state[2] : state[0]).block(state[1]++);
            });
  words.resize(count);
  node.set_copied({given.type, Constant::of(std::move(state))});
  node.set_copied({type, Constant::of(std::move(words))}, 1);
}

}  // namespace nnemu::source
