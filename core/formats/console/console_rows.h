#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/console/phases.h"
#include "stepwatch/formats/console/progress_bar.h"
#include "stepwatch/formats/console/subjects.h"
#include "stepwatch/formats/follow/line_parser.h"

namespace stepwatch {

/// Turns the lines of one log into rows. It knows what the lines before have said: the epoch, the progress bar, and
/// which names are metrics.
class ConsoleRows {
public:
    enum class Verdict {
        Stored,
        NoData,     ///< A heading, a remark, a setting or prose.
        PassedOver, ///< It holds a metric, and there is no place for it.
    };

    /// How much the lines so far look like a trainer's.
    struct Evidence {
        bool namesStepAndMetric = false;
        bool countsResults = false; ///< A result, or a boosting round, stands beside any counter and no prose.
        bool hasPunctuatedStep = false;
        std::size_t rows = 0;
        std::size_t countedRows = 0;     ///< With a named counter and no prose, and the same first name as the last.
        std::size_t changingResults = 0; ///< Rows whose result differs from that of the row before.
    };

    ConsoleRows(Contents& contents, StepPlan plan) : m_plan(std::move(plan)), m_phases(contents, m_plan, m_book) {}

    /// A line that is `certain` comes from a block or a pattern, and need not prove that it is data.
    Verdict add(const ConsoleLine& line, bool certain);

    /// `line` is what the bar's description and postfix say.
    Verdict addBar(const ProgressBar& bar, ConsoleLine& line);

    /// tqdm blanks its bar, prints a line, and draws the bar again. A quick bar is only up to date after that.
    void noteBlankedBar() { m_barIsBlanked = true; }

    bool holdsRow() const { return m_awaitingBar.has_value(); }

    void releaseRow();

    void addFinalValues(const ConsoleLine& line);

    bool isMetric(std::string_view name);

    /// Compares a last line that has no line end with the row before.
    LineParser::LastLine judgeLastLine(const ConsoleLine& line, std::string_view text, bool certain);

    ParsedRun& parsedRun() { return m_phases.parsedRun(); }

    /// That of the last row that was stored since the last call.
    std::optional<Step> takeStoredStep() { return std::exchange(m_storedStep, std::nullopt); }

    const StepPlan& plan() const { return m_plan; }

    const Evidence& evidence() const { return m_evidence; }

private:
    /// Of the last row that began with some name.
    struct Shape {
        std::vector<NameId> names;
        std::string lastNumber;
    };

    struct NameUse {
        std::optional<PrintedUnit> firstUnit;
        std::size_t lastRow = 0;
    };

    NameId idOf(std::string_view name);
    NameId idOf(std::string_view subject, const PrintedValue& value);
    void addValues(const ConsoleLine& line);
    void tellRepeatedNamesApart();
    bool isData(const ConsoleLine& line) const;
    bool isClosingResult(const ConsoleLine& line) const;
    void convertToFirstUnits();
    void addMeans(const ConsoleLine& line);
    void fillRow(const ConsoleLine& line);
    void noteHeading(const ConsoleLine& line, bool hasData);
    void inheritLabel(const ConsoleLine& line);
    bool adaptToKeras(const ConsoleLine& line);
    void noteEvidence(const ConsoleLine& line);
    Verdict store(Row& row);

    StepPlan m_plan;
    NameIndex m_index;
    NameBook m_book;
    Phases m_phases;
    Subjects m_subjects{m_plan};
    BarTracker m_bars;
    Row m_row;
    Evidence m_evidence;
    std::optional<double> m_epoch;
    std::optional<Step> m_epochTotal;
    Split m_openLabel = Split::Unknown;   ///< Of an evaluation whose results may follow on lines of their own.
    std::vector<NameId> m_underOpenLabel; ///< The first names of those lines.
    bool m_sawCounter = false;
    bool m_sawKerasWithoutEpoch = false;
    std::optional<Step> m_kerasTotal; ///< Of this epoch's bar, once that is full.
    std::optional<Row> m_awaitingBar;
    std::optional<Step> m_barCount;
    std::optional<Step> m_storedStep;
    double m_barRate = 0;
    bool m_barIsBlanked = false;
    std::vector<const PrintedValue*> m_printed; ///< What the row's first values came from.
    std::vector<NameUse> m_uses;
    std::size_t m_rowsFilled = 0;
    std::unordered_map<NameId, Shape> m_shapes;
    std::optional<NameId> m_lastFirstName;
    std::unordered_map<NameId, double> m_lastResults;
};

} // namespace stepwatch
