#include "stepwatch/cache/folder_cache.h"

#include "stepwatch/base/os/mapped_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/cache/reading_identity.h"
#include "stepwatch/series/state_archive.h"
#include "stepwatch/storage/remote/copies.h"

#include <sstream>

#include <sys/resource.h>

namespace stepwatch {
namespace {

const std::string& thisBoot()
{
    static const std::string boot = platform::bootIdentity();
    return boot;
}

/// An upper bound on the bytes that `contents` take in a ColumnFile: each point with its time, its step and its share
/// of the pyramid, plus the unfilled ends of each metric's lists.
std::uint64_t mostBytesFor(const Contents& contents)
{
    std::uint64_t bytes = 28 * contents.pointCount();
    for (const ParsedRun& parsedRun : contents.parsedRuns)
        bytes += 256 * (parsedRun.metrics.size() + parsedRun.samples.size());
    return bytes;
}

} // namespace

std::optional<CacheSettings> CacheSettings::ofUser()
{
    for (const auto resource : {RLIMIT_AS, RLIMIT_FSIZE}) {
        if (rlimit limit{}; ::getrlimit(resource, &limit) != 0 || limit.rlim_cur < 4 * limits::cacheBytes)
            return std::nullopt;
    }
    const std::optional<CacheFolder> folder = CacheFolder::ofUser();
    return folder ? std::optional(CacheSettings{*folder}) : std::nullopt;
}

FolderCache::FolderCache(CacheSettings settings, const std::string& place)
    : m_settings(std::move(settings)), m_key("points of " + place), m_lostMappings(lostMappings())
{}

void FolderCache::open()
{
    std::optional<Copy> copy = Copies(m_settings.folder).open(m_key, false);
    if (!copy)
        return;
    std::istringstream bytes(copy->text(0, copy->length()));
    copy.reset();
    // Check the identity first, since the rest of the manifest is readable only by the same build.
    if (std::string identity; !std::getline(bytes, identity, '\0') || identity != readingIdentity())
        return;
    Manifest manifest;
    StateArchive(bytes, nullptr)(manifest);
    if (manifest.ledger.end() > 2 * manifest.usefulBytes + limits::mebibyte)
        return;
    if (thisBoot().empty() || manifest.boot != thisBoot())
        manifest.ledger.fingerprint = {};
    m_columns = ColumnFile::reopen(m_settings.folder.companionFor(m_key), manifest.ledger);
    if (!m_columns)
        return;
    // Saving a new fingerprint saves the next process from verifying the file, but only if the boot id is known.
    m_hasNews = !thisBoot().empty() && m_columns->ledger().fingerprint != manifest.ledger.fingerprint;
    m_countedBytes = manifest.ledger.end();
    m_manifest = std::move(manifest);
}

bool FolderCache::restore(const Named& named)
{
    try {
        if (!m_isOpen) {
            m_isOpen = true;
            open();
        }
        const auto kept = m_manifest.sources.find(named.name);
        if (kept == m_manifest.sources.end() || kept->second.state.empty())
            return false;
        std::istringstream bytes(std::exchange(kept->second.state, {}));
        StateArchive archive(bytes, m_columns->mapping());
        named.source->restore(archive);
        return true;
    } catch (const std::runtime_error&) {
        return false;
    }
}

ColumnFile* FolderCache::columnsToFill()
{
    const std::scoped_lock lock(m_mutex);
    if (!m_columns && !m_hasTriedToCreate) {
        m_hasTriedToCreate = true;
        if (m_settings.folder.create())
            m_columns = ColumnFile::create(m_settings.folder.companionFor(m_key));
    }
    return m_columns && !m_columns->hasFailed() ? m_columns.get() : nullptr;
}

void FolderCache::noteGrowth()
{
    const std::scoped_lock lock(m_mutex);
    if (const std::uint64_t end = m_columns->end(); end > m_countedBytes)
        m_settings.folder.noteWritten(end - std::exchange(m_countedBytes, end));
}

void FolderCache::spillToDisk(Contents& contents, std::size_t pointsInFolder, bool all)
{
    ColumnFile* const columns = pointsInFolder < m_settings.leastPoints ? nullptr : columnsToFill();
    if (columns == nullptr)
        return;
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        for (MetricTable* const table : {&parsedRun.metrics, &parsedRun.samples}) {
            if (all || table->heldInFullChunks() >= m_settings.leastPoints / 2)
                table->moveTo(*columns, all);
        }
    }
    noteGrowth();
}

IncidentsPtr FolderCache::incidentsOf(const std::string& runId, std::uint64_t version) const
{
    const auto known = m_manifest.incidents.find(runId);
    return known != m_manifest.incidents.end() && known->second.first == version ? known->second.second : nullptr;
}

void FolderCache::noteIncidents(const std::string& runId, std::uint64_t version, IncidentsPtr incidents)
{
    m_manifest.incidents[runId] = {version, std::move(incidents)};
    m_hasNews = true;
}

bool FolderCache::isBehind(std::size_t pointsInFolder) const
{
    const auto [fewer, more] = std::minmax(pointsInFolder, m_manifest.points);
    return more - fewer >= std::max(m_settings.leastPoints, m_manifest.points / 8);
}

void FolderCache::keep(std::span<const Named> sources, std::size_t pointsInFolder)
{
    const auto hasComeToRest = [&](const Named& named) {
        const auto kept = m_manifest.sources.find(named.name);
        const std::uint64_t version = named.source->exactVersion();
        return version != 0 && (kept == m_manifest.sources.end() || kept->second.exactVersion != version);
    };
    if (!isBehind(pointsInFolder) && !(isInUse() && (m_hasNews || std::ranges::any_of(sources, hasComeToRest))))
        return;
    m_hasNews = false;
    m_manifest.points = pointsInFolder;
    m_manifest.usefulBytes = 0;
    m_manifest.sources.clear();
    for (const auto& [name, source] : sources) {
        spillToDisk(source->contents(), m_settings.leastPoints, true);
        if (!m_columns || m_columns->hasFailed())
            return;
        std::ostringstream state;
        StateArchive archive(state);
        const bool isSaved = source->save(archive);
        m_manifest.sources[name] = {source->exactVersion(), isSaved ? std::move(state).str() : ""};
        m_manifest.usefulBytes += mostBytesFor(source->contents());
    }
    if (!m_columns)
        return;
    m_manifest.boot = thisBoot();
    m_manifest.ledger = m_columns->ledger();
    std::ostringstream bytes;
    bytes << readingIdentity() << '\0';
    StateArchive archive(bytes);
    archive(m_manifest);
    if (isSound())
        Copies(m_settings.folder).keep(m_key, bytes.view());
    for (auto& [name, kept] : m_manifest.sources)
        kept.state = std::string();
}

bool FolderCache::isSound() const
{
    return !m_columns || (lostMappings() == m_lostMappings && m_columns->isSound());
}

} // namespace stepwatch
