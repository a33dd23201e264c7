#pragma once

#include <string_view>

// Each target hands any bytes to one reader, and uses what comes out if that is small. It gives true if the
// reader accepted them. A crash, a broken assertion or an exception is a bug.
namespace nnemu::fuzz {

bool try_scenario(std::string_view text);
bool try_tflite(std::string_view file);
bool try_onnx(std::string_view file);
bool try_npy(std::string_view file);
bool try_csv(std::string_view text);
// What follows a cache file's header, since no mutation would get past the checksum.
bool try_cache(std::string_view payload);
// Calls of the C API, written as in script.h.
bool try_c_model(std::string_view script);

struct Target {
  std::string_view name;
  bool (*accepts)(std::string_view bytes);
};

inline constexpr Target kTargets[] = {
    {"scenario", try_scenario}, {"tflite", try_tflite}, {"onnx", try_onnx},      {"npy", try_npy},
    {"csv", try_csv},           {"cache", try_cache},   {"c_model", try_c_model}};

}  // namespace nnemu::fuzz
