// Runs what the manual shows, so that it stays true.
//
// Each yaml block is run as a scenario; one that starts with "# NAME.yaml" is kept under that name. In a
// console block each "$ command" is run, and the lines under it must appear in its output, in order; "..."
// stands for lines left out. The reader's own `./app`, `phone.csv` and `.tflite` files have stand-ins.

#include <gmock/gmock.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "emulator/base/text.h"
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

// The first group of each match.
std::vector<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::vector<std::string> anchors_of(const std::string& page) {
  std::vector<std::string> anchors;
  for (const std::string& heading : matches(page, R"((?:^|\n)#+ ([^\n]+))")) {
    std::string& anchor =
        anchors.emplace_back(std::regex_replace(to_lower(heading), std::regex(R"([^\w -])"), ""));
    std::ranges::replace(anchor, ' ', '-');
  }
  return anchors;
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
  void add_stand_ins() {
    std::filesystem::create_directory_symlink(source_folder() / "scenarios", folder.path() / "scenarios");
    std::filesystem::permissions(folder.write("app", "#!/bin/sh\nexec doubler compute\n"),
                                 std::filesystem::perms::owner_all);
    folder.write("phone.csv",
                 "model,width,latency_ms\nmobilenet_v1,0.25,2\nmobilenet_v1,0.5,6\nmobilenet_v1,1,21\n");
    for (const std::string& name : matches(page, R"((\w+\.tflite))"))
      folder.write(name, read_text(source_folder() / "tests/fuzz/cases/small.tflite"));
  }

  void run_scenario(const CodeBlock& block) {
    std::string text;
    for (const std::string& line : block.lines) text += line + "\n";
    const auto names = matches(text, R"(^# (\S+\.yaml)\n)");
    const std::string name = names.empty() ? "unnamed.yaml" : names.front();
    folder.write(name, text);
    EXPECT_LE(run("nnemu run " + name), 1) << text << err;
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
  const std::string page = read_text(file);
};

TEST_P(Manual, ShowsWhatItsCommandsPrint) {
  ASSERT_THAT(page, testing::StartsWith("# "));
  add_stand_ins();
  for (const CodeBlock& block : code_blocks_of(page)) {
    if (block.language == "yaml") run_scenario(block);
    if (block.language == "console") replay(block);
  }
}

// This reaches the commands that cannot be replayed too: those in running text, and those that take hours.
TEST_P(Manual, UsesOptionsThatExist) {
  for (const std::string& call : matches(page, R"((?:`|\$ |\n)(nnemu [a-z]+ (?:\\\n|[^`\n])*))")) {
    if (call.find(" --") == std::string::npos) continue;
    ASSERT_EQ(run(matches(call, R"(^(nnemu \w+))").front() + " --help"), 0) << call;
    for (const std::string& option : matches(call.substr(0, call.find(" -- ")), R"( (--[a-z-]+))"))
      EXPECT_THAT(out, testing::HasSubstr(option)) << call;
  }
}

TEST_P(Manual, NamesFilesThatExist) {
  for (const std::string& link : matches(page, R"(\]\((?!http)([^ )#]+)[)#])"))
    EXPECT_TRUE(std::filesystem::exists(file.parent_path() / link)) << link;
  for (const std::string& path :
       matches(page, R"(`((?:cpu_ref|emulator|mock_devices|runtime|scenarios|tests|tools)/[a-z0-9_./-]*)`)"))
    EXPECT_TRUE(std::filesystem::exists(source_folder() / path)) << path;
}

TEST_P(Manual, LinksToHeadingsThatExist) {
  for (const std::string& link : matches(page, R"(\]\((?!http)([^ )#]*#[^ )]+)\))")) {
    const std::size_t mark = link.find('#');
    const std::string target = mark == 0 ? page : read_text(file.parent_path() / link.substr(0, mark));
    EXPECT_THAT(anchors_of(target), testing::Contains(link.substr(mark + 1))) << link;
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual, testing::ValuesIn(pages()), [](const auto& page) {
  std::string name = std::filesystem::path(page.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace nnemu::test
