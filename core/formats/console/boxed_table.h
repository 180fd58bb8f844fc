#pragma once

#include "stepwatch/formats/console/console_line.h"

#include <string>

namespace stepwatch {

/// Parses the tables of Stable-Baselines3 and similar tools: `| name | value |` rows between lines of dashes, where a
/// row such as `| time/ | |` is the prefix of the indented names below it. It must see every line, in order.
class BoxedTable {
public:
    /// Returns whether the line belongs to a table. At the closing line of dashes, `table` receives all the table's
    /// values as one line, whose views are valid until the next call.
    bool read(std::string_view text, ConsoleLine& table);

    /// Whether `text` is the line of dashes that would close a table that has values.
    bool isClosedBy(std::string_view text) const;

private:
    void close(ConsoleLine& table) const;

    bool m_isOpen = false;
    bool m_wasClosed = false;
    std::size_t m_strayLines = 0;
    std::string m_group;
    std::vector<std::pair<std::string, double>> m_values;
};

} // namespace stepwatch
