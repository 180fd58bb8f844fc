#include "stepwatch/series/series_builder.h"

#include "stepwatch/series/state_archive.h"

namespace stepwatch {

void SeriesBuilder::extend(Ranges& ranges, Range range)
{
    if (range.from == range.to)
        return;
    if (!ranges.empty() && ranges.back().to == range.from)
        ranges.back().to = range.to;
    else
        ranges.push_back(range);
}

void SeriesBuilder::settle()
{
    m_growing = !m_live.empty() && m_live.back().to == m_log.size();
    if (!m_live.empty())
        m_lastStep = m_log.step(m_live.back().to - 1);
}

SeriesBuilder::Ranges SeriesBuilder::takeFrom(Step step)
{
    Ranges taken;
    while (!m_live.empty()) {
        Range& last = m_live.back();
        const std::size_t cut = m_log.lowerBound(step, last.from, last.to);
        if (cut < last.to)
            taken.push_back({cut, last.to});
        last.to = cut;
        if (last.from < last.to)
            break;
        m_live.pop_back();
    }
    std::ranges::reverse(taken);
    settle();
    return taken;
}

bool SeriesBuilder::addOutOfLine(const Point& point)
{
    if (m_growing && point.step == m_lastStep) {
        m_log.replaceLast(point);
        return false;
    }
    const bool lower = !m_live.empty() && point.step < m_lastStep;
    if (Ranges taken = takeFrom(point.step); lower)
        m_abandoned.push_back(std::move(taken));
    m_log.append(point);
    extend(m_live, {m_log.size() - 1, m_log.size()});
    settle();
    return lower;
}

void SeriesBuilder::add(std::span<const Step> steps, std::span<const double> values, std::span<const double> times)
{
    if (steps.empty())
        return;
    add({steps.front(), values.front(), times.empty() ? notANumber : times.front()});
    m_log.append(steps.subspan(1), values.subspan(1), times.subspan(times.empty() ? 0 : 1));
    m_live.back().to = m_log.size();
    m_lastStep = steps.back();
}

bool SeriesBuilder::abandonFrom(Step step)
{
    Ranges taken = takeFrom(step);
    if (taken.empty())
        return false;
    m_abandoned.push_back(std::move(taken));
    return true;
}

void SeriesBuilder::goBackTo(const Point& point, bool isPresent, bool abandonsAll)
{
    Ranges taken = takeFrom(point.step);
    if (isPresent && !taken.empty() && ++taken.front().from == taken.front().to)
        taken.erase(taken.begin());
    if (abandonsAll) {
        const Ranges earlier = takeFrom(std::numeric_limits<Step>::min());
        taken.insert(taken.begin(), earlier.begin(), earlier.end());
    }
    if (!taken.empty())
        m_abandoned.push_back(std::move(taken));
    add(point);
}

void SeriesBuilder::addAbandoned(const Point& point)
{
    if (m_abandoned.empty() || m_log.step(m_abandoned.back().back().to - 1) >= point.step)
        m_abandoned.emplace_back();
    m_log.append(point);
    extend(m_abandoned.back(), {m_log.size() - 1, m_log.size()});
    settle();
}

bool SeriesBuilder::overwrite(Step step, std::optional<double> value)
{
    if (value && (m_live.empty() || step >= m_lastStep))
        return add({step, *value});
    Ranges later = takeFrom(step);
    bool lost = false;
    if (!later.empty() && m_log.step(later.front().from) == step) {
        const std::size_t old = later.front().from;
        if (value && sameValue(*value, m_log.value(old))) {
            value.reset();
        } else {
            lost = true;
            later.front().from += 1;
            // Files are replaced in rising order, so one resume makes one branch.
            if (m_abandoned.empty() || m_log.step(m_abandoned.back().back().to - 1) >= step)
                m_abandoned.emplace_back();
            extend(m_abandoned.back(), {old, old + 1});
        }
    }
    if (value)
        add({step, *value});
    for (const Range range : later)
        extend(m_live, range);
    settle();
    return lost;
}

void SeriesBuilder::fill(std::span<const Point> points)
{
    if (points.empty())
        return;
    const auto append = [&] {
        m_log.append(points.front());
        extend(m_live, {m_log.size() - 1, m_log.size()});
        points = points.subspan(1);
    };
    for (Range range : takeFrom(points.front().step)) {
        while (!points.empty() && range.from < range.to && points.front().step <= m_log.step(range.to - 1)) {
            const std::size_t cut = m_log.lowerBound(points.front().step, range.from, range.to);
            extend(m_live, {range.from, cut});
            range.from = cut + (m_log.step(cut) == points.front().step ? 1 : 0);
            append();
        }
        extend(m_live, range);
    }
    while (!points.empty())
        append();
    // Every snapshot copies the ranges, and every look-up searches them.
    if (m_live.size() > 64 + m_log.size() / 64)
        compact();
    settle();
}

void SeriesBuilder::compact()
{
    PointLog tidy;
    const auto moveToTidy = [&](Ranges& ranges) {
        const std::size_t start = tidy.size();
        for (const Range range : ranges) {
            for (std::size_t index = range.from; index < range.to; ++index)
                tidy.append(logged(index));
        }
        ranges = {{start, tidy.size()}};
    };
    std::ranges::for_each(m_abandoned, moveToTidy);
    moveToTidy(m_live);
    m_log = std::move(tidy);
}

std::size_t SeriesBuilder::thin()
{
    // Merging compares sources by their first 67 points. The head and the tail together fit in one chunk.
    constexpr std::size_t head = 68;
    constexpr std::size_t tail = 60;
    if (m_log.size() < 2 * (head + tail) - 1)
        return 0;
    const Series whole = snapshot().points;
    SeriesBuilder thinned;
    for (std::size_t i = 0; i < whole.size(); i = i + 1 == head ? std::max(head, whole.size() - tail) : i + 1)
        thinned.add(whole.at(i));
    *this = std::move(thinned);
    return whole.size() - m_log.size();
}

void SeriesBuilder::transfer(StateArchive& archive)
{
    archive(m_log, m_live, m_abandoned, m_lastStep, m_growing);
}

std::optional<Point> SeriesBuilder::lastPoint() const
{
    return m_live.empty() ? std::nullopt : std::optional(logged(m_live.back().to - 1));
}

std::optional<Point> SeriesBuilder::pointAt(Step step) const
{
    const auto range = std::ranges::lower_bound(m_live, step, {}, [&](Range item) { return m_log.step(item.to - 1); });
    if (range == m_live.end())
        return std::nullopt;
    const Point point = logged(m_log.lowerBound(step, range->from, range->to));
    return point.step == step ? std::optional(point) : std::nullopt;
}

std::optional<Step> SeriesBuilder::stepBefore(Step step) const
{
    const auto after = std::ranges::lower_bound(m_live, step, {}, [&](Range item) { return m_log.step(item.from); });
    if (after == m_live.begin())
        return std::nullopt;
    const Range range = *std::prev(after);
    return m_log.step(m_log.lowerBound(step, range.from, range.to) - 1);
}

History SeriesBuilder::snapshot() const
{
    const auto log = m_log.snapshot();
    const auto seriesOf = [&](const Ranges& ranges) {
        Series series;
        for (const Range range : ranges)
            series.extend(Series(log, range.from, range.to));
        return series;
    };
    History history{seriesOf(m_live), {}};
    history.abandoned.reserve(m_abandoned.size());
    for (const Ranges& branch : m_abandoned)
        history.abandoned.push_back(seriesOf(branch));
    return history;
}

Series seriesOfOnePoint(const Point& point)
{
    const auto log = std::make_shared<PointLog>();
    log->append(point);
    return {log, 0, 1};
}

} // namespace stepwatch
