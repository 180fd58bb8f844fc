#include "stepwatch/formats/media/media_table.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

namespace stepwatch {

MediaItem itemInLog(MediaItem::Form form, std::uint64_t offset, std::string_view bytes)
{
    return {.form = form,
            .length = static_cast<std::uint32_t>(bytes.size()),
            .offset = offset,
            .checksum = checksumOf(bytes)};
}

MediaTable::Id MediaTable::idOf(std::string_view name, MediaKind kind, const std::string& log)
{
    TextMap<Id>& known = m_idBySpelling.at(static_cast<std::size_t>(kind));
    if (const auto found = known.find(name); found != known.end())
        return found->second;
    if (name.size() > limits::nameBytes || m_entries.size() == limits::mediaNamesPerRun) {
        m_hasRefused = true;
        return refused;
    }
    std::string shown = asUtf8(trimmed(name));
    while (!m_idByName.try_emplace(shown, m_entries.size()).second)
        shown += fmt::format(" ({})", mediaKindName(kind));
    m_entries.push_back({{shown, kind}, std::make_shared<const MediaPlace>(MediaPlace{log, std::string(name)})});
    return known[std::string(name)] = m_entries.size() - 1;
}

void MediaTable::add(Id id, MediaItem item, double time)
{
    if (id == refused)
        return;
    Entry& entry = m_entries[id];
    MediaSeries& series = entry.series;
    entry.published.reset();
    series.firstTime = std::fmin(series.firstTime, time);
    series.lastTime = std::fmax(series.lastTime, time);
    if (!item.place)
        item.place = entry.place;
    if (m_zeroMayBeNoStep && item.step == 0 && entry.lastStep > 0)
        return entry.strayZeros.append(std::move(item));
    if (item.step < entry.lastStep)
        series.abandonFrom(entry.strayZeros.empty() ? item.step : std::min<Step>(item.step, 0));
    series.items.add(std::exchange(entry.strayZeros, {}));
    entry.lastStep = item.step;
    series.items.append(std::move(item));
}

void MediaTable::setCounting(Id id, MediaSeries::Counting counting)
{
    if (id != refused && m_entries[id].series.counting != counting) {
        m_entries[id].series.counting = counting;
        m_entries[id].published.reset();
    }
}

void MediaTable::abandonFrom(Step step)
{
    for (Entry& entry : m_entries) {
        entry.series.items.add(std::exchange(entry.strayZeros, {}));
        entry.series.abandonFrom(step);
        entry.lastStep = entry.series.items.steps().last;
        entry.published.reset();
    }
}

void MediaTable::noteUnshown(std::string_view noun, std::size_t count)
{
    constexpr std::size_t mostKinds = 12;
    const std::string shown = excerpt(noun);
    m_unshown[m_unshown.size() < mostKinds || m_unshown.contains(shown) ? shown : "other item"] += count;
}

std::string MediaTable::omissions() const
{
    std::vector<std::string> parts;
    for (const auto& [noun, count] : m_unshown)
        parts.push_back(counted(count, noun));
    if (m_hasRefused)
        parts.push_back(fmt::format("media past the limits of {} names and {} bytes a name",
                                    groupedNumber(limits::mediaNamesPerRun), limits::nameBytes));
    return parts.empty() ? "" : "not shown: " + joined(parts, ", ");
}

std::vector<MediaPtr> MediaTable::snapshot()
{
    std::vector<MediaPtr> all;
    all.reserve(m_entries.size());
    for (Entry& entry : m_entries) {
        if (!entry.published) {
            MediaSeries series = entry.series;
            series.items.add(entry.strayZeros);
            entry.published = std::make_shared<const MediaSeries>(std::move(series));
        }
        if (!entry.published->stepsEver().empty())
            all.push_back(entry.published);
    }
    return all;
}

} // namespace stepwatch
