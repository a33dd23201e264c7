#include "runtime/async/task.h"

namespace nnemu {

void BackgroundTasks::start(Task<> task) {
  const auto entry = tasks_.emplace(tasks_.end());
  entry->emplace(run_detached(std::move(task), entry)).start();
}

Task<> BackgroundTasks::run_detached(Task<> task, Entry entry) {
  std::exception_ptr thrown;
  try {
    Task<> running = std::move(task);
    co_await running;
  } catch (...) {
    thrown = std::current_exception();
  }
  // Nobody awaits this task, so the exception is thrown again from an action, where it reaches the code that
  // runs the loop.
  if (thrown) scheduler_.schedule({}, [thrown] { std::rethrow_exception(thrown); });
  DestroySelf destroy_self{{}, this, entry};
  co_await destroy_self;
  co_return Done();
}

}  // namespace nnemu
