#pragma once

#include "stepwatch/formats/console/line_reader.h"

namespace stepwatch {

/// Values from a console log whose step is known for certain.
struct ConsoleRecord {
    Step step = 0;
    std::optional<Step> totalSteps;
    std::vector<std::pair<std::string, double>> values;
};

/// Parses console lines for `stepwatch record`, accepting only those that name their step explicitly. A misread line
/// would be recorded permanently, so it never guesses. It must see every line, in order.
class StrictGrammar {
public:
    /// Returns nullopt for a line that names no step. A block's header gives a record without values.
    std::optional<ConsoleRecord> read(std::string_view text);

private:
    LineReader m_reader;
    ConsoleLine m_line;
    std::string m_lastStepLine;
};

} // namespace stepwatch
