#include "emulator/host/journal/writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <variant>

#include "emulator/base/file_descriptor.h"
#include "emulator/host/environment.h"
#include "emulator/host/journal/format.h"
#include "emulator/host/journal/index.h"
#include "emulator/host/session.h"

namespace nnemu {
namespace {

using journal::RecordKind;

// Placements are recorded only for this many compilations. The event readers are in another process, so they
// cannot be asked which they need, but the summary and the page never describe more than this.
constexpr std::size_t kPlacementsKept = 64;

// Writes a new journal, of which only the start and the growing end are mapped. No descriptor is kept,
// because a program that closes all descriptors would reuse its number for a file of its own.
class RecordFile {
 public:
  RecordFile(const std::filesystem::path& folder, std::uint32_t number)
      : path_(journal::file_of(folder, number)), number_(number) {
    const FileDescriptor file = open(O_CREAT | O_EXCL);
    // The mapping keeps this lock until the process ends, which tells the reader when the journal is final.
    ::flock(file.number(), LOCK_SH);
    reserve(file, 0, size_);
    header_ = journal::map_for_writing(file.number(), 0, size_);
    publish_size();
  }

  std::uint32_t number() const { return number_; }

  void append(std::string_view record) {
    const auto length = static_cast<std::uint32_t>(record.size());
    const std::size_t end = size_ + sizeof length + length;
    if (end > window_end_) move_window(end);
    char* destination = window_.get() + (size_ - window_start_);
    std::memcpy(destination, &length, sizeof length);
    std::memcpy(destination + sizeof length, record.data(), length);
    size_ = end;
    publish_size();
  }

 private:
  static constexpr std::size_t kWindowBytes = 256 << 10;

  FileDescriptor open(int flags = 0) const {
    FileDescriptor file(::open(path_.c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
    if (!file.valid()) throw std::system_error(errno, std::generic_category());
    return file;
  }

  // Allocating the space now turns a full disk into an error rather than a SIGBUS.
  static void reserve(const FileDescriptor& file, std::size_t start, std::size_t end) {
    // Going past the limit on file sizes would kill the program with SIGXFSZ.
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
      throw std::system_error(std::make_error_code(std::errc::file_too_large));
    int error = EINTR;
    while (error == EINTR) error = ::posix_fallocate(file.number(), start, end - start);
    if (error != 0) throw std::system_error(error, std::generic_category());
  }

  // Stores the file's length in its header. A record counts as written only after this, so a process that is
  // killed never leaves half a record.
  void publish_size() {
    std::atomic_ref(*reinterpret_cast<journal::Length*>(header_.get()))
        .store(size_, std::memory_order_release);
  }

  // Maps the part of the file that the next record needs. That record ends at the byte offset `end`.
  void move_window(std::size_t end) {
    const FileDescriptor file = open();
    window_start_ = size_ / kWindowBytes * kWindowBytes;
    window_end_ = (end / kWindowBytes + 1) * kWindowBytes;
    reserve(file, window_start_, window_end_);
    window_ = journal::map_for_writing(file.number(), window_start_, window_end_ - window_start_);
  }

  std::filesystem::path path_;
  std::uint32_t number_;
  std::shared_ptr<char> header_;
  std::shared_ptr<char> window_;
  std::size_t window_start_ = 0;
  std::size_t window_end_ = 0;
  std::size_t size_ = sizeof(journal::Length);
};

class MappedJournalWriter final : public JournalWriter {
 public:
  explicit MappedJournalWriter(std::filesystem::path folder) : folder_(std::move(folder)) {
    attempt([this] { index_.emplace(folder_); });
    open();
  }

  void forked(Time now) override {
    if (file_) opened_ = {session_build(), file_->number(), client_count_, now.time_since_epoch()};
    file_.reset();
  }

  void subscribe(EventSource& events) override {
    events.request_placements(
        [](const CompilationEnded& event) { return position(event.client) < kPlacementsKept; });
    events.subscribe_to_all([this](const AnyEvent& event) {
      if (std::holds_alternative<ClientStarted>(event)) ++client_count_;
      write(RecordKind::kEvent, event);
    });
  }

 private:
  void write(RecordKind kind, const auto& event) {
    if (!file_ && !open()) return;
    encoder_.start_record();
    encoder_(kind, event);
    attempt([this] { file_->append(encoder_.bytes()); });
  }

  bool open() {
    if (!broken_) attempt([this] { file_.emplace(folder_, index_->add_journal()); });
    if (file_) write(RecordKind::kOpened, opened_);
    return file_.has_value();
  }

  // Runs `work`. If it fails, the journal is marked as incomplete, and this writer writes nothing more.
  void attempt(const auto& work) {
    try {
      work();
    } catch (const std::system_error& error) {
      if (index_) {
        index_->record_failure(error.code());
      } else {
        print_notice(fmt::format("cannot start a journal in {}: {}", folder_.string(), error.what()));
        journal::Index::remove(folder_);
      }
      broken_ = true;
      file_.reset();
    }
  }

  std::filesystem::path folder_;
  journal::Opened opened_{session_build()};
  std::optional<journal::Index> index_;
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
