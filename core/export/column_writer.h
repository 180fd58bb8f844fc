#pragma once

#include "stepwatch/export/layouts.h"

namespace stepwatch {

/// Writes text and JSON lists of numbers in order, spelling the numbers on every core.
///
/// It holds back a few MiB at most. Each method that returns false means that the stream said to stop.
class ColumnWriter {
public:
    enum class Column { Steps, Values, Times };

    ColumnWriter(const ExportFilter& filter, ExportStream& out) : m_filter(filter), m_out(out) {}

    /// Comes after all that was added so far.
    std::string text;

    /// Adds what stands between a list's brackets, for the steps that `every` keeps.
    bool addCells(const Series& series, Column column);

    bool flush();

private:
    struct Block {
        std::string before;
        Series points;
        Column column = Column::Steps;
        bool opensList = false;
        std::string_view cells{}; ///< Each with a comma before it.
        std::size_t count = 0;
    };

    void spellCells(Block& block, char* start) const;

    const ExportFilter& m_filter;
    ExportStream& m_out;
    std::vector<Block> m_blocks;
    std::string m_spelled;
    bool m_listIsEmpty = true;
};

} // namespace stepwatch
