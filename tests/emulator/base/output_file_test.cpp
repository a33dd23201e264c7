#include "emulator/base/output_file.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace nnemu::test {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

TEST(OutputFile, ReplacesTheOldFileOnlyWhenCommitted) {
  const ScratchFolder folder;
  const std::string old = with_checksum("slots: 1\n", FileKind::kProfile);
  const fs::path path = folder.write("out", old);
  const std::string text(300'000, 'x');
  {
    OutputFile abandoned(path, FileKind::kProfile);
    abandoned.stream() << text;
  }
  EXPECT_EQ(read_text(path), old);
  EXPECT_EQ(files_in(folder), 1);

  OutputFile file(path, FileKind::kProfile);
  file.stream() << text;
  EXPECT_EQ(read_text(path), old);
  file.commit();
  EXPECT_EQ(read_text(path), text);
  EXPECT_EQ(files_in(folder), 1);
}

TEST(OutputFile, KeepsALinkAndPermissions) {
  const ScratchFolder folder;
  const fs::path real = folder.write("real", "");
  fs::permissions(real, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(real, folder.path() / "link");
  OutputFile file(folder.path() / "link");
  file.stream() << "new";
  file.commit();
  EXPECT_EQ(read_text(real), "new");
  EXPECT_EQ(fs::status(real).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(OutputFile, KeepsAFileThatAppearedAfterItWasOpened) {
  const ScratchFolder folder;
  OutputFile file(folder.path() / "out");
  const fs::path path = folder.write("out", "mine");
  EXPECT_THROW(file.commit(), InputError);
  EXPECT_EQ(read_text(path), "mine");
}

TEST(OutputFile, RefusesAtOnceWhatCannotBeWritten) {
  const ScratchFolder folder;
  EXPECT_THROW(OutputFile{folder.path()}, InputError);
  EXPECT_THROW(OutputFile{folder.path() / "missing/out"}, InputError);
  EXPECT_THROW(OutputFile{folder.path() / "missing/"}, InputError);
}

TEST(OutputFile, AFullDiskIsAnError) {
  OutputFile file("/dev/full");
  EXPECT_THROW(file.stream() << std::string(300'000, 'x'), InputError);
}

TEST(OutputFile, UnfinishedFilesCanBeDiscarded) {
  const ScratchFolder folder;
  const OutputFile file(folder.path() / "out");
  EXPECT_EQ(files_in(folder), 1);
  discard_unfinished_outputs();
  EXPECT_EQ(files_in(folder), 0);
}

}  // namespace
}  // namespace nnemu::test
