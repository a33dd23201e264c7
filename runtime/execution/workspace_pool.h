#pragma once

#include <memory>
#include <vector>

#include "runtime/compilation/compilation.h"
#include "runtime/execution/workspace.h"

namespace nnemu {

// Recycles workspaces among the executions of one compilation, so that a new execution seldom allocates.
class WorkspacePool final : public Compilation::ExecutionStore {
 public:
  explicit WorkspacePool(const Plan& plan) : plan_(plan) {}

  // Returns the pool of a compilation, which must have finished successfully.
  static WorkspacePool& of(const Compilation& compilation) {
    std::unique_ptr<ExecutionStore>& store = compilation.execution_store();
    if (!store) store = std::make_unique<WorkspacePool>(compilation.plan());
    return static_cast<WorkspacePool&>(*store);
  }

  std::unique_ptr<Workspace> take() {
    if (spares_.empty()) return std::make_unique<Workspace>(plan_);
    std::unique_ptr<Workspace> workspace = std::move(spares_.back());
    spares_.pop_back();
    return workspace;
  }

  void release(std::unique_ptr<Workspace> workspace) {
    if (spares_.size() == kMaxSpares) return;
    workspace->clear_arguments();
    spares_.push_back(std::move(workspace));
  }

 private:
  static constexpr std::size_t kMaxSpares = 8;

  const Plan& plan_;
  std::vector<std::unique_ptr<Workspace>> spares_;
};

}  // namespace nnemu
