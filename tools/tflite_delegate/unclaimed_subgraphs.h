#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "tools/tflite_delegate/delegated_subgraph.h"

namespace nnemu::tflite {

// A delegate that takes no nodes leaves nothing in TFLite's plan from which the next delegate could find
// their subgraph. This class keeps such subgraphs, so that both delegates still share one stream.
class UnclaimedSubgraphs {
 public:
  struct Turn {
    const ProgramHost* host;
    const abi::Context* context;
    const abi::Delegate* delegate;
    DeviceIndex device;
  };

  static UnclaimedSubgraphs& instance();

  void keep(const Turn& turn, std::shared_ptr<DelegatedSubgraph> subgraph);
  // Returns the subgraph that another device left in the same interpreter, or null.
  std::shared_ptr<DelegatedSubgraph> take(const Turn& turn, const LiveGraph& live);
  void forget(const abi::Delegate& delegate);

 private:
  struct Entry {
    Turn turn;
    std::shared_ptr<DelegatedSubgraph> subgraph;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace nnemu::tflite
