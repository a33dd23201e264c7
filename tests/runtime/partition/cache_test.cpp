#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;

CacheOutcome compile_cached(Rig& rig, const std::string& directory, std::uint8_t token = 1) {
  const auto compilation = rig.unfinished(chain({kAdd}));
  EXPECT_TRUE(compilation->set_caching({directory, {token}}).ok());
  EXPECT_TRUE(rig.finish(compilation->finish()).ok());
  return std::get<Step>(compilation->plan().main.stages.front()).cache;
}

TEST(Cache, TheSecondCompilationHitsAndAnotherTokenMisses) {
  const ScratchFolder folder;
  Rig rig("devices: [{name: npu}]");
  EXPECT_EQ(compile_cached(rig, folder.path()), CacheOutcome::kMiss);
  EXPECT_EQ(compile_cached(rig, folder.path()), CacheOutcome::kHit);
  EXPECT_EQ(compile_cached(rig, folder.path(), 2), CacheOutcome::kMiss);
}

TEST(Cache, TheFileIsNamedAfterAndroidsToken) {
  const ScratchFolder folder;
  Rig rig("devices: [{name: npu, version: '7'}]");
  compile_cached(rig, folder.path());
  // The name encodes the SHA-256 of the token, "npu", "7", preference 1 and priority 100, computed
  // independently.
  EXPECT_TRUE(std::filesystem::exists(folder.path() /
                                      "BMJDNFHONNKKILNLHCHIAOBBEABMIKCMOKKNAPPJHDNANJPJHNFOOEKCOBIHKEEF10"));
}

TEST(Cache, AHalfWrittenFileMeansAFreshCompilation) {
  const ScratchFolder folder;
  Rig rig("devices: [{name: npu}]");
  compile_cached(rig, folder.path());
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    std::filesystem::resize_file(file, file.file_size() / 2);
  EXPECT_EQ(compile_cached(rig, folder.path()), CacheOutcome::kMiss);
  EXPECT_EQ(compile_cached(rig, folder.path()), CacheOutcome::kHit);
}

TEST(Cache, AMissingDirectoryOrAnOldDriverDoesNotFailTheCompilation) {
  const ScratchFolder folder;
  Rig recent("devices: [{name: npu}]");
  EXPECT_EQ(compile_cached(recent, folder.path() / "absent"), CacheOutcome::kMiss);
  Rig old("devices: [{name: npu, feature_level: 2}]");
  EXPECT_EQ(compile_cached(old, folder.path()), CacheOutcome::kUnsupported);
}

}  // namespace
}  // namespace nnemu::test
