#pragma once

#include "app/cli/record/control_lines.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/console/strict_grammar.h"

#include <array>

namespace stepwatch::cli {

/// Turns a trainer's output into calls on a Recorder: JSON lines, control lines and console lines.
/// It never ends the recorder, since what an ending means depends on where the lines come from.
class RecordLines {
public:
    explicit RecordLines(Recorder& recorder, PatternsPtr patterns = {})
        : m_recorder(recorder), m_control(recorder), m_patterns(std::move(patterns))
    {}

    /// Stream 0 is the trainer's standard output and 1 its standard error. Bytes may be cut anywhere.
    void feed(std::size_t stream, std::string_view bytes);

    /// Reports that bytes containing `lineEnds` line ends were lost. Their lines, and the unfinished one, count as
    /// dropped.
    void skip(std::size_t stream, std::int64_t lineEnds);

    /// Reads the lines that never got their newline, and reports how many lines were unusable.
    void close();

    const ControlLines& control() const { return m_control; }

    ControlLines& control() { return m_control; }

private:
    struct Stream {
        std::string unfinished;
        bool tooLong = false;
        bool torn = false; ///< A part of the line is lost.
        std::size_t lineNumber = 1;
        StrictGrammar grammar;
    };

    void endLine(Stream& stream);
    bool readConsoleLine(Stream& stream, std::string_view line);
    bool readTaughtLine(std::string_view line);
    Result<void> readObject(const Json& line);
    Result<void> log(Step step, const Metrics& metrics);
    void refuse(const Stream& stream, const std::string& cause, bool atOnce);

    Recorder& m_recorder;
    ControlLines m_control;
    PatternsPtr m_patterns;
    Step m_lastTaughtStep = -1;
    std::array<Stream, 2> m_streams;
    bool m_sawTaughtStep = false;
    std::optional<Step> m_printedTotal;
    std::size_t m_unusable = 0;
    std::size_t m_warnings = 0;
    std::string m_firstUnusable;
};

} // namespace stepwatch::cli
