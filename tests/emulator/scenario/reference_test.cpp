#include "emulator/scenario/sections/top_level.h"
#include "tests/emulator/scenario/loading.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

void expect_documented(const reader::ValueSchema& schema, const std::string& page) {
  for (const reader::ValueSchema& part : schema.parts) expect_documented(part, page);
  for (const reader::KeyInfo& key : schema.keys) {
    EXPECT_NE(page.find("`" + std::string(key.name) + "`"), std::string::npos)
        << key.name << " is not in docs/scenarios.md";
    expect_documented(key.schema(), page);
  }
}

TEST(Reference, NamesEveryKey) {
  expect_documented(reader::ScenarioSection::schema(), read_text(source_folder() / "docs/scenarios.md"));
}

TEST(Reference, ExamplesLoad) {
  const std::string page = read_text(source_folder() / "docs/scenarios.md");
  const std::string fence = "```yaml\n";
  int examples = 0;
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at), ++examples) {
    at += fence.size();
    const std::string example = page.substr(at, page.find("```", at) - at);
    EXPECT_EQ(refusal(example), "accepted") << example;
  }
  EXPECT_GT(examples, 0);
}

TEST(Reference, SchemaIsCurrent) {
  EXPECT_TRUE(read_text(source_folder() / "docs/scenario.schema.json") == scenario_schema())
      << "Run: nnemu schema > docs/scenario.schema.json";
}

}  // namespace
}  // namespace nnemu::test
