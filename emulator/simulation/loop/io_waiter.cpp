#include "emulator/simulation/loop/io_waiter.h"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <utility>

namespace nnemu {
namespace {

namespace asio = boost::asio;

class AsioWaiter final : public IoWaiter {
 public:
  void run(const Iteration& iteration) override {
    iteration_ = &iteration;
    io_.restart();
    asio::post(io_, [this] { run_iteration(); });
    io_.run();
  }

 private:
  using Executor = asio::io_context::executor_type;
  using Timer = asio::basic_waitable_timer<WallClock, asio::wait_traits<WallClock>, Executor>;

  // Lets Asio wait on a descriptor without closing it or leaving its flags changed.
  class BorrowedDescriptor : public asio::posix::basic_descriptor<Executor> {
   public:
    BorrowedDescriptor(asio::io_context& io, std::shared_ptr<const FileDescriptor> descriptor)
        : basic_descriptor(io, descriptor->number()),
          descriptor_(std::move(descriptor)),
          flags_(::fcntl(descriptor_->number(), F_GETFL)) {}
    ~BorrowedDescriptor() { release(); }

    // Asio sets O_NONBLOCK, which would also affect the program's own descriptor.
    void restore_flags() const { ::fcntl(descriptor_->number(), F_SETFL, flags_); }

   private:
    std::shared_ptr<const FileDescriptor> descriptor_;
    int flags_;
  };

  void run_iteration() {
    // Another wait may have completed before it could be cancelled, so this can be called after the last
    // iteration.
    if (iteration_ == nullptr) return;
    descriptors_.clear();
    if (timer_) timer_->cancel();
    const Iteration* iteration = std::exchange(iteration_, nullptr);
    if (const std::optional<LoopWait> wait = (*iteration)()) {
      iteration_ = iteration;
      begin(*wait);
    }
  }

  void begin(const LoopWait& wait) {
    const auto on_ready = [this](const boost::system::error_code& error) {
      if (error != asio::error::operation_aborted) run_iteration();
    };
    if (!timer_) timer_.emplace(io_);
    timer_->expires_at(wait.until.value_or(WallClock::time_point::max()));
    timer_->async_wait(on_ready);
    for (const auto& descriptor : wait.readable) {
      BorrowedDescriptor& borrowed = descriptors_.emplace_back(io_, descriptor);
      borrowed.async_wait(BorrowedDescriptor::wait_read, on_ready);
      borrowed.restore_flags();
    }
  }

  asio::io_context io_;
  std::optional<Timer> timer_;
  std::list<BorrowedDescriptor> descriptors_;
  const Iteration* iteration_ = nullptr;
};

}  // namespace

std::unique_ptr<IoWaiter> IoWaiter::make() { return std::make_unique<AsioWaiter>(); }

}  // namespace nnemu
