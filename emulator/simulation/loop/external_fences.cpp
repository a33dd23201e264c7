#include "emulator/simulation/loop/external_fences.h"

#include <poll.h>

namespace nnemu {
namespace {

Fence::State state_polled(const pollfd& polled) {
  if ((polled.revents & (POLLERR | POLLNVAL)) != 0) return Fence::State::kError;
  if ((polled.revents & POLLIN) != 0) return Fence::State::kSignalled;
  return (polled.revents & POLLHUP) != 0 ? Fence::State::kError : Fence::State::kPending;
}

}  // namespace

SharedFence ExternalFences::add(FileDescriptor descriptor) {
  auto fence = std::make_shared<Fence>();
  pollfd polled{descriptor.number(), POLLIN, 0};
  if (::poll(&polled, 1, 0) > 0) fence->signal(state_polled(polled));
  if (fence->pending()) watches_.push_back({std::make_shared<KeptDescriptor>(std::move(descriptor)), fence});
  return fence;
}

std::vector<std::shared_ptr<const FileDescriptor>> ExternalFences::descriptors() const {
  std::vector<std::shared_ptr<const FileDescriptor>> all;
  all.reserve(watches_.size());
  for (const Watch& watch : watches_) all.emplace_back(watch.kept, &watch.kept->descriptor());
  return all;
}

bool ExternalFences::signal_ready() {
  if (!any_pending()) return false;
  std::vector<pollfd> polled;
  polled.reserve(watches_.size());
  for (const Watch& watch : watches_) polled.push_back({watch.kept->descriptor().number(), POLLIN, 0});
  ::poll(polled.data(), polled.size(), 0);
  bool any = false;
  for (std::size_t i = 0; i < polled.size(); ++i) {
    if (!watches_[i].kept->is_open()) polled[i].revents = POLLNVAL;
    if (polled[i].revents == 0) continue;
    any = true;
    if (const SharedFence fence = watches_[i].fence.lock()) fence->signal(state_polled(polled[i]));
  }
  return any;
}

bool ExternalFences::forget_finished() {
  std::erase_if(watches_, [](const Watch& watch) {
    const SharedFence fence = watch.fence.lock();
    return !fence || !fence->pending();
  });
  return !watches_.empty();
}

}  // namespace nnemu
