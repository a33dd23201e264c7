#include "emulator/analysis/calibrate/table/measurements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "emulator/analysis/calibrate/table/csv.h"
#include "emulator/analysis/calibrate/table/decimal_mark.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::calibrate {
namespace {

constexpr std::size_t kMaxCsvBytes = 4 << 20;
constexpr std::string_view kRequiredColumns[] = {"model", "latency_ms"};
constexpr std::string_view kParameterColumns[] = {"width", "size", "type"};
constexpr double kLeastMilliseconds = 1e-6;
constexpr double kMaxMilliseconds = 3.6e6;

// Turns "builtin:mobilenet_v1" and "MobileNet v1" into "mobilenet_v1". Other text is returned unchanged.
std::string_view plain_model_name(std::string_view text) {
  for (const BuiltinModelEntry& entry : builtin_models()) {
    if (same_name(text, entry.name) || same_name(text, fmt::format("builtin:{}", entry.name)))
      return entry.name;
  }
  return text;
}

bool same_value(std::string cell, std::string_view wanted) {
  if (equal_ignoring_case(plain_model_name(cell), plain_model_name(wanted))) return true;
  std::ranges::replace(cell, ',', '.');
  const std::optional<double> number = reader::parse_number(cell);
  return number && number == reader::parse_number(wanted);
}

// Returns whether the filter selects each row. Throws InputError if one of its values selects no row.
std::vector<bool> rows_picked(const CsvTable& table, const RowFilter& filter) {
  const std::optional<std::size_t> column = table.find_column(filter.column);
  if (!column) {
    const std::vector<std::string_view> names(table.header.cells.begin(), table.header.cells.end());
    throw InputError({filter.option},
                     fmt::format("{} has no column {}", table.file, in_quotes(filter.column)),
                     suggest(filter.column, names));
  }
  std::vector<bool> picked(table.rows.size());
  for (const std::string& value : filter.values) {
    bool found = false;
    for (std::size_t at = 0; at < picked.size(); ++at) {
      if (same_value(std::string(table.rows[at].cell(*column)), value)) picked[at] = found = true;
    }
    if (found) continue;
    throw InputError({filter.option},
                     fmt::format("no row has {} under {}", in_quotes(value), in_quotes(filter.column)),
                     "Separate values with commas, and write decimals with a point.");
  }
  return picked;
}

// Returns, for each row, the number of filters that select it.
std::vector<std::size_t> filters_met(const CsvTable& table, const std::vector<RowFilter>& filters) {
  std::vector<std::size_t> counts(table.rows.size());
  for (const RowFilter& filter : filters) {
    const std::vector<bool> picked = rows_picked(table, filter);
    for (std::size_t at = 0; at < picked.size(); ++at) counts[at] += picked[at] ? 1 : 0;
  }
  return counts;
}

// Rejects likely misspellings of column names. Unknown columns are ignored, so a misspelt one would silently
// give every row the default model.
void check_spelling(const CsvTable& table) {
  std::vector<std::string_view> missing;
  for (const std::string_view name : kParameterColumns) {
    if (!table.find_column(name)) missing.push_back(name);
  }
  for (const std::string& heading : table.header.cells) {
    const std::optional<std::string_view> meant = nearest_word(heading, missing);
    if (!meant) continue;
    throw InputError(table.where(table.header),
                     fmt::format("the column {} might be a misspelling of '{}'", in_quotes(heading), *meant),
                     fmt::format("If it is, call it '{}'. If not, add a column of that name.", *meant));
  }
}

// Removes the row of units and the row of totals that a spreadsheet may have.
void drop_units_and_totals(CsvTable& table) {
  constexpr std::string_view kTotals[] = {"total", "sum", "mean", "average", "median"};
  const std::size_t model = *table.find_column("model");
  const std::size_t latency = *table.find_column("latency_ms");
  std::erase_if(table.rows, [&](const CsvRow& row) {
    if (same_name(row.cell(model), "")) return same_name(row.cell(latency), "ms");
    return std::ranges::any_of(kTotals, [&](auto word) { return same_name(row.cell(model), word); });
  });
}

// Also accepts TensorFlow Lite's type names, which benchmark tables use.
std::optional<OperandCode> find_model_type(std::string_view name) {
  if (same_name(name, "uint8")) return OperandCode::kTensorQuant8Asymm;
  if (same_name(name, "int8")) return OperandCode::kTensorQuant8AsymmSigned;
  return find_tensor_code(name);
}

class RowReader {
 public:
  RowReader(const CsvTable& table, std::filesystem::path folder)
      : table_(table), folder_(std::move(folder)), mark_(table.separator) {
    for (const std::string_view name : kRequiredColumns) columns_[name] = table.find_column(name);
    for (const std::string_view name : kParameterColumns) columns_[name] = table.find_column(name);
    for (const CsvRow& row : table.rows) {
      mark_.learn_from(latency_text(row));
      mark_.learn_from(cell(row, "width"));
    }
  }

