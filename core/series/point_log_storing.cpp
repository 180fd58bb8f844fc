#include "stepwatch/series/point_log.h"
#include "stepwatch/series/state_archive.h"

#include <cstring>
#include <unordered_map>

namespace stepwatch {

/// Writes logs into one batch, without changing the logs.
class PointLog::Mover {
public:
    Mover(ColumnFile& file, bool all) : m_batch(file), m_all(all) {}

    /// Writes a log's chunks, and returns its new Closed part, which still lacks its mapping.
    std::shared_ptr<Closed> write(const PointLog& log)
    {
        auto moved = log.m_closed ? std::make_shared<Closed>(*log.m_closed) : std::make_shared<Closed>();
        for (std::size_t i = 0; i < moved->held.size(); ++i)
            moved->stored.append(write(*moved->held[i]));
        moved->held = {};
        moved->stored.store(m_batch, moved->base(), m_all);
        for (StoredList<Summary>& level : moved->levels)
            level.store(m_batch, moved->base(), m_all);
        if (m_all && !log.m_open.values.empty())
            moved->last = write(log.m_open);
        return moved;
    }

    ColumnFile::Mapping finish() { return m_batch.finish(); }

private:
    /// The columns written so far, keyed by their first item's bits. Metrics of one row share times and steps, which
    /// are written once.
    template <typename T>
    using Written = std::unordered_map<std::uint64_t, std::pair<std::span<const T>, std::uint64_t>>;

    StoredChunk write(const HeldChunk& chunk)
    {
        const std::uint64_t values = m_batch.add(std::span(chunk.values));
        m_batch.add(std::span(chunk.blocks));
        return {values, writeOnce(std::span(chunk.times), m_times), writeOnce(std::span(chunk.steps), m_steps),
                chunk.firstStep, chunk.stride};
    }

    template <typename T>
    std::uint64_t writeOnce(std::span<const T> column, Written<T>& written)
    {
        if (column.empty())
            return 0;
        auto& [known, offset] = written[std::bit_cast<std::uint64_t>(column.front())];
        if (known.size() != column.size() || std::memcmp(known.data(), column.data(), column.size_bytes()) != 0) {
            known = column;
            offset = m_batch.add(column);
        }
        return offset;
    }

    ColumnFile::Batch m_batch;
    bool m_all;
    Written<double> m_times;
    Written<Step> m_steps;
};

bool PointLog::moveTo(ColumnFile& file, std::span<PointLog* const> logs, bool all)
{
    if (logs.empty() || file.hasFailed())
        return logs.empty();
    Mover mover(file, all);
    std::vector<std::shared_ptr<Closed>> moved;
    for (const PointLog* const log : logs)
        moved.push_back(mover.write(*log));
    const ColumnFile::Mapping mapping = mover.finish();
    if (!mapping)
        return false;
    for (std::size_t i = 0; i < logs.size(); ++i) {
        PointLog& log = *logs[i];
        moved[i]->mapping = mapping;
        log.m_closed = std::move(moved[i]);
        log.m_isClosedShared = false;
        if (all && !log.m_open.values.empty()) {
            log.m_openFrom = log.size();
            log.m_open = {};
            log.m_room = 0;
        }
    }
    return true;
}

void PointLog::transfer(StateArchive& archive)
{
    if (archive.isLoading())
        *this = PointLog();
    if (held() > 0)
        throw std::runtime_error("some points are not in the file");
    archive(m_openFrom, m_room, m_even.count, m_even.first, m_even.stride);
    if (m_openFrom == 0)
        return;
    if (archive.isLoading())
        editClosed().mapping = archive.columns();
    StoredChunk& last = m_closed->last;
    archive(m_closed->stored, m_closed->levels, last.values, last.times, last.steps, last.firstStep, last.stride);
}

} // namespace stepwatch
