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
  std::vector<double> bar;  // The lengths of the bar's segments, as fractions of the column's width.
  // The device whose colour the bar has. Without a bar, a dot before the text has that colour.
  std::string device;
  std::string code;    // A command to type, which is shown below the text.
  std::string remark;  // A warning, which is shown below the command.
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
  std::vector<std::string> legend;  // The names of the segments of the table's bars.
  std::string note;
};

// Builds one self-contained HTML file. It holds the page's sections as JSON, and the scripts and styles from
// assets/ that draw them. Callers need not escape users' text. assets/main.js lists the kinds of section.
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
