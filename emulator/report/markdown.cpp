#include "emulator/report/markdown.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/report/text/baseline.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/verdict.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Comments on pull requests have a size limit, so long tables and lists are cut.
constexpr std::size_t kMaxMarkdownRows = 40;

// Puts text in a code span. Unlike backslashes, that also stops @mentions, links and emoji.
std::string code_span(std::string_view raw) {
  const std::string text = printable(raw);
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  // A renderer removes one space from each end, which keeps a backtick there apart from the fence.
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

// Returns a sentence that may hold users' names. It stays as it is if nothing in it can be markup.
std::string markdown_sentence(const std::string& text) {
  constexpr std::string_view kHarmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ,;%()+-='";
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = at + 1 < text.size() ? text[at + 1] : ' ';
    const bool is_punctuation =
        at > 0 && std::string_view(".:<>").find(text[at]) != std::string_view::npos && next == ' ';
    const bool is_decimal_point = text[at] == '.' && at > 0 && is_digit(text[at - 1]) && is_digit(next);
    if (kHarmless.find(text[at]) == std::string_view::npos && !is_punctuation && !is_decimal_point)
      return code_span(text);
  }
  return text;
}

using MarkdownRow = std::vector<std::string>;

void write_row(const MarkdownRow& cells, std::ostream& out) {
  for (const std::string& cell : cells) {
    out << "| ";
    // A table is split into cells before its code spans are read, so a bar needs its backslash there too.
    for (const char letter : cell) out << (letter == '|' ? "\\" : "") << letter;
    out << ' ';
  }
  out << "|\n";
}

void write_table(const MarkdownRow& headings, const std::vector<MarkdownRow>& rows, std::ostream& out) {
  if (rows.empty()) return;
  out << '\n';
  write_row(headings, out);
  write_row(MarkdownRow(headings.size(), "---"), out);
  for (std::size_t at = 0; at < std::min(rows.size(), kMaxMarkdownRows); ++at) write_row(rows[at], out);
  if (rows.size() > kMaxMarkdownRows)
    out << fmt::format("\nThe JSON report has {} more.\n", rows.size() - kMaxMarkdownRows);
}

void write_changes(const BaselineReport& baseline, std::ostream& out) {
  std::vector<MarkdownRow> rows;
  for (const BaselineCheck* check : changed_checks(baseline)) {
    const BaselineRow row = row_of(*check);
    rows.push_back({row.subject.empty() ? "whole run" : code_span(row.subject), row.figure, row.before,
                    row.after, row.change, check->fails() ? "**" + row.verdict + "**" : row.verdict,
                    markdown_sentence(row.detail)});
  }
  write_table({"Stream", "Figure", "Baseline", "Now", "Change", "Verdict", "Detail"}, rows, out);
  if (!baseline.notes.empty()) out << '\n';
  for (std::size_t at = 0; at < std::min(baseline.notes.size(), kMaxMarkdownRows); ++at)
    out << "- " << markdown_sentence(baseline.notes[at]) << '\n';
}

void write_failed_expectations(const Report& report, std::ostream& out) {
  std::vector<MarkdownRow> rows;
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held) continue;
    rows.push_back({code_span(expectation.stream), code_span(to_string(expectation)),
                    markdown_sentence(describe_actual(expectation))});
  }
  write_table({"Stream", "Failed expectation", "Result"}, rows, out);
}

void write_streams(const Report& report, std::ostream& out) {
  std::vector<MarkdownRow> rows;
  for (const StreamReport& stream : report.streams) {
    const auto figure = [&](Metric metric) {
      const std::optional<double> value = measure(stream, metric);
      return value ? to_string(metric, *value) : "";
    };
    const std::string plan = describe_plan(stream);
    rows.push_back({code_span(stream.name), with_commas(stream.executions), with_commas(stream.ok),
                    figure(Metric::kMean), figure(Metric::kP99), plan.empty() ? "" : code_span(plan)});
  }
  write_table({"Stream", "Executions", "Ok", "Mean", "p99", "Plan"}, rows, out);
}

}  // namespace

void write_markdown(const Report& report, std::ostream& out) {
  // The comment lets nnemu recognise its own file, and lets a bot find its earlier comment.
  out << fmt::format("<!-- nnemu report -->\n### nnemu: {}\n\n{}\n", code_span(report.name),
                     markdown_sentence(describe_verdict(report)));
  if (report.baseline) write_changes(*report.baseline, out);
  write_failed_expectations(report, out);
  write_streams(report, out);
}

}  // namespace nnemu
