// Tables inside one JSON document: columns side by side, rows keyed by step, pandas' orients, and several runs of
// these.

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/json_shapes.h"
#include "stepwatch/formats/tables/json_slips.h"
#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

std::size_t numbersInJson(const Json& value)
{
    if (!value.is_structured())
        return value.is_number() ? 1 : 0;
    std::size_t count = 0;
    for (const Json& item : value)
        count += numbersInJson(item);
    return count;
}

bool hasAxisColumn(const JsonTable& table)
{
    return std::ranges::any_of(table.columns, isAxisColumn);
}

void leaveOutJsonTable(const JsonTable& table, Tally& tally)
{
    for (const JsonTable::Row& row : table.rows) {
        for (const JsonTable::Cell& cell : row.cells)
            tally.leaveOut("their table names no result, unlike the others", table.run, numbersInJson(*cell.value));
    }
}

void collectJsonTable(const JsonTable& table, RowCollector& rows, Contents& contents)
{
    rows.beginTable(table.run, table.prefix);
    std::vector<RowCollector::Column> columns;
    columns.reserve(table.columns.size());
    for (const std::string& name : table.columns)
        columns.push_back(rows.column(name));
    const bool usesIndex = !table.indexName.empty() && !hasAxisColumn(table);
    for (std::size_t i = 0; i < table.rows.size() && !rows.betterOptions(); ++i) {
        const JsonTable::Row& row = table.rows[i];
        if (usesIndex)
            rows.setNumber(rows.column(table.indexName), static_cast<double>(row.index), std::to_string(row.index));
        for (const auto& [column, value] : row.cells) {
            if (const auto number = numberEvenIfQuoted(*value))
                rows.setNumber(columns[column], *number, value->is_number_float() ? "" : displayText(*value));
            else if (value->is_string())
                rows.setText(columns[column], value->get_ref<const std::string&>());
            else
                contents.tally.leaveOut(numbersInLists, table.columns[column], numbersInJson(*value));
        }
        if (const std::string remark = rows.endRow(); !remark.empty())
            contents.complain(fmt::format("row {}: {}", i + 1, remark));
    }
}

/// A result beside a run's tables is a final value. Anything else describes the run.
void addSingle(const std::string& name, const Json& value, ParsedRun& parsedRun, Json& config)
{
    if (value.is_object() && isSettingsKey(name)) {
        config.update(value);
    } else if (value.is_object() && !isSettingsKey(fileNameOf(name))) {
        for (const auto& [key, inner] : value.items())
            addSingle(std::string(name).append("/").append(key), inner, parsedRun, config);
    } else if (value.is_number() && soundsMeasured(name)) {
        parsedRun.setFinalValue(name, value.get<double>());
    } else if (config.size() < limits::settingsPerRun) {
        config[name] = value;
    }
}

Result<void> parseJsonTables(const std::string& text, Contents& contents, const std::string& stem,
                             const ReadingChoice& choice)
{
    const Result<Json> document = parseEditedJson(text);
    if (!document)
        return failure(document.error());
    const JsonShapes shapes = JsonShapes::of(*document, stem);
    std::set<std::string_view> runsWithResults;
    for (const JsonTable& table : shapes.tables) {
        if (std::ranges::any_of(table.columns,
                                [&](const auto& name) { return soundsMeasured(joinPath(table.prefix, name)); }))
            runsWithResults.insert(table.run);
    }
    for (std::optional options = RowCollector::Options{.choice = choice}; options;) {
        contents = {};
        RowCollector rows(contents, *options);
        rows.deferSortedPoints();
        for (const JsonTable& table : shapes.tables) {
            if (runsWithResults.empty() || runsWithResults.contains(table.run))
                collectJsonTable(table, rows, contents);
            else
                leaveOutJsonTable(table, contents.tally);
        }
        rows.flush();
        options = rows.betterOptions();
    }
    TextMap<std::vector<const JsonShapes::Single*>> singlesByRun;
    for (const JsonShapes::Single& single : shapes.singles)
        singlesByRun[single.run].push_back(&single);
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        Json config = parsedRun.details().config ? *parsedRun.details().config : Json::object();
        for (const std::string& run : std::set<std::string>{"", parsedRun.part}) {
            for (const JsonShapes::Single* const single : singlesByRun[run])
                addSingle(single->name, *single->value, parsedRun, config);
        }
        parsedRun.setConfig(std::move(config));
    }
    return {};
}

/// Makes valid JSON of the start of a document, by cutting it at a comma and closing its brackets.
std::string closedJsonStart(std::string_view text)
{
    std::string closers;
    std::string closersAtCut;
    std::size_t cut = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size() && closers.size() <= limits::nesting; ++at) {
        const char c = text[at];
        if (quoted) {
            quoted = c != '"';
            at += c == '\\' ? 1 : 0;
        } else if (c == '{' || c == '[') {
            closers.insert(0, 1, c == '{' ? '}' : ']');
        } else if (c == '}' || c == ']') {
            closers.erase(0, 1);
            // Whatever follows the end is kept, so that JSON Lines do not parse.
            if (closers.empty())
                return std::string(text);
        } else if (c == ',') {
            cut = at;
            closersAtCut = closers;
        } else {
            quoted = c == '"';
        }
    }
    return std::string(text.substr(0, cut)) + closersAtCut;
}

