#pragma once

#include <onnxruntime_c_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/neuralnetworks/plugin_calls.h"

// These helpers call ONNX Runtime's C API, and turn its errors into exceptions and back.
namespace nnemu::onnxruntime {

// The plug-in asks for this version of the API, whichever headers it was built with.
inline constexpr std::uint32_t kApiVersion = 24;

// CreateEpFactories() sets these, before ONNX Runtime calls anything else. The version is the 26 of 1.26.0.
inline const OrtApi* api = nullptr;
inline int running_version = 0;

// Throws std::runtime_error if a call has failed.
inline void check(OrtStatus* status) {
  const std::unique_ptr<OrtStatus, decltype(api->ReleaseStatus)> owned(status, api->ReleaseStatus);
  if (owned) throw std::runtime_error(std::string("ONNX Runtime says: ") + api->GetErrorMessage(status));
}

// Calls a function whose last parameter receives its result.
template <class Result>
Result ask(auto function, auto... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

inline std::string ask_text(auto function, const auto* owner) {
  const char* text = ask<const char*>(function, owner);
  return text == nullptr ? "" : text;
}

// Calls a pair of functions, of which the first counts the entries of a list and the second fills it in.
template <class Entry>
std::vector<Entry> ask_list(auto count, auto fill, const auto* owner) {
  std::vector<Entry> list(ask<std::size_t>(count, owner));
  if (!list.empty()) check(fill(owner, list.data(), list.size()));
  return list;
}

// Runs `work`, and returns its failure or exception as ONNX Runtime's status. The code is the one for which
// ONNX Runtime's Python API falls back to the CPU.
OrtStatus* call_from_onnxruntime(const auto& work) noexcept {
  OrtStatus* status = nullptr;
  plugin::succeeds(work, [&](const char* message) {
    status = api->CreateStatus(ORT_EP_FAIL, (std::string("nnemu: ") + message).c_str());
  });
  return status;
}

}  // namespace nnemu::onnxruntime
