#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_line.h"

namespace stepwatch {

/// Counts the lines of a log that look like those that were read, and were not.
class PassedOverLines {
public:
    /// A line that holds a metric's name. One is enough to speak up.
    void addLikely(std::size_t lineNumber, std::string_view text);

    /// Any other line that was not read. It counts if it speaks of a result and a decimal, or if it recurs with several
    /// named decimals that change. Three are needed.
    void addOther(std::size_t lineNumber, std::string_view text, const ConsoleLine& line);

    /// Empty if there is nothing to say.
    std::string message() const;

private:
    struct Tally {
        std::size_t count = 0;
        std::string example;

        void add(std::size_t lineNumber, std::string_view text);
    };

    bool recursWithOtherNumbers(const ConsoleLine& line);

    TextMap<double> m_lastNumbers; ///< By the first name on a line.
    Tally m_likely;
    Tally m_other;
};

/// A line of `text` that recurs with other decimal numbers in it, as a trainer's do; empty if none does.
std::string_view recurringLineWithNumbers(std::string_view text);

/// The start of a line, long enough to recognise it by.
std::string quotedLine(std::string_view line);

} // namespace stepwatch
