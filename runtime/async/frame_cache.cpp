#include "runtime/async/frame_cache.h"

#include <array>
#include <new>
#include <utility>

namespace nnemu {
namespace {

constexpr std::size_t kFrameGranularity = 64;
// A sanitizer finds the misuse of a frame only if the frame is really freed.
#ifdef NNEMU_SANITIZED
constexpr std::size_t kMaxCachedFrames = 0;
#else
constexpr std::size_t kMaxCachedFrames = 256;
#endif

struct CachedFrame {
  CachedFrame* next;
};

// This has no destructor, so that tasks can still run while a thread or the process ends.
struct FrameCache {
  std::array<CachedFrame*, 32> lists{};
  std::size_t room = 0;
};
constinit thread_local FrameCache frame_cache;

// Lets the thread's cache keep frames for as long as this object lives.
struct FrameCacheOwner {
  FrameCacheOwner() { frame_cache.room = kMaxCachedFrames; }
  FrameCacheOwner(const FrameCacheOwner&) = delete;
  FrameCacheOwner& operator=(const FrameCacheOwner&) = delete;
  ~FrameCacheOwner() {
    frame_cache.room = 0;
    for (CachedFrame*& list : frame_cache.lists) {
      while (list != nullptr) operator delete(std::exchange(list, list->next));
    }
  }
};

[[gnu::noinline]] void* allocate_new_frame(std::size_t size_class) {
  thread_local const FrameCacheOwner owner;
  return operator new((size_class + 1) * kFrameGranularity);
}

}  // namespace

void* allocate_frame(std::size_t bytes) {
  const std::size_t size_class = bytes / kFrameGranularity;
  if (size_class >= frame_cache.lists.size() || frame_cache.lists[size_class] == nullptr)
    return allocate_new_frame(size_class);
  ++frame_cache.room;
  return std::exchange(frame_cache.lists[size_class], frame_cache.lists[size_class]->next);
}

void free_frame(void* frame, std::size_t bytes) noexcept {
  const std::size_t size_class = bytes / kFrameGranularity;
  if (size_class >= frame_cache.lists.size() || frame_cache.room == 0) return operator delete(frame);
  --frame_cache.room;
  frame_cache.lists[size_class] = new (frame) CachedFrame{frame_cache.lists[size_class]};
}

}  // namespace nnemu
