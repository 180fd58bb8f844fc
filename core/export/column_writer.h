#pragma once

#include "stepwatch/export/layouts.h"

namespace stepwatch {

/// Writes text and JSON lists of numbers in order, and formats the numbers on all cores.
///
/// It buffers a few MiB at most. A method returns false when the stream has asked to stop.
class ColumnWriter {
public:
    enum class Column { Steps, Values, Times };

    ColumnWriter(const ExportFilter& filter, ExportStream& out) : m_filter(filter), m_out(out) {}

    /// Append literal text here. It is written after everything that was added before.
    std::string text;

    /// Adds the elements of a JSON list, without its brackets, for the steps that the filter's `every` keeps.
    bool addCells(const Series& series, Column column);

    bool flush();

private:
    struct Block {
        std::string before;
        Series points;
        Column column = Column::Steps;
        bool opensList = false;
        std::string_view cells{}; ///< The formatted numbers, each preceded by a comma.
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