/// Whether the table is a training's curves, and not a data set, predictions or results by class.
bool looksLikeCurves(const JsonTable& table, const Candidate& file, bool isBesideResults)
{
    bool hasResult = false;
    bool hasTrainingsResult = false;
    std::size_t numbers = 0;
    std::size_t texts = 0;
    for (const auto& [column, value] : table.rows.front().cells) {
        const bool isLabel = value->is_string() && ColumnTraits::of(table.columns[column]).namesMetric;
        const std::string name = joinPath(table.prefix, isLabel ? value->get<std::string>() : table.columns[column]);
        const bool isResult = (value->is_number() || value->is_null() || isLabel) &&
                              (soundsMeasured(name) || soundsLikeMetric(name)) &&
                              !hasWord(name, {"class", "classes", "sample", "samples", "example", "fold", "folds"});
        hasResult = hasResult || isResult;
        hasTrainingsResult =
            hasTrainingsResult ||
            (isResult && (roleByName(name) == MetricRole::Loss || splitNamedIn(name) == Split::Training));
        numbers += value->is_number() ? 1 : 0;
        texts += value->is_string() ? 1 : 0;
    }
    const bool isLog = isNamedLikeLog(file.name());
    if (table.rows.size() > 1 && countsResults(table.columns))
        return true;
    if (file.chosen() || hasAxisColumn(table))
        return numbers > 0 && (file.chosen() || hasResult || (isLog && !isBesideResults));
    // Classes are numbered from 0 or 1, one by one.
    const bool skipsNumbers =
        !table.indexName.empty() && std::cmp_greater(table.rows.back().index, 2 * table.rows.size());
    return table.rows.size() > 1 && texts == 0 && table.columns.size() < 1000 &&
           (hasTrainingsResult || (hasResult && !isBesideResults &&
                                   (skipsNumbers || table.isOfLists || table.indexName == "epoch" ||
                                    hasWord(file.name(), {"history", "log", "curve", "curves"}))));
}

/// The start of a large frame may hold nothing but its steps, or its column names and its index.
bool opensLargeFrame(const Json& start, const JsonShapes& shapes)
{
    const Json& names = member(start, "columns");
    if (names.is_array() && start.contains("index"))
        return std::any_of(names.begin(), names.end(),
                           [](const Json& name) { return soundsLikeMetric(displayText(name)); });
    return shapes.tables.size() == 1 && shapes.tables[0].columns.size() <= 2 && hasAxisColumn(shapes.tables[0]);
}

/// Whether the document is for the `disco` format, which also reads a flat Keras history.
bool isDiscosDocument(const Json& document, const JsonShapes& shapes)
{
    const auto isFlatLossList = [&](const JsonTable& table) {
        return table.isOfLists && table.run.empty() && table.prefix.empty() &&
               std::ranges::any_of(table.columns, [&](const std::string& name) {
                   return name.ends_with("loss") && member(document, name).is_array();
               });
    };
    const auto countsRows = [](const JsonTable& table) {
        return std::ranges::any_of(table.columns, [](const std::string& name) {
            return isAxisColumn(name) || ColumnTraits::of(name).counterRank != ColumnTraits::noCounter;
        });
    };
    return document.contains("ministeps") || member(document, "parameters").is_object() ||
           (std::ranges::any_of(shapes.tables, isFlatLossList) && std::ranges::none_of(shapes.tables, countsRows));
}

std::unique_ptr<Source> openJsonTable(Candidate& file)
{
    if (file.isNested() || extensionOf(file.name()) == "jsonl" || file.text().find_first_of("[{") != 0)
        return nullptr;
    const std::string_view text = file.text();
    const bool isRowList = text.starts_with('[') && trimmed(text.substr(1)).starts_with('{');
    const Result<Json> start = isRowList ? failure("") : parseJson(closedJsonStart(withoutJsonSlips(text)));
    if (!start)
        return nullptr;
    const std::string stem = file.name().substr(0, file.name().rfind('.'));
    const JsonShapes shapes = JsonShapes::of(*start, stem);
    const auto hasSingle = [&](bool (*test)(std::string_view)) {
        return std::ranges::any_of(shapes.singles, [&](const JsonShapes::Single& single) {
            return single.run.empty() && single.value->is_number() && test(single.name);
        });
    };
    const bool isBesideResults = hasSingle(soundsMeasured);
    const bool couldBeRow = hasSingle(isAxisColumn) && text.ends_with('\n') && !contains(trimmed(text), "\n");
    const auto isCurves = [&](const JsonTable& table) { return looksLikeCurves(table, file, isBesideResults); };
    if (couldBeRow || isDiscosDocument(*start, shapes) ||
        !(std::ranges::any_of(shapes.tables, isCurves) || (!file.isSmall() && opensLargeFrame(*start, shapes))))
        return nullptr;
    return followDocument(file.path(), limits::documentBytes,
                          [stem, choice = file.choice()](const std::string& whole, Contents& contents) {
                              return parseJsonTables(whole, contents, stem, choice);
                          });
}

} // namespace

Format jsonTableFormat()
{
    return {.name = "json-table", .authority = Authority::Table, .open = openJsonTable};
}

} // namespace stepwatch
