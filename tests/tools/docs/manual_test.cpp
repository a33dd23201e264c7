// Runs what the manual shows, so that it stays true.
//
// A yaml block that starts with "# NAME.yaml" is saved under that name. In a console block each "$ command"
// is run, and the lines under it must appear in its output, in order; "..." stands for lines left out.

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

struct CodeBlock {
  std::string language;
  std::vector<std::string> lines;
};

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  return lines;
}

std::vector<CodeBlock> code_blocks_of(const std::string& page) {
  std::vector<CodeBlock> blocks;
  bool inside = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3)});
    } else if (inside) {
      blocks.back().lines.push_back(line);
    }
  }
  return blocks;
}

std::vector<std::string> pages() {
  std::vector<std::string> all = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "docs")) {
    if (entry.path().extension() == ".md") all.push_back("docs/" + entry.path().filename().string());
  }
  std::ranges::sort(all);
  return all;
}

class Manual : public Shell, public testing::WithParamInterface<std::string> {
 protected:
  void save_if_named(const CodeBlock& block) {
    if (block.lines.empty() || !block.lines.front().starts_with("# ") ||
        !block.lines.front().ends_with(".yaml"))
      return;
    std::string text;
    for (const std::string& line : block.lines) text += line + "\n";
    folder.write(block.lines.front().substr(2), text);
  }

  void replay(const CodeBlock& block) {
    std::vector<std::string> printed;
    auto next = printed.begin();
    for (const std::string& line : block.lines) {
      if (line.starts_with("$ ")) {
        // The dev script would only build what is being tested already.
        const std::string command =
            line == "$ tools/dev run" ? "nnemu run scenarios/flaky-npu.yaml" : line.substr(2);
        ASSERT_LE(run(command), 1) << command << "\n" << err;
        printed = lines_of(out + err);
        next = printed.begin();
      } else if (line != "..." && !line.empty()) {
        next = std::find(next, printed.end(), line);
        ASSERT_NE(next, printed.end()) << "the page shows\n" << line << "\nbut the output is\n" << out << err;
        ++next;
      }
    }
  }

  const std::filesystem::path file = source_folder() / GetParam();
};

TEST_P(Manual, ShowsWhatItsCommandsPrint) {
  std::filesystem::create_directory_symlink(source_folder() / "scenarios", folder.path() / "scenarios");
  const std::string page = read_text(file);
  ASSERT_THAT(page, testing::StartsWith("# "));
  for (const CodeBlock& block : code_blocks_of(page)) {
    if (block.language == "yaml") save_if_named(block);
    if (block.language == "console") replay(block);
  }
}

TEST_P(Manual, LinksToFilesThatExist) {
  const std::string page = read_text(file);
  for (std::size_t at = page.find("]("); at != std::string::npos; at = page.find("](", at + 1)) {
    const std::string target = page.substr(at + 2, page.find_first_of(")#", at) - at - 2);
    const bool is_lambda = target.find(' ') != std::string::npos;
    if (!is_lambda && !target.starts_with("http")) {
      EXPECT_TRUE(std::filesystem::exists(file.parent_path() / target)) << target;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual, testing::ValuesIn(pages()), [](const auto& page) {
  std::string name = std::filesystem::path(page.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace nnemu::test
