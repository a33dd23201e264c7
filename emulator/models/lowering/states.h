#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/models/lowering/emitter.h"
#include "emulator/models/lowering/lower.h"

namespace nnemu::source {

// Tracks what lasts from one run to the next: the states of recurrent layers, and resource variables. A Model
// has no state, so each one that is read becomes an extra input and an extra output, which the caller feeds
// back.
class States {
 public:
  explicit States(Emitter& emitter) : emitter_(emitter) {}

  // The same key always gives the same number. `name` is for messages.
  std::int32_t number_of(const std::string& key, const std::string& name);

  // Returns the latest value written, or else the state's input. A state with no first value starts as zero.
  Value read(std::int32_t number, const OperandType& type);
  void write(std::int32_t number, const Value& value);
  // Takes what has been written so far as the values before the first run.
  void keep_as_first_values();
  // Also feeds back the states that this model writes without reading, because another model may read them.
  void keep_those_only_written();

  bool empty() const { return fed_back_.empty(); }
  // Both lists are in the order of the model's extra inputs.
  std::vector<State> first_values() const;
  Values last_values();

 private:
  struct Entry {
    std::string key;
    std::string name;
    // These are the value before the first run, the model's input that carries the state, and the value that
    // the nodes lowered so far have left. `input` is set only once the state has been read.
    std::optional<Value> first;
    std::optional<Value> input;
    std::optional<Value> latest;
  };

  Entry& state_at(std::int32_t number);

  Emitter& emitter_;
  std::map<std::string, std::int32_t> numbers_;
  std::vector<Entry> states_;
  // The numbers of the states that have an input, in the order of those inputs.
  std::vector<std::int32_t> fed_back_;
};

}  // namespace nnemu::source
