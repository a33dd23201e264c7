#include "emulator/host/command/command_run.h"

#include <sys/statvfs.h>

#include <cstdlib>
#include <limits>
#include <system_error>
#include <utility>

#include "emulator/base/input_error.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/output_file.h"
#include "emulator/base/temporary_folder.h"
#include "emulator/host/environment.h"
#include "emulator/host/journal/index.h"
#include "emulator/host/journal/replay.h"
#include "emulator/report/recorder.h"

namespace nnemu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraryName = "libneuralnetworks.so";
constexpr const char* kTflitePluginName = "libnnemu_tflite.so";
constexpr const char* kOnnxRuntimePluginName = "libnnemu_onnxruntime.so";
constexpr std::size_t kOutputBytesKept = 4096;

// The folder holds only nnemu's libraries, so the program's other libraries are found as before.
std::string library_path_starting_with(const fs::path& folder) {
  const char* before = std::getenv("LD_LIBRARY_PATH");
  return before == nullptr || *before == '\0' ? folder.string() : folder.string() + ":" + before;
}

bool is_mounted_noexec(const fs::path& folder) {
  struct statvfs mount = {};
  return ::statvfs(folder.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
}

// Makes the TFLite plug-in loadable under its own name, and under that of each library that a device stands
// in for.
void add_tflite_plugin(const fs::path& folder, const fs::path& plugin, const Scenario& scenario) {
  const bool exists = fs::is_regular_file(plugin);
  if (exists) fs::create_symlink(plugin, folder / kTflitePluginName);
  bool is_first = true;
  for (const DeviceSpec& device : scenario.devices) {
    if (device.delegate_library.empty()) continue;
    if (!exists) {
      throw InputError(device.where,
                       fmt::format("delegate_library needs {}, which is missing", plugin.string()),
                       "Build the target nnemu_tflite.");
    }
    const fs::path stand_in = folder / device.delegate_library;
    if (fs::exists(stand_in)) {
      throw InputError(device.where, fmt::format("nnemu itself uses the name {}", device.delegate_library),
                       "Give the name of the real delegate's library, such as libedgetpu.so.1.");
    }
    // The plug-in finds its device from the name that it was loaded under, and the loader loads a file only
    // once. So each stand-in is a copy. A copy cannot be loaded from a folder that is mounted noexec, but one
    // link can.
    if (std::exchange(is_first, false) && is_mounted_noexec(folder)) {
      fs::create_symlink(plugin, stand_in);
    } else {
      fs::copy_file(plugin, stand_in);
    }
  }
}

// Fills the folder with what the command needs, and returns the environment variables that point to it.
std::map<std::string, std::string> prepare_folder(const fs::path& folder, const ScenarioSource& source,
                                                  const Scenario& loaded) {
  const fs::path library = find_library();
  fs::create_symlink(library, folder / kLibraryName);
  const fs::path scenario = folder / environment::kJournalScenario;
  OutputFile file(scenario);
  file.stream() << to_yaml(source, folder);
  file.commit();
  journal::Index::create(folder);
  add_tflite_plugin(folder, library.parent_path() / kTflitePluginName, loaded);
  return {{environment::kScenario, scenario},
          {environment::kJournal, folder},
          {environment::kLibrary, library},
          {environment::kOnnxRuntimeProvider, library.parent_path() / kOnnxRuntimePluginName},
          {"LD_LIBRARY_PATH", library_path_starting_with(folder)}};
}

std::string read_end(const fs::path& file) {
  const MappedFile mapped(file, "output", std::numeric_limits<std::size_t>::max());
  const std::string_view text = mapped.text();
  return std::string(text.substr(text.size() - std::min(text.size(), kOutputBytesKept)));
}

}  // namespace

fs::path find_library() {
  if (const char* named = std::getenv(environment::kLibrary); named != nullptr && *named != '\0') {
    if (fs::is_regular_file(named)) return fs::absolute(named);
    throw InputError({environment::kLibrary}, fmt::format("there is no file {}", named),
                     "Unset it, or give the path of libneuralnetworks.so.");
  }
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {"../lib", NNEMU_BINDIR_TO_LIBDIR}) {
    fs::path candidate = (programs / relative / kLibraryName).lexically_normal();
    if (fs::is_regular_file(candidate)) return candidate;
  }
  throw InputError(
      {kLibraryName},
      fmt::format("it is not in {}", (programs / NNEMU_BINDIR_TO_LIBDIR).lexically_normal().string()),
      "Build the target neuralnetworks, or set NNEMU_LIBRARY to its path.");
}

CommandRun::CommandRun(const ScenarioSource& source, const Scenario& scenario, const Command& command,
                       std::span<EventReader* const> readers, const fs::path& capture_folder) {
  const TemporaryFolder folder("nnemu");
  if (!capture_folder.empty())
    fs::create_symlink(fs::absolute(capture_folder), folder.path() / environment::kJournalCapture);
  const fs::path output_file = folder.path() / "output";
  ending_ = run_child_process(command, prepare_folder(folder.path(), source, scenario), output_file);
  if (command.output == Command::Output::kCaptured) output_ = read_end(output_file);
  EventStream events;
  for (EventReader* reader : readers) events.add(*reader);
  process_count_ = replay_journals(folder.path(), scenario, events);
}

CommandResult run_command(const ScenarioSource& source, const Command& command, ModelCache* cache) {
  const Scenario scenario = load_scenario(source, cache);
  Recorder recorder(scenario, Recorder::Clients::kProgram);
  EventReader* const readers[] = {&recorder};
  const CommandRun run(source, scenario, command, readers);
  return {run.ending(), run.process_count(), run.output(), recorder.report()};
}

}  // namespace nnemu
