#pragma once

#include <memory>
#include <vector>

#include "runtime/compilation/compilation.h"
#include "runtime/execution/workspace.h"

namespace nnemu {

// The executions of one compilation borrow their working memory, so that a new one seldom allocates.
class WorkspacePool final : public Compilation::ExecutionStore {
 public:
  explicit WorkspacePool(const Plan& plan) : plan_(plan) {}

  // The compilation must be usable.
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

  void give_back(std::unique_ptr<Workspace> workspace) {
    if (spares_.size() == kMaxSpares) return;
    workspace->forget_execution();
    spares_.push_back(std::move(workspace));
  }

 private:
  static constexpr std::size_t kMaxSpares = 8;

  const Plan& plan_;
  std::vector<std::unique_ptr<Workspace>> spares_;
};

}  // namespace nnemu
