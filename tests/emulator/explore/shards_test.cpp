#include <gmock/gmock.h>

#include "tests/emulator/explore/searching.h"
#include "tests/support/files.h"

namespace nnemu::explore {
namespace {

using namespace testing;

class Shards : public Test {
 protected:
  // The shards go through JSON files, as they would on a cluster.
  ShardFile part(Shard shard) const {
    const auto file = folder.write("part.json", json_of(search(source, settings, shard)));
    return {"part" + std::to_string(shard.index), read_exploration(file)};
  }

  static void expect_refusal(const std::vector<ShardFile>& shards, const std::string& words) {
    EXPECT_THAT([&] { merge(shards); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }

  test::ScratchFolder folder;
  ScenarioSource source = phone_with(R"(
faults: [{device: npu, probability: 0.1, fail: GENERAL_FAILURE}]
workload: [{model: add, count: 10, deadline: 5ms, expect: {late: '<= 25%'}}]
)");
  Settings settings = inventing(all_effects(), 31);
};

TEST_F(Shards, NeitherThreadsNorShardsChangeTheResult) {
  const Exploration alone = search(source, settings);
  ASSERT_GE(alone.findings.size(), 3);
  EXPECT_EQ(json_of(search(source, settings, {}, {.threads = 4})), json_of(alone));
  EXPECT_EQ(json_of(merge({part({2, 3}), part({0, 3}), part({1, 3})})), json_of(alone));
  EXPECT_EQ(json_of(merge({{"whole", alone}})), json_of(alone));
}

TEST_F(Shards, MergingRefusesAnythingButTheWholeOfOneSearch) {
  settings.runs = 2;
  const ShardFile first = part({0, 3});
  const ShardFile second = part({1, 3});
  ShardFile empty = part({2, 3});
  EXPECT_EQ(merge({first, second, empty}).runs, 2);
  expect_refusal({first, empty}, "shard 1/3 is missing");
  expect_refusal({first, second, second}, "it is shard 1/3, and so is");
  expect_refusal({first, part({1, 2})}, "number of shards");
  empty.exploration.interrupted = true;
  expect_refusal({first, second, empty}, "did not finish");

  settings.generation->max_faults = 2;
  expect_refusal({first, part({1, 3})}, "choice of options");
  source.overrides = {{"devices.npu.slots", "2"}};
  expect_refusal({first, part({1, 3})}, "a different scenario");
  source.overrides = {{"seed", "5"}};
  expect_refusal({first, part({1, 3})}, "a different seed");
}

TEST_F(Shards, OnlyAWellFormedShardIsRead) {
  for (const char* text : {"", "1", "2/2", "0/0", "-1/2", "0/2/3", "a/b", "0/99999999999999999999"})
    EXPECT_THROW(parse_shard(text, "--shard"), InputError) << text;
  EXPECT_THROW(read_exploration(folder.write("a.json", R"({"format": 1, "seed": 0})")), InputError);
  EXPECT_THROW(read_exploration(folder.write("b.json", json_of({.shard = {0, 0}}))), InputError);
}

}  // namespace
}  // namespace nnemu::explore
