#include "emulator/report/html/page.h"

#include <algorithm>
#include <span>

#include "emulator/scenario/device_spec.h"
#include "runtime/core/assert.h"

namespace nnemu::html {
namespace {

struct Asset {
  std::string_view name;
  std::string_view text;
};

constexpr Asset kAssets[] = {
#include "embedded/page.inc"
};

constexpr std::size_t kMaxTableRows = 1'000;

std::string_view asset(std::string_view name) {
  const Asset* found = std::ranges::find(kAssets, name, &Asset::name);
  NNEMU_ASSERT(found != std::end(kAssets));
  return found->text;
}

std::string_view class_of(Tone tone) {
  constexpr std::string_view kClasses[] = {"plain", "strong", "faint", "good", "warning", "bad"};
  return kClasses[static_cast<std::size_t>(tone)];
}

std::string_view class_of(Table::Style style) {
  constexpr std::string_view kClasses[] = {"text", "number", "bar", "sentence"};
  return kClasses[static_cast<std::size_t>(style)];
}

void write_cell(JsonWriter& json, const Cell& cell) {
  json.object([&] {
    json.field("text", cell.text);
    if (cell.tone != Tone::kPlain) json.field("tone", class_of(cell.tone));
    if (!cell.bar.empty()) json.key("bar").list(cell.bar);
    if (!cell.device.empty()) json.field("device", cell.device);
    if (!cell.code.empty()) json.field("code", cell.code);
    if (!cell.remark.empty()) json.field("remark", cell.remark);
  });
}

}  // namespace

Page::Page(std::string_view command, std::string_view title, std::string_view subtitle) {
  json_.open('{');
  json_.field("command", command);
  json_.field("title", title);
  json_.field("subtitle", subtitle);
  json_.field("cpu", kCpuDeviceName);
  json_.key("sections").open('[');
}

void Page::add(std::string_view kind, const std::function<void(JsonWriter&)>& write_fields) {
  json_.next_line();
  json_.object([&] {
    json_.field("kind", kind);
    write_fields(json_);
  });
}

void Page::add_heading(std::string_view text, std::string_view subtitle) {
  add("heading", [&](JsonWriter& json) {
    json.field("text", text);
    json.field("subtitle", subtitle);
  });
}

void Page::add_verdict(Tone tone, std::string_view text, const std::vector<std::string>& details) {
  add("verdict", [&](JsonWriter& json) {
    json.field("tone", class_of(tone));
    json.field("text", text);
    json.key("details").list(details);
  });
}

void Page::add_note(std::string_view text) {
  add("note", [&](JsonWriter& json) { json.field("text", text); });
}

void Page::add(const Table& table) {
  if (table.rows.empty()) return;
  const auto shown = std::span(table.rows).first(std::min(table.rows.size(), kMaxTableRows));
  add("table", [&](JsonWriter& json) {
    json.field("title", table.title);
    json.field("note", table.note);
    json.key("legend").list(table.legend);
    json.key("columns").list(table.columns, [&](const Table::Column& column) {
      json.tuple(column.heading, class_of(column.style));
    });
    json.key("rows").list(shown, [&](const std::vector<Cell>& row) {
      json.list(row, [&](const Cell& cell) { write_cell(json, cell); });
    });
    json.field("rowCount", table.rows.size());
  });
}

// In page.html, {{data}} stands for the JSON and any other {{name}} for that asset.
void Page::finish(std::ostream& out) {
  json_.close(']');
  json_.close('}');
  std::string_view rest = asset("page");
  for (std::size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    out << rest.substr(0, open) << (name == "data" ? json_.text() : asset(name));
    rest.remove_prefix(close + 2);
  }
  out << rest;
}

}  // namespace nnemu::html
