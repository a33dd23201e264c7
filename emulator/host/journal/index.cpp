#include "emulator/host/journal/index.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string>

#include "emulator/base/file_descriptor.h"
#include "emulator/base/output_file.h"

namespace nnemu::journal {
namespace {

constexpr const char* kIndexName = "nnemu-journals";

}  // namespace

struct Index::Contents {
  std::atomic<std::uint32_t> journal_count;
  std::atomic<int> error_number;
};

std::shared_ptr<char> map_for_writing(int descriptor, std::size_t offset, std::size_t length) {
  void* mapped =
      ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
  if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {static_cast<char*>(mapped), [length](char* start) { ::munmap(start, length); }};
}

void Index::create(const std::filesystem::path& folder) {
  OutputFile file(folder / kIndexName);
  file.stream() << std::string(sizeof(Contents), '\0');
  file.commit();
}

bool Index::exists(const std::filesystem::path& folder) {
  return ::access((folder / kIndexName).c_str(), F_OK) == 0;
}

void Index::remove(const std::filesystem::path& folder) { ::unlink((folder / kIndexName).c_str()); }

Index::Index(const std::filesystem::path& folder) {
  const FileDescriptor file(::open((folder / kIndexName).c_str(), O_RDWR | O_CLOEXEC));
  if (!file.valid()) throw std::system_error(errno, std::generic_category());
  if (::lseek(file.number(), 0, SEEK_END) != sizeof(Contents))
    throw std::system_error(std::make_error_code(std::errc::io_error));
  contents_ = std::reinterpret_pointer_cast<Contents>(map_for_writing(file.number(), 0, sizeof(Contents)));
}

std::uint32_t Index::add_journal() { return contents_->journal_count++; }
std::uint32_t Index::journal_count() const { return contents_->journal_count; }

void Index::record_failure(std::error_code error) { contents_->error_number = error.value(); }
std::error_code Index::failure() const { return {contents_->error_number, std::generic_category()}; }

}  // namespace nnemu::journal
