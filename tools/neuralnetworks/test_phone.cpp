// Lets a test in any language start a phone of its own, and read its report. The pytest fixture uses this.

#include <exception>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

#include "emulator/host/environment.h"
#include "emulator/host/process.h"
#include "emulator/host/program_host.h"
#include "emulator/host/session.h"
#include "emulator/report/json.h"
#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "nnemu_hook.h"

namespace nnemu::c_api {
namespace {

class TestPhone {
 public:
  explicit TestPhone(const Scenario& scenario)
      : recorder_(scenario, Recorder::Clients::kProgram),
        session_(std::make_unique<ProgramHost>(scenario, WorldOptions{.readers = {&recorder_}})) {
    process::install_host(&session_.host());
  }
  TestPhone(const TestPhone&) = delete;
  TestPhone& operator=(const TestPhone&) = delete;
  ~TestPhone() { process::install_host(nullptr); }

  std::string end_and_report() {
    session_.host().end_run();
    std::ostringstream json;
    write_json(recorder_.report(), json);
    return std::move(json).str();
  }

 private:
  Recorder recorder_;
  Session session_;
};

std::unique_ptr<TestPhone> test_phone;
std::string text_for_caller;

// Gives the caller the text that `work` returns, or else the message of the exception that it throws.
template <class Work>
bool reply(const char** text, Work&& work) {
  bool succeeded = true;
  try {
    text_for_caller = work();
  } catch (const std::exception& error) {
    text_for_caller = error.what();
    succeeded = false;
  }
  if (text != nullptr) *text = text_for_caller.c_str();
  return succeeded;
}

std::string start_phone(const char* scenario_file, const char* const* settings) {
  if (test_phone) throw std::logic_error("a phone is already running; stop it first");
  ScenarioSource source = scenario_file != nullptr
                              ? ScenarioSource::from_file(scenario_file)
                              : ScenarioSource{environment::kDefaultScenario, "the default scenario"};
  for (; settings != nullptr && *settings != nullptr; ++settings)
    source.overrides.push_back(parse_override(*settings));
  test_phone = std::make_unique<TestPhone>(load_scenario(source));
  return {};
}

std::string stop_phone() {
  if (!test_phone) throw std::logic_error("no phone is running");
  return std::exchange(test_phone, nullptr)->end_and_report();
}

}  // namespace
}  // namespace nnemu::c_api

bool nnemu_start_phone(const char* scenario_file, const char* const* settings, const char** text) {
  return nnemu::c_api::reply(text, [&] { return nnemu::c_api::start_phone(scenario_file, settings); });
}

bool nnemu_stop_phone(const char** text) { return nnemu::c_api::reply(text, nnemu::c_api::stop_phone); }
