#include "stepwatch/export/column_writer.h"

#include "stepwatch/base/os/parallel.h"
#include "stepwatch/base/text/numbers.h"

#include <charconv>

namespace stepwatch {
namespace {

constexpr std::size_t blockPoints = 2048;
constexpr std::size_t batchBlocks = 128;
constexpr std::size_t blockBytes = blockPoints * (numberBytes + 1);

char* spellNumber(char* at, double value, bool isTime)
{
    if (std::isfinite(value))
        return writePythonNumber(at, value);
    if (isTime)
        return std::copy_n("null", 4, at);
    *at = '"';
    return std::copy_n("\"", 1, writePythonNumber(at + 1, value));
}

} // namespace

bool ColumnWriter::addCells(const Series& series, Column column)
{
    for (std::size_t from = 0; from < series.size(); from += blockPoints) {
        m_blocks.push_back({std::exchange(text, {}), series.slice(from, std::min(from + blockPoints, series.size())),
                            column, from == 0});
        if (m_blocks.size() == batchBlocks && !flush())
            return false;
    }
    return true;
}

void ColumnWriter::spellCells(Block& block, char* const start) const
{
    const Series& points = block.points;
    const bool isTime = block.column == Column::Times;
    char* at = start;
    std::size_t count = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (m_filter.every != 1 && !m_filter.keepsStep(points.step(i)))
            continue;
        ++count;
        *at++ = ',';
        at = block.column == Column::Steps ? std::to_chars(at, at + numberBytes, points.step(i)).ptr
                                           : spellNumber(at, isTime ? points.time(i) : points.value(i), isTime);
    }
    block.cells = {start, at};
    block.count = count;
}

bool ColumnWriter::flush()
{
    m_spelled.resize(std::max(m_spelled.size(), m_blocks.size() * blockBytes));
    HelperThreads().forEach(m_blocks.size(),
                            [&](std::size_t i) { spellCells(m_blocks[i], &m_spelled[i * blockBytes]); });
    for (const Block& block : std::exchange(m_blocks, {})) {
        m_listIsEmpty = m_listIsEmpty || block.opensList;
        m_out.text += block.before;
        if (block.count > 0) {
            m_out.text.append(block.cells, m_listIsEmpty ? 1 : 0);
            m_listIsEmpty = false;
        }
        if (!m_out.passOn(block.column == Column::Values ? block.count : 0))
            return false;
    }
    m_out.text += std::exchange(text, {});
    return true;
}

} // namespace stepwatch
