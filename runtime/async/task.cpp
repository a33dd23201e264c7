#include "runtime/async/task.h"

namespace nnemu {

void BackgroundTasks::start(Task<> task) {
  const auto entry = tasks_.emplace(tasks_.end());
  entry->emplace(run_and_forget(std::move(task), entry)).start();
}

Task<> BackgroundTasks::run_and_forget(Task<> task, Entry entry) {
  std::exception_ptr thrown;
  try {
    Task<> running = std::move(task);
    co_await running;
  } catch (...) {
    thrown = std::current_exception();
  }
  if (thrown) scheduler_.schedule({}, [thrown] { std::rethrow_exception(thrown); });
  Forget forget{{}, this, entry};
  co_await forget;
  co_return Done();
}

}  // namespace nnemu
