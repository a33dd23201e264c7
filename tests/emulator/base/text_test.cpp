#include "emulator/base/text.h"

#include <gtest/gtest.h>

namespace nnemu {
namespace {

TEST(Text, OnlyControlsAndBrokenBytesAreEscaped) {
  EXPECT_EQ(printable("é 推理 \x1b[0m\n\xff\xc2\x9b"), "é 推理 \\x1b[0m\\x0a\\xff\\u009b");
  EXPECT_FALSE(is_utf8("\xe6\x8e"));
  EXPECT_EQ(display_width("e\u0301推理"), 5);
}

TEST(Text, ALongQuotationIsTruncatedBetweenCharacters) {
  std::string text;
  for (int count = 0; count < 200; ++count) text += "推";
  EXPECT_EQ(in_quotes(text), "'" + text.substr(0, 240) + "...'");
}

TEST(Text, SuggestsOnlySimilarWords) {
  const std::string_view known[] = {"slots", "latency", "feature_level"};
  EXPECT_EQ(nearest_word("SOLTS", known), "slots");
  EXPECT_EQ(nearest_word("level", known), "feature_level");
  EXPECT_EQ(suggest("colour", known), "Use one of: slots, latency, feature_level.");
}

TEST(Text, StaysOneWordInAShell) {
  EXPECT_EQ(shell_word("a/b.yaml"), "a/b.yaml");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $(late) *"), R"('it'\''s $(late) *')");
}

}  // namespace
}  // namespace nnemu
