#include "emulator/analysis/calibrate/table/measurements.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "emulator/analysis/calibrate/logs/log_line.h"
#include "emulator/analysis/calibrate/table/csv.h"
#include "emulator/analysis/calibrate/table/decimal_mark.h"
#include "emulator/analysis/calibrate/table/named_files.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/models/model_file.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

constexpr std::size_t kMaxCsvBytes = 4 << 20;
// A table needs one of these. If it has several columns of latencies, the first in this list is used.
constexpr std::string_view kTimingColumns[] = {
    "latency_ms",      "log",          "latency_us",   "latency_ns",  "latency_s",       "latency_\u00b5s",
    "latency_\u03bcs", "latency_msec", "latency_usec", "latency_sec", "latency_seconds", "latency"};
constexpr std::string_view kOtherColumns[] = {"model", "log",  "precision", "input_shapes", "signature",
                                              "phone", "unit", "runtime",   "family"};
constexpr std::string_view kParameterColumns[] = {"width", "size", "type"};
constexpr double kMaxNanoseconds = 3.6e12;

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

// Removes the rows of totals that a spreadsheet may have.
void drop_totals(CsvTable& table) {
  constexpr std::string_view kTotals[] = {"total", "sum", "mean", "average", "median"};
  const std::size_t model = *table.find_column("model");
  std::erase_if(table.rows, [&](const CsvRow& row) {
    return std::ranges::any_of(kTotals, [&](auto word) { return same_name(row.cell(model), word); });
  });
}

