#include "emulator/client/journal/writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "emulator/client/build.h"
#include "emulator/client/journal/encoder.h"
#include "emulator/client/notice.h"
#include "emulator/loop/descriptor.h"

namespace nnemu {
namespace {

using journal::RecordKind;

// The next unused file of a folder, of which only the growing end is mapped. No descriptor is kept: a program
// that closes all of its own would give that number to one of its files.
class RecordFile {
 public:
  explicit RecordFile(const std::filesystem::path& folder) {
    for (;; ++number_) {
      path_ = journal::file_of(folder, number_);
      if (open(O_CREAT | O_EXCL).valid()) return;
      if (errno != EEXIST) throw std::system_error(errno, std::generic_category());
    }
  }

  std::uint32_t number() const { return number_; }

  void append(std::string_view record) {
    const auto length = static_cast<std::uint32_t>(record.size());
    const std::size_t end = size_ + sizeof length + length;
    if (end > window_end_) move_window(end);
    char* place = window_.get() + (size_ - window_start_);
    std::memcpy(place + sizeof length, record.data(), length);
    // The length goes last, so a record that death cut short does not exist.
    std::atomic_thread_fence(std::memory_order_release);
    std::memcpy(place, &length, sizeof length);
    size_ = end;
  }

 private:
  static constexpr std::size_t kWindowBytes = 256 << 10;

  Descriptor open(int flags = 0) const {
    return Descriptor(::open(path_.c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
  }

  void move_window(std::size_t end) {
    const Descriptor file = open();
    if (!file.valid()) throw std::system_error(errno, std::generic_category());
    window_start_ = size_ / kWindowBytes * kWindowBytes;
    window_end_ = (end / kWindowBytes + 1) * kWindowBytes;
    const std::size_t length = window_end_ - window_start_;
    // Taking the space now turns a full disk into an error rather than a SIGBUS.
    if (const int error = ::posix_fallocate(file.number(), window_start_, length))
      throw std::system_error(error, std::generic_category());
    void* mapped = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), window_start_);
    if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category());
    window_.reset(static_cast<char*>(mapped), [length](char* window) { ::munmap(window, length); });
  }

  std::filesystem::path path_;
  std::uint32_t number_ = 0;
  std::shared_ptr<char> window_;
  std::size_t window_start_ = 0;
  std::size_t window_end_ = 0;
  std::size_t size_ = 0;
};

class MappedJournalWriter final : public JournalWriter {
 public:
  explicit MappedJournalWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void forked(Time now) override {
    if (file_) opened_ = {session_build(), file_->number(), client_count_, now.time_since_epoch()};
    file_.reset();
    encoder_ = {};
  }

  void client_started(const ClientStarted& event) override {
    ++client_count_;
    write(RecordKind::kClientStarted, event);
  }
  void computation_began(Origin origin) override { write(RecordKind::kComputationBegan, origin); }
  void call_ended(const CallEnded& event) override { write(RecordKind::kCallEnded, event); }
  void compilation_ended(const CompilationEnded& event) override {
    write(RecordKind::kCompilationEnded, event);
  }
  void fell_back(const FellBack& event) override { write(RecordKind::kFellBack, event); }
  void step_ran(const StepRan& event) override { write(RecordKind::kStepRan, event); }
  void fault_fired(const FaultFired& event) override { write(RecordKind::kFaultFired, event); }
  void device_incident(const DeviceIncident& event) override { write(RecordKind::kDeviceIncident, event); }
  void execution_ended(const ExecutionEnded& event) override { write(RecordKind::kExecutionEnded, event); }
  void values_departed(const ValuesDeparted& event) override { write(RecordKind::kValuesDeparted, event); }
  void standing_changed(const RunEnded& standing) override { write(RecordKind::kStanding, standing); }
  void run_ended(const RunEnded& event) override { write(RecordKind::kRunEnded, event); }

 private:
  void write(RecordKind kind, const auto& event) {
    if (!file_ && !open()) return;
    encoder_.start_record();
    encoder_(kind, event);
    attempt([this] { file_->append(encoder_.bytes()); });
  }

  bool open() {
    if (!broken_) attempt([this] { file_.emplace(folder_); });
    if (file_) write(RecordKind::kOpened, opened_);
    return file_.has_value();
  }

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::system_error& error) {
      print_notice(fmt::format("the report will lack the rest of this process: cannot write in {}: {}",
                               folder_.string(), error.what()));
      broken_ = true;
      file_.reset();
    }
  }

  std::filesystem::path folder_;
  journal::Opened opened_{session_build()};
  std::optional<RecordFile> file_;
  journal::Encoder encoder_;
  std::uint32_t client_count_ = 0;
  bool broken_ = false;
};

}  // namespace

std::unique_ptr<JournalWriter> JournalWriter::make(std::filesystem::path folder) {
  return std::make_unique<MappedJournalWriter>(std::move(folder));
}

}  // namespace nnemu
