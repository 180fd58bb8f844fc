#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/console/phases.h"
#include "stepwatch/formats/console/progress_bar.h"
#include "stepwatch/formats/console/subjects.h"
#include "stepwatch/formats/follow/line_parser.h"

namespace stepwatch {

/// Turns the lines of one log into rows. It keeps the context from earlier lines: the epoch, the progress bar, and
/// which names are metrics.
class ConsoleRows {
public:
    enum class Verdict {
        Stored,
        NoData,     ///< A heading, a remark, a setting or prose.
        PassedOver, ///< The line holds a metric, but no step could be found for it.
    };

    /// Evidence, from the lines so far, that the file is a training log.
    struct Evidence {
        bool namesStepAndMetric = false;
        /// Some line has a result or a boosting round, a counter of any kind, and no prose.
        bool countsResults = false;
        bool hasPunctuatedStep = false;
        std::size_t rows = 0;
        /// Rows with a named counter, no prose, and the same first name as the row before.
        std::size_t countedRows = 0;
        std::size_t changingResults = 0; ///< Rows whose result differs from that of the row before.
    };

    ConsoleRows(Contents& contents, StepPlan plan) : m_plan(std::move(plan)), m_phases(contents, m_plan, m_book) {}

    /// Adds a line. `certain` means that it came from a block or a pattern, so it is taken as data without checks.
    Verdict add(const ConsoleLine& line, bool certain);

    /// Adds a progress bar. `line` holds the values parsed from the bar's description and postfix.
    Verdict addBar(const ProgressBar& bar, ConsoleLine& line);

    /// tqdm blanks its bar, prints a line, and redraws the bar. A fast bar's count is current only after that redraw.
    void noteBlankedBar() { m_barIsBlanked = true; }

    bool holdsRow() const { return m_awaitingBar.has_value(); }

    void releaseRow();

    void addFinalValues(const ConsoleLine& line);

    bool isMetric(std::string_view name);

    /// Judges whether an unterminated last line is complete, by comparing it with the row before.
    LineParser::LastLine judgeLastLine(const ConsoleLine& line, std::string_view text, bool certain);

    ParsedRun& parsedRun() { return m_phases.parsedRun(); }

    /// The step of the last row stored since the previous call; nullopt if none was.
    std::optional<Step> takeStoredStep() { return std::exchange(m_storedStep, std::nullopt); }

    const StepPlan& plan() const { return m_plan; }

    const Evidence& evidence() const { return m_evidence; }

private:
    /// The names and the last number of the latest row that began with a given name.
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
    Split m_openLabel = Split::Unknown;   ///< The split of an evaluation whose results may follow on separate lines.
    std::vector<NameId> m_underOpenLabel; ///< The first name on each line that inherited `m_openLabel`.
    bool m_sawCounter = false;
    bool m_sawKerasWithoutEpoch = false;
    std::optional<Step> m_kerasTotal; ///< The total of this epoch's Keras bar, once the bar is full.
    std::optional<Row> m_awaitingBar;
    std::optional<Step> m_barCount;
    std::optional<Step> m_storedStep;
    double m_barRate = 0;
    bool m_barIsBlanked = false;
    std::vector<const PrintedValue*> m_printed; ///< The printed values behind the first values of `m_row`.
    std::vector<NameUse> m_uses;
    std::size_t m_rowsFilled = 0;
    std::unordered_map<NameId, Shape> m_shapes;
    std::optional<NameId> m_lastFirstName;
    std::unordered_map<NameId, double> m_lastResults;
};

} // namespace stepwatch
