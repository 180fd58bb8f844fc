#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_line.h"

namespace stepwatch {

/// Counts the lines of a log that look like data but were not read, in order to warn of them.
class PassedOverLines {
public:
    /// Counts a skipped line that holds a metric's name. One such line is enough for a warning.
    void addLikely(std::size_t lineNumber, std::string_view text);

    /// Counts any other skipped line if it mentions a result and a decimal number, or if it recurs with several named
    /// decimals that change. Three such lines are needed for a warning.
    void addOther(std::size_t lineNumber, std::string_view text, const ConsoleLine& line);

    /// The warning about skipped lines; empty if none is due.
    std::string message() const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_lastNumbers, m_likely.count, m_likely.example, m_other.count, m_other.example);
    }

private:
    struct Tally {
        std::size_t count = 0;
        std::string example;

        void add(std::size_t lineNumber, std::string_view text);
    };

    bool recursWithOtherNumbers(const ConsoleLine& line);

    TextMap<double> m_lastNumbers; ///< Keyed by the first name on a line.
    Tally m_likely;
    Tally m_other;
};

/// Finds a line of `text` that recurs with different decimal numbers, as a trainer's lines do; empty if there is none.
std::string_view recurringLineWithNumbers(std::string_view text);

/// The start of a line, long enough to recognise it by.
std::string quotedLine(std::string_view line);

} // namespace stepwatch
