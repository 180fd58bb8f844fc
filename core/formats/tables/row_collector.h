#pragma once

#include "stepwatch/base/text/dates.h"
#include "stepwatch/formats/follow/row_route.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/steps/row_placer.h"
#include "stepwatch/formats/tables/json_fields.h"

#include <functional>
#include <unordered_set>

namespace stepwatch {

/// Turns rows of named cells into points: finds each row's counters, time and run for a RowPlacer. CSV and JSON
/// share it.
class RowCollector {
public:
    struct Options {
        /// Changes what a header means, for a tool whose tables are known.
        std::function<void(std::string_view header, ColumnMeaning&)> adjust = {};
        /// Called with the JSON of each row that was stored.
        std::function<void(std::string_view object, ParsedRun&)> onObject = {};
        StepPlan plan = {};
        double timeOrigin = 0;              ///< The Unix time to add to a time column that counts elapsed seconds.
        bool timeIsElapsed = false;         ///< `time` counts seconds from each launch, as in Ultralytics.
        bool splitLeadsNames = false;       ///< A `split` or `phase` of `val` turns `loss` into `val/loss`.
        bool opensWithSettings = false;     ///< JSON rows above the first step or epoch are the config.
        std::optional<DateOrder> dateOrder; ///< The order of day and month, known once a date has a day past 12.
    };

    using Column = std::size_t;

    RowCollector(Contents& contents, Options options) : m_contents(contents), m_options(std::move(options)) {}

    Column column(std::string_view header)
    {
        const Column known = m_headers.find(header);
        return known == NameIndex::none ? addColumn(header) : known;
    }

    /// Sets a numeric cell. `written` is its text, from which a step too large for a double is read exactly.
    void setNumber(Column column, double value, std::string_view written)
    {
        if (column == NameIndex::none)
            return;
        if (m_meanings[column].role == ColumnMeaning::Role::Metric) [[likely]]
            m_numbers.values.emplace_back(column, value);
        else
            setSpecial(column, value, written);
    }

    /// Sets a cell that holds something other than a number.
    void setText(Column column, std::string_view text);

    /// Stores the row. Returns a warning about it, or an empty string.
    std::string endRow();

    /// Discards the row, and forgets any warning that it caused.
    void dropRow();

    /// Adds and stores a whole row. If `object`, the JSON text of `fields`, is given, a row of settings becomes the
    /// config.
    std::string addRow(std::span<const JsonField> fields, std::string_view object = {});

    /// Set once a row shows that the earlier ones were misread. The file must then be read again with these.
    const std::optional<Options>& betterOptions() const { return m_betterOptions; }

    bool isStep(Column column) const
    {
        return column != NameIndex::none && m_meanings[column].role == ColumnMeaning::Role::Step;
    }

    const Options& options() const { return m_options; }

    /// One number of a row, as it was passed to `setNumber`.
    struct Cell {
        Column column = 0;
        double value = 0;
        std::string_view written;
    };

    /// The route of the last row, if it was stored with no special handling. `cells` are all its numbers, and point
    /// into `line`.
    std::optional<RowRoute> routeOf(std::string_view line, std::span<const Cell> cells) const;

    /// Saves or restores the collector's state. Call it only between rows.
    void transfer(StateArchive& archive);

private:
    /// The step and the split at which a column last had a value.
    struct LastCell {
        Step written = 0;
        Step placed = 0;
        std::string split;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(written, placed, split);
        }
    };

    struct Part {
        ParsedRun* parsedRun = nullptr;
        RowPlacer placer;
        std::vector<LastCell> lastCells = {};
    };

    /// The fields of a row other than its metric values.
    struct Words {
        std::optional<Step> totalSteps;
        std::string run;
        std::string label; ///< In a long table, the name of the metric that the `value` column holds.
        std::string split;
        std::string fault;
        std::string remark;
        std::optional<Column> remarkedOn;
        bool isAbandoned = false;
    };

    /// Describes the last row, if it was a training row that needed no special handling.
    struct PlainRow {
        const Part* part = nullptr;
        Column counter = 0;
        std::size_t values = 0;
        bool hasTime = false;
        bool hasEpoch = false;
    };

    std::optional<RowRoute::Slot> slotFor(const Cell& cell) const;
    Part& addPart(const std::string& run, ParsedRun& parsedRun);
    Column addColumn(std::string_view header);
    void setSpecial(Column column, double value, std::string_view written);
    void setStep(Column column, double value, std::string_view written);
    void setAxisText(Column column, std::string_view text);
    void setTime(Column column, std::string_view text);
    bool setYearLastTime(Column column, std::string_view text);
    void noteStrayText(Column column, std::string_view text);
    void remarkOnce(Column column, std::string remark);
    bool isSettingsRow(std::span<const JsonField> fields);
    void addSettings(std::string_view object);
    bool marksAbandonedRows(Column column) const;
    void storeAbandonedRow(MetricTable& metrics, Step step) const;
    void checkSplit(Part& part);
    void renameValues();
    void setClock(Column column, double value);
    std::optional<double> asSerialDate(Column column, double value);

    Options& improveOptions() { return m_betterOptions ? *m_betterOptions : m_betterOptions.emplace(m_options); }

    Part* partOfRow();
    std::string storeRow();

    Contents& m_contents;
    Options m_options;
    NameIndex m_headers;
    std::vector<ColumnMeaning> m_meanings;
    TextMap<Part> m_parts;
    NameBook m_names;
    Row m_numbers;
    Words m_row;
    PlainRow m_plain;
    std::unordered_map<Column, bool> m_holdsSerialDates;
    double m_lastElapsed = 0;
    double m_earlierLaunches = 0;
    std::optional<Options> m_betterOptions;
    std::shared_ptr<const Json> m_settings;
    /// Text cells to warn of if their column turns out to be numeric.
    std::unordered_map<Column, std::string> m_strayTexts;
    std::unordered_set<Column> m_remarkedOn;
    bool m_sawAxis = false;
    bool m_sawMeasureWithoutAxis = false;
    bool m_sawJsonWithoutAxis = false;
    bool m_remarkedOnMissingStep = false;
    bool m_remarkedOnRanks = false;
};

} // namespace stepwatch
