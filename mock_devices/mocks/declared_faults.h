#pragma once

#include <atomic>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

// The actions that the running test has given to its mocks, so that one which never ran can fail it.
namespace nnemu::mock {

struct DeclaredFault {
  std::string name;
  std::source_location where;
  std::atomic<bool> fired = false;
};

std::shared_ptr<DeclaredFault> declare_fault(std::string name, std::source_location where);
// And forgets them.
std::vector<std::shared_ptr<DeclaredFault>> take_declared_faults();

}  // namespace nnemu::mock
