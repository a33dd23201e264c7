#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/execution/value.h"
#include "runtime/memory/byte_buffer.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// Returns true if the value is in memory that a driver owns, which the runtime cannot access directly.
bool is_driver_owned(const Value& value);

// A value whose buffer the runtime allocates.
struct Temporary : Value {
  // Sets the length to `bytes`. The contents are kept unless the storage has to grow.
  void resize(std::size_t bytes);

  ByteBuffer storage;
  std::uint32_t preferred_padding = 1;  // The largest padding that a device which uses it prefers.
};

// The values at the boundaries of one block.
struct Frame {
  // It points to every boundary's value. The block's caller owns the values of its inputs and outputs.
  IndexedVector<BoundaryIndex, Value*> values;
  std::vector<Temporary> temporaries;  // It holds the boundaries that are not inputs or outputs, in order.
  // It holds the outputs of a WHILE's condition or body. The body alternates between the two lists, so that
  // an iteration can read the results of the previous one.
  std::array<std::vector<Temporary>, 2> results;
  ByteBuffer storage;  // It backs the temporaries of known size. As on Android, they never share space.

  Temporary& temporary(BoundaryIndex index) {
    return temporaries[position(index) - (values.size() - temporaries.size())];
  }
};

// The request that a driver reads while a step is in flight.
struct StepCall {
  FencedRequest request;
  std::vector<Argument> arguments;
  // It is set if the next computation of the same execution can reuse `arguments`.
  bool arguments_valid = false;
};

// All the memory that the computations of one plan need. It serves one execution at a time.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  std::vector<Value>& arguments(Direction direction) {
    return direction == Direction::kInput ? inputs : outputs;
  }
  Frame& frame(const Block& block) { return frames_[block.number]; }
  StepCall& call(const Step& step) { return calls_[step.number]; }

  // Allocates the buffers on first use, and resets the shapes that the previous computation found. Throws
  // std::bad_alloc.
  void begin_computation();
  // Points the request of `call` at the buffers of the step's inputs and outputs in `frame`.
  void bind_arguments(const Step& step, Frame& frame, bool track_hashes, StepCall& call) const;
  // Makes every step bind its arguments again.
  void unbind_arguments();
  // Restores the output shapes that the application set.
  void reset_outputs();
  // Clears the inputs and outputs, so that another execution can use the workspace.
  void clear_arguments();

  std::vector<Value> inputs;
  std::vector<Value> outputs;
  // The shape of each output as the application set it, before any computation completed it.
  std::vector<Dimensions> outputs_as_set;

 private:
  void allocate(const Block& block);
  void reset_dynamic_temporaries(const Block& block);

  const Plan& plan_;
  std::vector<Frame> frames_;
  std::vector<StepCall> calls_;
};

}  // namespace nnemu
