#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/model/model.h"

// A plan describes how a model runs on devices. It uses these terms:
//
//   step      some operations that run on one device, as a model of their own
//   stage     a step, or an IF or WHILE that the runtime interprets
//   block     the stages of one source model, in the order they run
//   boundary  a value that enters or leaves a block, or passes between its stages
namespace nnemu {

class Connection;

// A block's boundaries are numbered with its source model's inputs first, then its outputs, then the rest.
enum class BoundaryIndex : std::uint32_t {};

enum class CacheOutcome { kOff, kUnsupported, kMiss, kHit };
Names<CacheOutcome> names_of(CacheOutcome);

struct Step {
  Connection* device = nullptr;
  SharedModel model;
  // These are indices into the source model, in the order in which the operations were added to the step.
  std::vector<OperationIndex> operations;
  std::vector<BoundaryIndex> inputs;
  std::vector<BoundaryIndex> outputs;
  std::shared_ptr<PreparedModel> prepared;
  CacheOutcome cache = CacheOutcome::kOff;
  bool has_unknown_outputs = false;  // The model does not give the size of some output.
  std::uint32_t number = 0;          // The step's index among all steps of the plan.
};

struct Block;

// An IF or WHILE that the runtime interprets. IF reads its condition from inputs[0] and has the blocks {then,
// else}. WHILE has the blocks {condition, body}.
struct Interpreted {
  OperationIndex operation{};
  bool is_loop = false;
  std::vector<BoundaryIndex> inputs;  // It excludes the two model operands.
  std::vector<BoundaryIndex> outputs;
  std::vector<Block> blocks;
};

using Stage = std::variant<Step, Interpreted>;

struct Boundary {
  OperandIndex operand{};
  bool read_by_stage = false;
};

struct Block {
  SharedModel source;
  std::uint32_t number = 0;  // The main model is block 0.
  IndexedVector<BoundaryIndex, Boundary> boundaries;
  std::vector<Stage> stages;

  const Operand& operand(BoundaryIndex index) const { return source->operands[boundaries[index].operand]; }
};

struct Plan {
  Block main;
  bool single_device = false;  // The plan is one step that holds the unmodified model.
  // It is set if is_dynamic_temporary() holds for a boundary of any block.
  bool has_dynamic_temporaries = false;
  bool rereads_unknown_outputs = false;  // A stage reads an output whose size is not in the model.
  std::uint32_t block_count = 1;
  std::uint32_t step_count = 0;
};

// Visits every stage in plan order: an interpreted operation, then the stages of its two models.
void for_each_stage(const Block& block, const std::function<void(const Block&, const Stage&)>& visit);

// Returns true for a temporary of unknown size that passes from one step to another.
inline bool is_dynamic_temporary(const Operand& boundary) {
  return boundary.lifetime == Lifetime::kTemporary && !boundary.type.has_known_size();
}

}  // namespace nnemu