  Measurement read(const CsvRow& row) {
    Measurement measurement{.where = table_.where(row)};
    const std::string_view model = plain_model_name(cell(row, "model"));
    if (model.empty())
      throw InputError(measurement.where, "this row has no model", "Name it, or start the line with #.");
    if (to_lower(model).ends_with(".tflite") || model.find('/') != std::string_view::npos) {
      measurement.file = folder_ / model;
      measurement.label = printable(std::filesystem::path(model).lexically_normal().string());
    } else {
      measurement.builtin = read_builtin(row, model);
      measurement.label = label_of(measurement.builtin);
    }
    measurement.latency = read_latency(row);
    return measurement;
  }

 private:
  std::string_view cell(const CsvRow& row, std::string_view name) const {
    const std::optional<std::size_t> column = columns_.at(name);
    return column ? row.cell(*column) : "";
  }

  std::string_view latency_text(const CsvRow& row) const {
    std::string_view text = cell(row, "latency_ms");
    if (text.size() > 2 && to_lower(text).ends_with("ms")) text.remove_suffix(2);
    return reader::trimmed(text);
  }

  [[noreturn]] void fail(const CsvRow& row, std::string_view name, std::string_view wanted,
                         std::string remedy) const {
    throw InputError(table_.where(row),
                     fmt::format("'{}' must be {}, not {}", name, wanted, in_quotes(cell(row, name))),
                     std::move(remedy));
  }

  std::optional<double> read_latency(const CsvRow& row) const {
    if (latency_text(row).empty()) return std::nullopt;
    const std::optional<double> milliseconds = mark_.read(latency_text(row), table_.where(row));
    if (!milliseconds || *milliseconds < kLeastMilliseconds || *milliseconds > kMaxMilliseconds) {
      fail(row, "latency_ms", "a number of milliseconds above 0 and up to an hour",
           "Leave the cell empty if this model was not measured.");
    }
    return *milliseconds * 1e6;
  }

  // A column that is empty in every row of a model means the default. A mix of empty and filled cells is an
  // error, because merged cells are saved that way and mean the value above.
  bool has_parameter(const CsvRow& row, std::string_view model, std::string_view name) {
    const bool given = !cell(row, name).empty();
    const CsvRow& first = *first_rows_.try_emplace(model, &row).first->second;
    if (given == !cell(first, name).empty()) return given;
    throw InputError(table_.where(given ? first : row),
                     fmt::format("'{}' is empty here, but line {} gives it for the same model", name,
                                 (given ? row : first).line),
                     "Fill it in, since an empty cell could mean the default or the value above.");
  }

  BuiltinModelSpec read_builtin(const CsvRow& row, std::string_view model) {
    BuiltinModelSpec spec{.name = std::string(model), .where = table_.where(row)};
    if (has_parameter(row, model, "width")) {
      const std::optional<double> width = mark_.read(cell(row, "width"), spec.where);
      if (!width) fail(row, "width", "a number", "Write the multiplier, as in 0.5.");
      spec.width = *width;
    }
    if (has_parameter(row, model, "size")) {
      const std::optional<double> size = mark_.read(cell(row, "size"), spec.where);
      if (!size || *size != std::trunc(*size) || *size < 0 || *size > UINT32_MAX)
        fail(row, "size", "a whole number of pixels", "Write the side of the image, as in 224.");
      spec.size = static_cast<std::uint32_t>(*size);
    }
    if (has_parameter(row, model, "type")) {
      const std::optional<OperandCode> type = find_model_type(cell(row, "type"));
      if (!type) fail(row, "type", "a type", "Write float32, quant8_asymm or quant8_asymm_signed.");
      spec.type = *type;
    }
    return spec;
  }

  const CsvTable& table_;
  std::filesystem::path folder_;
  DecimalMark mark_;
  std::map<std::string_view, std::optional<std::size_t>> columns_;
  std::map<std::string_view, const CsvRow*> first_rows_;  // The key is the model's name.
};

}  // namespace

RowFilter parse_filter(const std::string& option, std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos) {
    throw InputError({option}, in_quotes(text) + " has no '='",
                     "Give a column and its values, as in width=0.5,0.75.");
  }
  return {std::string(text.substr(0, sign)), split_at_commas(text.substr(sign + 1)), option};
}

std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection) {
  const MappedFile file(csv, "table", kMaxCsvBytes);
  CsvTable table = parse_csv(file.text(), printable(csv.string()), kRequiredColumns);
  drop_units_and_totals(table);
  const std::vector<std::size_t> wanted = filters_met(table, selection.only);
  const std::vector<std::size_t> held_out = filters_met(table, selection.hold_out);

  RowReader reader(table, csv.parent_path());
  std::vector<Measurement> measurements;
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    if (wanted[at] < selection.only.size()) continue;
    measurements.push_back(reader.read(table.rows[at]));
    measurements.back().held_out = held_out[at] > 0;
  }
  if (std::ranges::any_of(measurements, [](const Measurement& row) { return row.file.empty(); }))
    check_spelling(table);
  if (std::ranges::none_of(measurements, &Measurement::is_fitted)) {
    throw InputError(table.where(table.header), "there is no row to fit below this header",
                     "At least one row needs a latency, and must not be held out.");
  }
  return measurements;
}

}  // namespace nnemu::calibrate
