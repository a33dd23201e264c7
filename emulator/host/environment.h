#pragma once

#include <exception>
#include <string_view>

// Inside a user's program, nnemu gets its settings from environment variables, and prints to standard error.
namespace nnemu {

namespace environment {

// The path of the scenario file, which is read when a device is first needed.
inline constexpr const char* kScenario = "NNEMU_SCENARIO";
// The path of the file to which the report is written at exit.
inline constexpr const char* kReport = "NNEMU_REPORT";
// Whether to print the reason for each call that fails.
inline constexpr const char* kLog = "NNEMU_LOG";
// `nnemu exec` sets this to the folder in which each process writes its journal.
inline constexpr const char* kJournal = "NNEMU_JOURNAL";
// The path of libneuralnetworks.so.
inline constexpr const char* kLibrary = "NNEMU_LIBRARY";
// `nnemu exec` sets this to the path of libnnemu_onnxruntime.so, which ONNX Runtime does not search for.
inline constexpr const char* kOnnxRuntimeProvider = "NNEMU_ONNXRUNTIME_PROVIDER";

// With --record, the folder of the journals has a link of this name to the folder for models and inputs.
inline constexpr const char* kJournalCapture = "capture";
// `nnemu exec` writes the scenario to a file of this name, in the folder of the journals.
inline constexpr const char* kJournalScenario = "scenario.yaml";

// A program that is given no scenario runs on this one. It has an accelerator because TensorFlow Lite
// silently delegates nothing if the CPU is the only device.
inline constexpr const char* kDefaultScenario =
    "{name: default, devices: [{name: npu, access: [nnapi, direct]}]}";

}  // namespace environment

// Prints one message, prefixed with "nnemu: " to set it apart from the program's own output.
void print_notice(std::string_view text) noexcept;
// Prints the exception's message, and asks for a bug report if it is an internal error.
void print_exception(const std::exception& error) noexcept;

}  // namespace nnemu
