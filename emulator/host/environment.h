#pragma once

// How a program, or `nnemu exec`, sets the C library up.
namespace nnemu::environment {

inline constexpr const char* kScenario = "NNEMU_SCENARIO";  // The file to read at first need.
inline constexpr const char* kReport = "NNEMU_REPORT";      // The file to write at exit.
inline constexpr const char* kLog = "NNEMU_LOG";            // Whether to say why calls are refused.
inline constexpr const char* kJournal = "NNEMU_JOURNAL";    // The folder for journals.
inline constexpr const char* kLibrary = "NNEMU_LIBRARY";    // Where the library is.

// In the folder for journals: the scenario that they are read against.
inline constexpr const char* kJournalScenario = "scenario.yaml";

// What a program runs on when it is given no scenario. TensorFlow Lite silently delegates nothing if the CPU
// is the only device.
inline constexpr const char* kDefaultScenario = "{name: default, devices: [{name: npu}]}";

}  // namespace nnemu::environment
