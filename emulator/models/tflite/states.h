#pragma once

#include <map>
#include <optional>
#include <string>

#include "cpu_ref/tensor.h"
#include "emulator/models/tflite/emitter.h"

namespace nnemu::tflite {

// What lasts from one run to the next: the states of recurrent layers, and resource variables. NNAPI has no
// such thing, so each that is read becomes an extra input and an extra output, which the caller feeds back.
class States {
 public:
  explicit States(Emitter& graph) : graph_(graph) {}

  // The same key always gives the same state. `name` is for messages.
  std::int32_t number_of(const std::string& key, const std::string& name);

  // The latest value written, or else the state's input. With no first value it starts as `type`'s real zero.
  Value read(std::int32_t number, const OperandType& type);
  void write(std::int32_t number, const Value& value);
  // Takes what has been written so far as the values before the first run.
  void keep_as_first_values();

  // In the order of the inputs.
  std::vector<cpu::Tensor> first_values() const;
  Values last_values();

 private:
  struct State {
    std::string name;
    std::optional<Value> first;
    std::optional<Value> input;
    std::optional<Value> latest;
  };

  State& state_at(std::int32_t number);

  Emitter& graph_;
  std::map<std::string, std::int32_t> numbers_;
  std::vector<State> states_;
  std::vector<std::int32_t> fed_back_;
};

}  // namespace nnemu::tflite
