// fuzz --target=NAME [libFuzzer's options] CORPUS...

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>

#include "runtime/core/format.h"
#include "tests/fuzz/targets/targets.h"

namespace {

const nnemu::fuzz::Target* chosen = nullptr;
bool nnemu_is_running = false;  // And not libFuzzer itself.

// A few bytes can ask for gigabytes within nnemu's limits. Refusing them keeps runs short, and tries the
// handling of exhausted memory, which AddressSanitizer would turn into an abort.
template <class... Alignment>
void* allocate_if_modest(const char* symbol, std::size_t size, Alignment... alignment) {
  constexpr std::size_t kLargestAllocation = 8 << 20;
  static const auto kAllocate =
      reinterpret_cast<void* (*)(std::size_t, Alignment...)>(dlsym(RTLD_NEXT, symbol));
  if (nnemu_is_running && size > kLargestAllocation) throw std::bad_alloc();
  return kAllocate(size, alignment...);
}

}  // namespace

void* operator new(std::size_t size) { return allocate_if_modest("_Znwm", size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate_if_modest("_ZnwmSt11align_val_t", size, alignment);
}

// libFuzzer ignores options that begin with two dashes.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count)) {
    for (const nnemu::fuzz::Target& target : nnemu::fuzz::kTargets) {
      if (argument == fmt::format("--target={}", target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  for (const nnemu::fuzz::Target& target : nnemu::fuzz::kTargets)
    fmt::print(stderr, "usage: fuzz --target={} CORPUS...\n", target.name);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  nnemu_is_running = true;
  chosen->accepts({reinterpret_cast<const char*>(data), size});
  nnemu_is_running = false;
  return 0;
}
