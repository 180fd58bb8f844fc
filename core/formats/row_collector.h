#pragma once

#include "stepwatch/formats/column_names.h"
#include "stepwatch/formats/json_fields.h"
#include "stepwatch/formats/recording.h"

namespace stepwatch {

/// Turns rows of named cells into points: finds each row's step, time and run. CSV and JSON share it.
///
/// The axis is a step column; failing that `epoch`; failing that the row's position.
class RowCollector {
public:
    struct Options {
        bool epochIsAxis = true;
        bool timeIsElapsed = false; ///< `time` counts seconds from each launch, as in Ultralytics.
        std::string onlyMetric;     ///< Names the one metric of a file that does not name it itself.
    };

    using Column = std::size_t;

    RowCollector(Contents& contents, Options options) : m_contents(contents), m_options(std::move(options)) {}

    Column column(std::string_view header)
    {
        const Column known = m_headers.find(header);
        return known == NameIndex::none ? addColumn(header) : known;
    }

    /// `written` keeps a step exact beyond what a double holds.
    void setNumber(Column column, double value, std::string_view written)
    {
        if (column == NameIndex::none)
            return;
        if (m_meanings[column].role == ColumnMeaning::Role::Metric) [[likely]]
            m_values.emplace_back(column, value);
        else
            setSpecial(column, value, written);
    }

    /// For a cell that holds something other than a number.
    void setText(Column column, std::string_view text);

    /// Returns what was unclear about the row; empty if nothing was.
    std::string endRow();

    void dropRow();

    std::string addRow(std::span<const JsonField> fields);

    /// Fractional epochs cannot be steps. The file must then be read again without `epochIsAxis`.
    bool epochsAreFractional() const { return m_epochsAreFractional; }

    bool isStep(Column column) const
    {
        return column != NameIndex::none && m_meanings[column].role == ColumnMeaning::Role::Step;
    }

    const Options& options() const { return m_options; }

private:
    struct Part {
        Recording* recording = nullptr;
        std::vector<std::optional<MetricTable::Id>> idByColumn;
        std::optional<Step> lastStep;
        Step rows = 0;
    };

    struct Row {
        std::optional<Step> step;
        Column stepColumn = 0;
        std::optional<std::pair<Column, double>> epoch;
        double time = notANumber;
        std::optional<Step> totalSteps;
        std::string run;
        std::string label; ///< In a long table, the name of the metric that the `value` column holds.
        std::string fault;
    };

    Column addColumn(std::string_view header);
    void setSpecial(Column column, double value, std::string_view written);
    void setStep(Column column, double value, std::string_view written);
    Part* partOfRow();
    Step stepOfRow(Part& part, std::string& remark);
    std::string storeRow();

    Contents& m_contents;
    Options m_options;
    NameIndex m_headers;
    std::vector<ColumnMeaning> m_meanings;
    TextMap<Part> m_parts;
    Row m_row;
    std::vector<std::pair<Column, double>> m_values;
    double m_lastElapsed = 0;
    double m_earlierLaunches = 0;
    bool m_epochsAreFractional = false;
    bool m_remarkedOnMissingStep = false;
};

} // namespace stepwatch
