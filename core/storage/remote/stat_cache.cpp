#include "stepwatch/storage/remote/stat_cache.h"

#include "stepwatch/storage/clock_skew.h"
#include "stepwatch/storage/remote/remote_storage.h"

#include <bit>

namespace stepwatch {
namespace {

constexpr double oneTickSeconds = 1.1;
constexpr std::uint64_t smallRemoteFileBytes = 8192;
/// A checkpoint's files are complete this long after the last of them appeared.
constexpr double stillSeconds = 60;

std::string withoutFinalSlash(const std::string& folder)
{
    return folder.ends_with('/') ? folder.substr(0, folder.size() - 1) : folder;
}

} // namespace

std::optional<std::string> StatCache::parentOf(const std::string& path) const
{
    // The home folder is in no listing under that name, and neither is a folder above it.
    if (path.size() <= m_top.size() + 1 || path == m_top + "/~" || path.ends_with("/.."))
        return std::nullopt;
    return std::string(folderOf(path));
}

std::optional<sftp::Attributes> StatCache::findLocked(const std::string& path, double since) const
{
    const auto seen = m_stats.find(path);
    const std::optional<std::string> parent = parentOf(path);
    const auto listed = parent ? m_listings.find(*parent) : m_listings.end();
    if (listed != m_listings.end() && listed->second.at >= since &&
        (seen == m_stats.end() || seen->second.at < listed->second.at))
        return sftp::Attributes();
    if (seen != m_stats.end() && seen->second.at >= since)
        return seen->second.attributes;
    const std::optional<sftp::Attributes> above = parent ? findLocked(*parent, since) : std::nullopt;
    return above && above->kind != FileKind::Folder ? std::optional(sftp::Attributes()) : std::nullopt;
}

std::optional<sftp::Attributes> StatCache::find(const std::string& path, double since) const
{
    const std::lock_guard lock(m_mutex);
    return findLocked(path, since);
}

std::optional<std::vector<sftp::Name>> StatCache::listing(const std::string& folder, double since) const
{
    const std::lock_guard lock(m_mutex);
    const auto listed = m_listings.find(withoutFinalSlash(folder));
    if (listed == m_listings.end() || listed->second.at < since)
        return std::nullopt;
    std::vector<sftp::Name> names;
    for (const std::string& name : listed->second.names) {
        if (const auto seen = m_stats.find(joinPath(folder, name)); seen != m_stats.end())
            names.push_back({name, seen->second.attributes});
    }
    return names;
}

std::size_t StatCache::lastCountIn(const std::string& folder) const
{
    const std::lock_guard lock(m_mutex);
    const auto listed = m_listings.find(withoutFinalSlash(folder));
    return listed == m_listings.end() ? 0 : listed->second.names.size();
}

std::optional<std::string> StatCache::plainParentOf(const std::string& path) const
{
    const std::lock_guard lock(m_mutex);
    const auto seen = m_stats.find(path);
    const bool isPlain = seen != m_stats.end() && seen->second.wasListed && !seen->second.attributes.isLink;
    return isPlain ? parentOf(path) : std::nullopt;
}

bool StatCache::noteLocked(const std::string& path, const sftp::Attributes& attributes, bool isListed, double now)
{
    const auto [place, isFirst] = m_stats.try_emplace(path);
    CachedStat& seen = place->second;
    const bool isNews = isFirst || !seen.attributes.hasSameState(attributes);
    if (isNews) {
        // A change that was observed here is recent, whatever the server's clock says.
        seen.wasNewThen = !isFirst || attributes.modified > m_clock.wall() - 2;
        seen.mayHaveBeenNew = !isFirst || attributes.modified > m_clock.wall() - clockSkewSeconds;
        seen.sameSince = now;
    }
    const bool isLink = isListed ? attributes.isLink : seen.attributes.isLink;
    seen.attributes = attributes;
    seen.attributes.isLink = isLink;
    seen.wasListed = seen.wasListed || isListed;
    seen.at = now;
    return isNews;
}

void StatCache::note(const std::string& path, const sftp::Attributes& attributes)
{
    const std::lock_guard lock(m_mutex);
    noteLocked(path, attributes, false, m_clock.steady());
}

bool StatCache::noteListing(const std::string& folder, std::span<const sftp::Name> names)
{
    const std::lock_guard lock(m_mutex);
    const auto [place, isFirst] = m_listings.try_emplace(withoutFinalSlash(folder));
    Listing now{m_clock.steady(), {}};
    bool isNews = isFirst || place->second.names.size() != names.size();
    for (const auto& [name, attributes] : names) {
        isNews = noteLocked(joinPath(folder, name), attributes, true, now.at) || isNews;
        now.names.push_back(name);
    }
    for (const std::string& name : place->second.names) {
        if (const auto seen = m_stats.find(joinPath(folder, name)); seen != m_stats.end() && seen->second.at < now.at) {
            m_stats.erase(seen);
            isNews = true;
        }
    }
    place->second = std::move(now);
    return isNews;
}

bool StatCache::renewIfFolderIsStill(const std::string& path, double since)
{
    const std::lock_guard lock(m_mutex);
    const auto file = m_stats.find(path);
    const auto folder = m_stats.find(folderOf(path));
    if (file == m_stats.end() || folder == m_stats.end() || folder->second.at < since)
        return false;
    const CachedStat& around = folder->second;
    const bool wasOld = !around.wasNewThen && around.attributes.modified <
                                                  m_clock.wall() - (m_clock.steady() - around.sameSince) - stillSeconds;
    if (file->second.at < around.sameSince + (wasOld ? 0 : stillSeconds))
        return false;
    file->second.at = m_clock.steady();
    return true;
}

void StatCache::markRewritten(const std::string& path)
{
    const std::lock_guard lock(m_mutex);
    m_rewritten.insert(path);
}

bool StatCache::isRewritten(const std::string& path) const
{
    const std::lock_guard lock(m_mutex);
    return m_rewritten.contains(path);
}

FileInfo StatCache::infoFor(const std::string& path, const sftp::Attributes& attributes) const
{
    FileInfo info = infoOf(path, attributes);
    const std::lock_guard lock(m_mutex);
    const auto seen = m_stats.find(path);
    if (seen == m_stats.end() || !seen->second.wasNewThen || seen->second.at >= seen->second.sameSince + oneTickSeconds)
        return info;
    if (info.kind == FileKind::Folder ||
        (info.kind == FileKind::File && (info.size <= smallRemoteFileBytes || m_rewritten.contains(path))))
        info.version ^= std::bit_cast<std::uint64_t>(seen->second.at);
    return info;
}

std::uint64_t StatCache::versionForCopies(const std::string& path, const sftp::Attributes& attributes) const
{
    const std::uint64_t version = infoOf(path, attributes).version;
    const std::lock_guard lock(m_mutex);
    const auto found = m_stats.find(path);
    if (found == m_stats.end())
        return version;
    const CachedStat& seen = found->second;
    // The second tick allows for the time that a reply is on its way.
    const bool isSettled = !seen.mayHaveBeenNew || seen.at >= seen.sameSince + 2 * oneTickSeconds;
    return isSettled ? version : version ^ std::bit_cast<std::uint64_t>(seen.at);
}

} // namespace stepwatch
