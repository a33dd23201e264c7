#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "cpu_ref/executor.h"
#include "cpu_ref/tensor.h"
#include "emulator/models/lowering/value.h"

namespace nnemu::source {

// A node that has been lowered for one set of shapes and parameters, and can run again on other data.
class SpecializedNode {
 public:
  // The outputs of `model` are the results that are not constants. It is null if there are none.
  SpecializedNode(SharedModel model, Values results, cpu::Numerics numerics);

  // Several threads may call this at once.
  Result<std::vector<cpu::Tensor>> run(std::span<const cpu::Binding> inputs) const;

 private:
  SharedModel model_;
  Values results_;
  cpu::Numerics numerics_;
  mutable std::mutex mutex_;
  mutable std::vector<cpu::Executor> idle_executors_;
};

// Keeps the latest forms of one node, since lowering it takes far longer than running it. It is thread-safe.
class SpecializationCache {
 public:
  using Entry = std::shared_ptr<const SpecializedNode>;

  // Calls `make` if the key is new. A null result is kept too.
  Entry find_or_make(const std::string& key, const cpu::Numerics& numerics,
                     const std::function<Entry()>& make);

 private:
  struct Form {
    std::string key;
    cpu::Numerics numerics;
    Entry node;
  };

  std::mutex mutex_;
  std::vector<Form> forms_;  // The most recently used comes last.
};

}  // namespace nnemu::source
