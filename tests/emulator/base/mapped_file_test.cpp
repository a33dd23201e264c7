#include "emulator/base/mapped_file.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/files.h"

namespace nnemu::test {
namespace {

auto refuses_to_map(const std::string& message) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(message));
}

TEST(MappedFile, GivesTheContents) {
  const ScratchFolder folder;
  EXPECT_EQ(MappedFile(folder.write("a", "four"), "model", 4).text(), "four");
  EXPECT_TRUE(MappedFile(folder.write("b", ""), "model", 4).bytes().empty());
}

TEST(MappedFile, ReadsAPipe) {
  int ends[2] = {};
  ASSERT_EQ(::pipe(ends), 0);
  ASSERT_EQ(::write(ends[1], "abc", 3), 3);
  ::close(ends[1]);
  EXPECT_EQ(MappedFile("/dev/fd/" + std::to_string(ends[0]), "scenario", 10).text(), "abc");
  ::close(ends[0]);
}

TEST(MappedFile, ErrorsNameTheProblemAndTheReferringLine) {
  const ScratchFolder folder;
  EXPECT_THAT([] { return MappedFile("no such.tflite", "model", 4, {"a.yaml", 3}).bytes().size(); },
              refuses_to_map("a.yaml:3: the model 'no such.tflite' does not exist"));
  EXPECT_THAT([&] { return MappedFile(folder.path(), "model", 4).bytes().size(); },
              refuses_to_map("is a folder"));
  EXPECT_THAT([&] { return MappedFile(folder.write("a", "large"), "model", 4).bytes().size(); },
              refuses_to_map("limit of 4 bytes"));
}

}  // namespace
}  // namespace nnemu::test
