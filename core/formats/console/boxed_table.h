#pragma once

#include "stepwatch/formats/console/console_line.h"

#include <string>

namespace stepwatch {

/// The tables of Stable-Baselines3 and its kin: `| name | value |` between rules of dashes, with `| time/ | |` heading
/// the indented names below it. It must see every line, in order.
class BoxedTable {
public:
    /// Returns whether the line belongs to a table. At the closing rule, `table` gets all of it as one line, whose
    /// views last until the next call.
    bool read(std::string_view text, ConsoleLine& table);

    /// Whether `text` is the rule that would close a table with values.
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
