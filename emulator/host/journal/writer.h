#pragma once

#include <filesystem>
#include <memory>

#include "emulator/simulation/events.h"

namespace nnemu {

// Appends a session's events to a journal of its own in `folder`. The file is mapped, so a record costs no
// system call, and is safe once written even if the process is killed. If the file cannot be written, the
// program carries on, and the folder's index records that the journal is incomplete.
class JournalWriter : public EventReader {
 public:
  static std::unique_ptr<JournalWriter> make(std::filesystem::path folder);

  // Call this in the child of a fork, whose events then go to a new journal. `now` is its world's time.
  virtual void forked(Time now) = 0;
};

}  // namespace nnemu
