#pragma once

#include "stepwatch/base/text/text.h"

namespace stepwatch {

/// One line for pasting into a spreadsheet, with cells quoted where they need it. A single cell gives its plain text.
inline std::string tabSeparated(std::vector<std::string> cells)
{
    for (std::string& cell : cells) {
        if (cells.size() == 1 || !containsAny(cell, {"\t", "\n", "\""}))
            continue;
        std::string quoted = "\"";
        for (const char c : cell)
            quoted.append(c == '"' ? 2 : 1, c);
        cell = quoted + "\"";
    }
    return joined(cells, "\t");
}

} // namespace stepwatch
