// Runs RELU, NEG, NEG and RELU twice with each delegate library that is named, and prints the plan and the
// first output. It falls back to the CPU if a delegate cannot be loaded or applied, but has a planted bug: it
// exits with 3 if an inference fails. The argument "nnapi" loads libneuralnetworks.so and asks it for its
// devices. An argument that ends in .tflite names the file that the later interpreters pretend to have
// loaded.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <span>
#include <string>

#include "tests/tflite_host/fake_interpreter.h"

int main(int argc, char** argv) {
  using namespace nnemu::test;
  std::string model;
  for (const std::string argument : std::span(argv + 1, argc - 1)) {
    if (argument.ends_with(".tflite")) {
      std::ifstream file(argument, std::ios::binary);
      model.assign(std::istreambuf_iterator<char>(file), {});
      continue;
    }
    if (argument == "nnapi") {
      void* library = ::dlopen("libneuralnetworks.so", RTLD_NOW | RTLD_LOCAL);
      std::uint32_t count = 0;
      reinterpret_cast<int (*)(std::uint32_t*)>(::dlsym(library, "ANeuralNetworks_getDeviceCount"))(&count);
      std::printf("%u devices\n", count);
      continue;
    }
    const LoadedDelegate delegate = load_delegate(argument);
    FakeInterpreter interpreter;
    interpreter.add_chain({Builtin::kRelu, Builtin::kNeg, Builtin::kNeg, Builtin::kRelu});
    if (!model.empty()) interpreter.name_tensors_from(model);
    if (delegate) interpreter.apply(delegate.get());
    for (int iteration = 0; iteration < 2; ++iteration) {
      const std::vector<float> output = interpreter.invoke({1, -2, 3, -4});
      if (output.empty()) return 3;
      if (iteration == 1) std::printf("%s %g\n", interpreter.plan_summary().c_str(), output[0]);
    }
  }
}
