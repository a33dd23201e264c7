#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "emulator/report/json_writer.h"
#include "emulator/report/text/style.h"

namespace nnemu::html {

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
  std::vector<double> bar;  // These are the bar's segments, as shares of the column's width.
  std::string device;       // The bar, or else a dot before the text, has this device's colour.
  std::string code;         // This is a command to type, and is shown below the text.
  std::string remark;       // This is a warning, and is shown below the command.
};

// A column with nothing below its heading is left out, and so is a table without rows.
struct Table {
  enum class Style { kText, kNumber, kBar, kSentence };
  struct Column {
    std::string heading;
    Style style = Style::kText;
  };

  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> legend;  // These name the segments of its bars.
  std::string note;
};

// Builds one self-contained HTML file from the files in assets/ and a list of sections as JSON for them to
// draw. Text may hold users' names as they are. assets/main.js names the kinds of section.
class Page {
 public:
  Page(std::string_view command, std::string_view title, std::string_view subtitle);

  void add_heading(std::string_view text, std::string_view subtitle);
  void add_verdict(Tone tone, std::string_view text, const std::vector<std::string>& details = {});
  void add_note(std::string_view text);
  void add(const Table& table);
  void add(std::string_view kind, const std::function<void(JsonWriter&)>& write_fields);

  void finish(std::ostream& out);

 private:
  JsonWriter json_;
};

}  // namespace nnemu::html
