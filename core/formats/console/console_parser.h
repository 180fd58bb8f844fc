#pragma once

#include "stepwatch/formats/console/boxed_table.h"
#include "stepwatch/formats/console/column_table.h"
#include "stepwatch/formats/console/console_rows.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/last_words.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/console/passed_over.h"
#include "stepwatch/formats/console/trainer_blocks.h"
#include "stepwatch/formats/follow/line_parser.h"

namespace stepwatch {

/// The offset of the first line of a log that gave values at a step.
struct LogMark {
    Step step = 0;
    std::uint64_t offset = 0;
};

/// Parses a console log. Each line goes to the first of these that accepts it: the user's patterns, the trainers'
/// blocks, a table, a progress bar, or the generic line reader.
class ConsoleParser : public LineParser {
public:
    struct Options {
        PatternsPtr patterns = {};
        bool onlyPatterns = false; ///< Read only lines that match `patterns`, since nothing else recognised the log.
        StepPlan plan = {};
        std::shared_ptr<std::vector<LogMark>> marks = {}; ///< If not null, receives the offset of each step.
    };

    ConsoleParser() : ConsoleParser(Options()) {}

    explicit ConsoleParser(Options options);

    std::size_t consume(std::string_view bytes) override;
    std::size_t consumeTail(std::string_view bytes, IdleState idle) override;

    const ConsoleRows::Evidence& evidence() const { return m_rows.evidence(); }

    std::size_t linesMatched() const { return m_linesMatched; }

    bool sawUnclearMetric() const { return m_sawUnclearMetric; }

private:
    void readLine(std::string_view text) override;
    LastLine readUnterminatedLine(std::string_view text) override;

    void parse(std::string_view text) { parse(text, m_columns); }

    void parse(std::string_view text, ColumnTable& columns);
    bool readTaught(std::string_view text);
    bool readBlock(std::string_view text);
    bool readFinalValues(std::string_view text);
    std::string_view readBars(std::string_view text);
    void readPlain(std::string_view text);
    void account(ConsoleRows::Verdict verdict, std::string_view text);
    void publish();

    /// What the next lines are expected to hold.
    enum class Expected { Anything, FinalBlock, BestRound };

    Options m_options;
    ConsoleRows m_rows;
    TrainerBlocks m_blocks;
    BoxedTable m_table;
    ColumnTable m_columns;
    PassedOverLines m_passedOver;
    LastWords m_lastWords;
    LauncherPrefix m_launcher;
    ConsoleLine m_line;
    Expected m_expected = Expected::Anything;
    std::optional<PrintedCounter> m_taughtStep; ///< The step from a user's pattern that captures only the step.
    std::string m_scratch;
    std::string m_lastStepLine;
    std::string m_settings;
    std::size_t m_linesMatched = 0;
    bool m_saidCommaIsUnclear = false;
    bool m_sawUnclearMetric = false;
};

} // namespace stepwatch
