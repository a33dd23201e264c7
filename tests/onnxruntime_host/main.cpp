// Runs the model that is named first under `nnemu exec`, once for each size that follows. It has a planted
// bug: it exits with 3 if an inference fails.

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>

#include "tests/onnxruntime_host/runner.h"

int main(int argc, char** argv) {
  using nnemu::test::OnnxRuntimeRunner;
  const char* library = std::getenv("NNEMU_ONNXRUNTIME_PROVIDER");
  if (argc < 2 || library == nullptr) return 2;
  std::optional<OnnxRuntimeRunner> runner;
  try {
    runner.emplace(argv[1], library, std::vector<nnemu::test::ProviderOptions>(1));
    for (const char* size : std::span(argv + 2, argc - 2)) runner->run(std::atoi(size));
  } catch (const Ort::Exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return runner ? 3 : 0;
  }
}
