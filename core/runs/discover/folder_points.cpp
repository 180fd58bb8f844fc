#include "stepwatch/runs/discover/folder_points.h"

#include "stepwatch/formats/console/line_patterns.h"

#include <fmt/format.h>

namespace stepwatch {

FolderPoints::FolderPoints(LoadFilter loadFilter, const std::optional<CacheSettings>& cache, const std::string& place)
    : m_loadFilter(std::move(loadFilter))
{
    if (cache)
        m_cache.emplace(*cache, place);
}

FolderPoints::Account FolderPoints::admit(Source& source, const Format& format, const Candidate& file, bool isLoading)
{
    if (!m_cache || (format.role == FormatRole::Companion && !format.holdsSamples))
        return {};
    const bool isTaught = format.authority == Authority::Console && file.patterns();
    Account account{fmt::format("{}\n{}\n{}\n{}\n{}", format.name, source.path(), file.choice().stepFrom,
                                file.choice().splitBy, isTaught ? joined(file.patterns()->texts(), "\n") : "")};
    account.isRestored = isLoading && m_cache->restore({account.name, &source});
    m_hasRestored = m_hasRestored || account.isRestored;
    return account;
}

void FolderPoints::decideOnThinning(std::span<const Format* const> formats, bool oneOff)
{
    // Merging compares the points of any metric to tell whether two sources are twins, or count the same steps.
    const bool areCompared = formats.size() > 1 && std::ranges::any_of(formats, [&](const Format* format) {
                                 return format != formats.front() || format->role != FormatRole::Anchor;
                             });
    m_thins = m_loadFilter.wantsWhole && !(oneOff && (areCompared || m_hasRestored));
}

ReadReport FolderPoints::read(Source& source, Account& account, ReadContext context, bool isLoading)
{
    const auto thin = [&] {
        for (ParsedRun& parsedRun : source.contents().parsedRuns)
            parsedRun.metrics.thin(m_loadFilter.wantsWhole);
    };
    // A listener must see each new point once, but does not need the points that were there at the start.
    if (m_thins && !isLoading)
        thin();
    context.wantsWhole = m_thins && isLoading ? &m_loadFilter.wantsWhole : nullptr;
    context.mayBeKept = cache() != nullptr;
    const ReadReport report = source.read(context);
    if (m_thins && isLoading)
        thin();
    for (ParsedRun& parsedRun : source.contents().parsedRuns) {
        if (m_thins && m_loadFilter.columns) {
            parsedRun.metrics.moveTo(*m_loadFilter.columns, false);
            parsedRun.samples.moveTo(*m_loadFilter.columns, false);
        }
    }
    if (FolderCache* const cache = this->cache(); cache != nullptr && report.change != ReadReport::Change::None) {
        const std::size_t points = source.contents().pointCount();
        m_points += points - std::exchange(account.points, points);
        cache->spillToDisk(source.contents(), m_points, isLoading && !report.more && !account.isRestored);
    }
    return report;
}

} // namespace stepwatch