// Gives names that differ only in letter case, spaces, hyphens and underscores the first one's spelling, so
// that they do not become separate devices or families. Other signs count, as in "S24" and "S24+".
void unify_spellings(CsvTable& table, std::string_view heading) {
  const std::optional<std::size_t> column = table.find_column(heading);
  std::map<std::string, std::string> spellings;
  for (CsvRow& row : table.rows) {
    if (!column || *column >= row.cells.size()) continue;
    std::string& name = row.cells[*column];
    for (std::size_t at = 0; (at = name.find(reader::kNoBreakSpace, at)) != std::string::npos;)
      name.replace(at, reader::kNoBreakSpace.size(), " ");
    std::string key = to_lower(name);
    std::erase_if(key, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
    name = spellings.try_emplace(std::move(key), name).first->second;
  }
}

// A row with no phone or no unit would become a device of its own, but merged cells are saved that way too.
void check_devices_are_named(const std::vector<Measurement>& rows) {
  const auto check = [](const Measurement& row, const Measurement& other, std::string Measurement::* field,
                        std::string_view heading) {
    if ((row.*field).empty() == (other.*field).empty()) return;
    const bool is_empty = (row.*field).empty();
    throw InputError(
        (is_empty ? row : other).where,
        fmt::format("'{}' is empty here, but line {} gives it", heading, (is_empty ? other : row).where.line),
        "Fill it in, since an empty cell could mean another device or the value above.");
  };
  std::map<std::string_view, const Measurement*> first_of_phone;
  for (const Measurement& row : rows) {
    check(row, rows.front(), &Measurement::phone, "phone");
    check(row, *first_of_phone.try_emplace(row.phone, &row).first->second, &Measurement::unit, "unit");
  }
}

// Returns the nanoseconds in one of a scenario's units of time, or nothing for any other word.
std::optional<double> nanoseconds_in(std::string_view unit) {
  if (unit.empty() || unit.find_first_of("0123456789") != std::string_view::npos) return std::nullopt;
  try {
    const reader::Node one{.kind = reader::Node::Kind::kScalar,
                           .source = std::make_shared<const reader::Source>(),
                           .text = fmt::format("1 {}", unit)};
    return static_cast<double>(reader::DurationSyntax::read(one).count());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Splits a cell such as "1 234,5 ms" into its number and the nanoseconds in its unit, if it has one.
std::pair<std::string_view, std::optional<double>> split_unit(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789. ") + 1;
  const std::optional<double> unit =
      end > 0 ? nanoseconds_in(reader::trimmed(text.substr(end))) : std::nullopt;
  return {unit ? reader::trimmed(text.substr(0, end)) : text, unit};
}

// The column of latencies, if the table has one.
struct LatencyColumn {
  std::string_view name;
  std::optional<std::size_t> position;
  std::optional<double> unit;  // The nanoseconds in the unit of its plain numbers.
};

// Also removes the row of units that a spreadsheet may have, unless it contradicts the heading.
LatencyColumn take_latency_column(CsvTable& table) {
  for (const std::string_view name : kTimingColumns) {
    LatencyColumn column{name, table.find_column(name), nanoseconds_in(name.substr(name.find('_') + 1))};
    if (name == "log" || !column.position) continue;
    const std::size_t model = *table.find_column("model");
    std::erase_if(table.rows, [&](const CsvRow& row) {
      const std::vector<std::string_view> words = words_of(row.cell(*column.position), "[]() ");
      if (!same_name(row.cell(model), "") || words.size() != 1) return false;
      const std::optional<double> unit = nanoseconds_in(words.front());
      if (!column.unit) column.unit = unit;
      return unit && unit == column.unit;
    });
    return column;
  }
  return {};
}

// Also accepts the names that converters and benchmark tables use.
std::optional<ModelPrecision> find_precision(std::string_view name) {
  using enum ModelPrecision;
  constexpr Named<ModelPrecision> kOtherNames[] = {{kFloat32, "fp32"}, {kFloat32, "f32"}, {kFloat32, "float"},
                                                   {kFloat16, "fp16"}, {kFloat16, "f16"}, {kFloat16, "half"},
                                                   {kInt8, "uint8"},   {kInt8, "w8a8"}};
  for (const auto& [precision, other] : kOtherNames) {
    if (same_name(name, other)) return precision;
  }
  return find_by_name<ModelPrecision>(name);
}

// A table that was made on Windows has backslashes in its paths.
std::filesystem::path path_in(std::string_view cell) {
  std::string path(cell);
  std::ranges::replace(path, '\\', '/');
  return std::filesystem::path(path).lexically_normal();
}

// Also accepts TensorFlow Lite's type names, which benchmark tables use.
std::optional<OperandCode> find_model_type(std::string_view name) {
  if (same_name(name, "uint8")) return OperandCode::kTensorQuant8Asymm;
  if (same_name(name, "int8")) return OperandCode::kTensorQuant8AsymmSigned;
  return find_tensor_code(name);
}

class RowReader {
 public:
  RowReader(const CsvTable& table, const LatencyColumn& latency, std::filesystem::path folder,
            const std::filesystem::path& model_folder)
      : table_(table),
        latency_(latency),
        folder_(std::move(folder)),
        model_folder_(model_folder.empty() ? folder_ : model_folder),
        mark_(table.separator) {
    for (const std::string_view name : kParameterColumns) columns_[name] = table.find_column(name);
    for (const std::string_view name : kOtherColumns) columns_[name] = table.find_column(name);
    columns_[latency.name] = latency.position;
    for (const CsvRow& row : table.rows) {
      mark_.learn_from(split_unit(cell(row, latency.name)).first);
      mark_.learn_from(cell(row, "width"));
    }
  }

  Measurement read(const CsvRow& row) {
    Measurement measurement;
    measurement.where = measurement.options.where = table_.where(row);
    read_model(row, measurement);
    measurement.latency = read_latency(row);
    if (!cell(row, "log").empty()) measurement.log = folder_ / path_in(cell(row, "log"));
    if (!cell(row, "precision").empty()) {
      measurement.precision = find_precision(cell(row, "precision"));
      if (!measurement.precision)
        fail(row, "precision", "float32, float16, int8, w8a16 or int4",
             "Leave it empty if the model ran as it is.");
    }
    measurement.phone = to_lower(cell(row, "phone"));
    // Some tables use this heading for the unit of time.
    if (!nanoseconds_in(cell(row, "unit"))) measurement.unit = to_lower(cell(row, "unit"));
    measurement.runtime = to_lower(cell(row, "runtime"));
    measurement.family = to_lower(cell(row, "family"));
    return measurement;
  }

 private:
  std::string_view cell(const CsvRow& row, std::string_view name) const {
    const std::optional<std::size_t> column = columns_.at(name);
    return column ? row.cell(*column) : "";
  }

  void read_model(const CsvRow& row, Measurement& measurement) {
    const std::string_view model = plain_model_name(cell(row, "model"));
    if (model.empty())
      throw InputError(measurement.where, "this row has no model", "Name it, or start the line with #.");
    std::filesystem::path path = path_in(model);
    const std::size_t mark = model.rfind('#');
    if (mark != std::string_view::npos && is_scenario_file(model.substr(0, mark))) {
      measurement.scenario_model = model.substr(mark + 1);
      measurement.file = model_folder_ / path_in(model.substr(0, mark));
    } else if (to_lower(model).ends_with(".tflite") || to_lower(model).ends_with(".nnapi") ||
               is_onnx_file(path) || is_scenario_file(path) || path.has_parent_path() ||
               model.starts_with("./")) {
      measurement.file = model_folder_ / path;
    } else {
      measurement.builtin = read_builtin(row, model);
      measurement.label = label_of(measurement.builtin);
      return;
    }
    measurement.label = path.string();
    measurement.options.signature = cell(row, "signature");
    if (!measurement.options.signature.empty()) measurement.label += " " + measurement.options.signature;
    read_input_shapes(row, measurement.options);
    for (const auto& [name, shape] : measurement.options.input_shapes)
      measurement.label += " " + to_string(shape);
    measurement.label = printable(measurement.label);
  }

  // The cell is written as the key is in a scenario, and its braces may be left out.
  void read_input_shapes(const CsvRow& row, ModelOptions& options) const {
    const std::string text(cell(row, "input_shapes"));
    if (text.empty()) return;
    try {
      const reader::SharedNode node =
          reader::parse_document(text.starts_with('{') ? text : "{" + text + "}", {});
      reader::MappingOf<reader::Name, reader::ShapeSyntax>::read_into(*node, options.input_shapes);
    } catch (const InputError&) {
      fail(row, "input_shapes", "the inputs' names and shapes",
           R"(Write "x: [1, 3, 48, 320]", with the quotes.)");
    }
  }

  [[noreturn]] void fail(const CsvRow& row, std::string_view name, std::string_view wanted,
                         std::string remedy) const {
    throw InputError(table_.where(row),
                     fmt::format("'{}' must be {}, not {}", name, wanted, in_quotes(cell(row, name))),
                     std::move(remedy));
  }

  std::optional<double> read_latency(const CsvRow& row) const {
    const auto [text, own_unit] = split_unit(cell(row, latency_.name));
    if (text.empty()) return std::nullopt;
    std::optional<double> unit = own_unit ? own_unit : latency_.unit;
    if (!unit) unit = nanoseconds_in(cell(row, "unit"));
    const std::optional<double> number = mark_.read(text, table_.where(row));
    if (number && !unit)
      fail(row, latency_.name, "a time with its unit", "Write it as 12 ms, or call the column latency_ms.");
    const double nanoseconds = number.value_or(0) * unit.value_or(0);
    if (nanoseconds < 1 || nanoseconds > kMaxNanoseconds)
      fail(row, latency_.name, "a time above 0 and up to an hour",
           "Leave the cell empty if this model was not measured.");
    return nanoseconds;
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
    spec.signature = cell(row, "signature");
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
  LatencyColumn latency_;
  std::filesystem::path folder_;
  std::filesystem::path model_folder_;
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

std::vector<Measurement> read_table(const std::filesystem::path& csv, const Selection& selection,
                                    const std::filesystem::path& model_folder) {
  const MappedFile file(csv, "table", kMaxCsvBytes);
  CsvTable table = parse_csv(file.text(), printable(csv.string()), "model", kTimingColumns);
  drop_totals(table);
  for (const std::string_view heading : {"phone", "runtime", "family"}) unify_spellings(table, heading);
  const LatencyColumn latency = take_latency_column(table);
  const std::vector<std::size_t> wanted = filters_met(table, selection.only);
  const std::vector<std::size_t> held_out = filters_met(table, selection.hold_out);

  RowReader reader(table, latency, csv.parent_path(), model_folder);
  std::vector<Measurement> measurements;
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    if (wanted[at] < selection.only.size()) continue;
    measurements.push_back(reader.read(table.rows[at]));
    measurements.back().held_out = held_out[at] > 0;
  }
  if (std::ranges::any_of(measurements, [](const Measurement& row) { return row.file.empty(); }))
    check_spelling(table);
  if (std::ranges::all_of(measurements, [](const Measurement& row) {
        return row.held_out || (!row.latency && row.log.empty());
      })) {
    throw InputError(table.where(table.header), "there is no row to fit below this header",
                     "At least one row needs a latency or a log, and must not be held out.");
  }
  return measurements;
}

std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection,
                                           const std::filesystem::path& model_folder) {
  std::vector<Measurement> measurements = read_table(csv, selection, model_folder);
  read_models(measurements);
  read_logs(measurements);
  check_devices_are_named(measurements);
  return measurements;
}

}  // namespace nnemu::calibrate
