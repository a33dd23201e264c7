#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"

namespace nnemu::test {

// Runs shell commands in a fresh folder, with nnemu and the tests' programs on PATH.
class Shell : public testing::Test {
 protected:
  int run(const std::string& script) {
    folder.write("script.sh", script);
    const std::string command = "cd '" + folder.path().string() + "' && PATH='" +
                                (build_folder() / "bin").string() + "':$PATH sh script.sh >.out 2>.err";
    const int status = std::system(command.c_str());
    out = read_text(folder.path() / ".out");
    err = read_text(folder.path() / ".err");
    return WEXITSTATUS(status);
  }

  nlohmann::json report() const { return nlohmann::json::parse(read_text(folder.path() / "report.json")); }

  ScratchFolder folder;
  std::string out;
  std::string err;
};

}  // namespace nnemu::test
