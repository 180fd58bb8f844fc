#pragma once

#include "stepwatch/formats/console/console_rows.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/last_words.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/console/line_reader.h"
#include "stepwatch/formats/console/passed_over.h"
#include "stepwatch/formats/console/rank_failures.h"

namespace stepwatch {

/// The offset of the first line of a log that gave values at a step.
struct LogMark {
    Step step = 0;
    std::uint64_t offset = 0;
};

/// Parses a console log. It cleans each line and cuts it at progress bars; LineReader and the user's patterns parse the
/// pieces, and ConsoleRows stores them. What is not stored is counted in the ledger.
class ConsoleParser : public LineParser {
public:
    struct Options {
        PatternsPtr patterns = {};
        bool onlyPatterns = false; ///< Read only lines that match `patterns`, since nothing else recognised the log.
        StepPlan plan = {};
        std::shared_ptr<std::vector<LogMark>> marks = {}; ///< If not null, receives the offset of each step.
        ReadingChoice choice = {};
    };

    ConsoleParser() : ConsoleParser(Options()) {}

    explicit ConsoleParser(Options options);

    std::size_t consume(std::string_view bytes) override;
    std::size_t consumeTail(std::string_view bytes, IdleState idle) override;
    void transfer(StateArchive& archive) override;

    const LogEvidence& evidence() const { return m_rows.evidence; }

private:
    void readLine(std::string_view text) override;
    std::optional<RowRoute> routeOf(std::string_view line) override;
    LastLine readUnterminatedLine(std::string_view text) override;

    void parse(std::string_view text);
    bool readTaught(std::string_view text);
    std::string_view readBars(std::string_view text);
    void readPlain(std::string_view text);
    void count(ConsoleRows::Verdict verdict, std::string_view text);
    void warn(ConsoleRows::Verdict verdict, std::string_view text);
    void publish();

    Options m_options;
    LineReader m_reader;
    ConsoleRows m_rows;
    PassedOverLines m_passedOver;
    LastWords m_lastWords;
    RankFailures m_rankFailures;
    std::size_t m_runWithLastWords = 0;
    std::optional<std::pair<Step, std::optional<Step>>> m_taughtStep; ///< From a pattern that captures only the step.
    std::string m_lastStepLine;
    std::string m_settings;
    std::size_t m_unclearLines = 0;

    // These serve only the current line.
    std::size_t m_storedLine = 0; ///< The number of the last line that was stored as a row.
    std::size_t m_routedLine = 0; ///< The number of the last line whose route was given, until another line is read.
    LauncherPrefix m_launcher;
    ConsoleLine m_line;
    std::string m_scratch;
    std::string m_barText;
};

} // namespace stepwatch
