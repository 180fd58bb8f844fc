#pragma once

#include "stepwatch/formats/console/attempts.h"
#include "stepwatch/formats/console/headings.h"
#include "stepwatch/formats/console/log_evidence.h"
#include "stepwatch/formats/console/progress_bar.h"
#include "stepwatch/formats/follow/line_parser.h"

namespace stepwatch {

/// A row with all that storing it needs from its line.
struct ShapedRow : Row {
    ShapeHistory::Id shape = 0;
    LineTags tags;
    std::string words;
    Standing standing = Standing::Tidy;
    std::size_t labels = 0;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        Row::serialize(archive);
        archive(shape, tags, words, standing, labels);
    }
};

/// Turns the parsed lines of one log into rows: decides which are data, names their values, and stores them.
class ConsoleRows {
public:
    enum class Verdict {
        Stored,
        NoData,     ///< A heading, a remark, a setting or prose. The caller counts it in the ledger.
        PassedOver, ///< The line holds a metric, but no step could be found for it.
    };

    ConsoleRows(Contents& contents, StepPlan plan, ReadingChoice choice);

    /// Adds a line, and may change it.
    Verdict add(ConsoleLine& line);

    /// Notes the text of a line that `add` found to be no data.
    void noteOtherLine(const ConsoleLine& line, std::string_view text);

    /// Adds a progress bar. `line` holds the values parsed from the bar's description and postfix.
    Verdict addBar(const ProgressBar& bar, ConsoleLine& line);

    /// tqdm blanks its bar, prints a line, and redraws the bar. A fast bar's count is current only after that redraw.
    void noteBlankedBar() { m_barIsBlanked = true; }

    bool holdsRow() const { return m_awaitingBar.has_value(); }

    void releaseRow();

    /// The metric of each value of `line`, which has just been stored, and then of its epoch if that is one. Empty
    /// unless later lines that differ only in their values and a higher count can go straight to those metrics.
    std::vector<MetricTable::Id> metricsForLinesLike(const ConsoleLine& line);

    /// Counts the lines that were then stored in that way.
    void noteUnseenLines(std::size_t lines) { m_shapes.noteUnseenLines(m_row.shape, lines); }

    Step step() const { return m_attempts.step(); }

    bool isMetric(std::string_view name);

    /// Judges whether an unterminated last line is complete, by comparing it with the last line of its shape.
    LineParser::LastLine judgeLastLine(const ConsoleLine& line, std::string_view text);

    ParsedRun& parsedRun() { return m_attempts.parsedRun(); }

    /// The step of the last row stored since the previous call; nullopt if none was.
    std::optional<Step> takeStoredStep() { return std::exchange(m_storedStep, std::nullopt); }

    StepPlan& plan() { return m_plan; }

    void transfer(StateArchive& archive);

    LogEvidence evidence;

private:
    struct NameUse {
        MetricRole role = MetricRole::Unknown;
        bool mayNameSubject = false; ///< Its first words may be about the whole line, as in `Student loss`.
        std::optional<PrintedUnit> firstUnit = {};
        unsigned placedSplits = 0; ///< A bit for each Split whose lines have given the name with their own place.

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(role, mayNameSubject, firstUnit, placedSplits);
        }
    };

    NameId idOf(std::string_view name);
    void obeyChoice(ConsoleLine& line);
    void noteAlternatives(const ConsoleLine& line, const ShapeState& shape);
    void noteLabels(const ConsoleLine& line, bool isData);
    void nameValues(const ConsoleLine& line);
    bool addSubjects(const ConsoleLine& line);
    void fillRow(const ConsoleLine& line);
    bool isData(const ConsoleLine& line) const;
    bool isClosingResult(const ConsoleLine& line, const ShapeState& shape);
    void addFinalValues(const ConsoleLine& line);
    Verdict store(ShapedRow& row);
    void reviseEnding(const Row& row, Step stepBefore, std::size_t resumesBefore);

    Contents& m_contents;
    StepPlan m_plan;
    ReadingChoice m_choice;
    NameIndex m_index;
    NameBook m_book;
    std::vector<NameUse> m_uses;
    ShapeHistory m_shapes{m_contents, m_plan, m_book};
    Headings m_headings{m_plan, m_book};
    Attempts m_attempts;
    BarTracker m_bars;
    ShapedRow m_row;
    TextMap<std::string> m_firstLabels; ///< The first value of each key. A key is offered once it has had another.
    std::optional<ShapeHistory::Id> m_lastShape;
    std::map<ShapeHistory::Id, std::size_t> m_closingLines; ///< How many lines of each shape were taken as final.
    std::optional<ShapedRow> m_awaitingBar;
    std::optional<Step> m_barCount;
    double m_barRate = 0;
    bool m_barIsBlanked = false;
    std::optional<Step> m_storedStep;
};

} // namespace stepwatch
