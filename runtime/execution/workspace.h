#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/execution/value.h"
#include "runtime/memory/byte_buffer.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// A value that the runtime provides room for.
struct Temporary : Value {
  // Makes `bytes` its length, keeping the contents if they still fit.
  void resize(std::size_t bytes);

  ByteBuffer storage;
  std::uint32_t preferred_padding = 1;  // The largest of the devices that touch it.
};

// Where one block's boundaries live.
struct Frame {
  // Those of the block's inputs and outputs belong to its caller.
  IndexedVector<BoundaryIndex, Value*> values;
  std::vector<Temporary> temporaries;  // The other boundaries, in order.
  // For a loop's condition, its result. For its body, the results of this round and of the last.
  std::array<std::vector<Temporary>, 2> results;
  ByteBuffer storage;  // For temporaries of known size. As on Android, none shares space with another.

  Temporary& temporary(BoundaryIndex index) {
    return temporaries[position(index) - (values.size() - temporaries.size())];
  }
};

// What a driver reads while a step is in flight.
struct StepCall {
  FencedRequest request;
  std::vector<Argument> arguments;
  bool arguments_hold = false;  // For the next computation of the same execution.
};

// All the memory that computations of one plan need. It serves one execution at a time.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  std::vector<Value>& arguments(Direction direction) {
    return direction == Direction::kInput ? inputs : outputs;
  }
  Frame& frame(const Block& block) { return frames_[block.number]; }
  StepCall& call(const Step& step) { return calls_[step.number]; }

  // Allocates at the first computation, and forgets what the last one learned. Throws std::bad_alloc.
  void begin_computation();
  // Puts the outputs' shapes back as the application set them.
  void reset_outputs();
  // Before the workspace passes to another execution.
  void forget_execution();

  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::vector<Dimensions> outputs_as_set;

 private:
  void allocate(const Block& block);
  void reset_dynamic_temporaries(const Block& block);

  const Plan& plan_;
  std::vector<Frame> frames_;
  std::vector<StepCall> calls_;
};

}  // namespace nnemu
