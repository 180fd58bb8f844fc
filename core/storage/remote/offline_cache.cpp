#include "stepwatch/storage/remote/offline_cache.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/storage/remote/remote_storage.h"

#include <fmt/format.h>

#include <bit>

namespace stepwatch {
namespace {

std::string keyOfListing(const std::string& folder)
{
    return "listing " + (folder.ends_with('/') ? folder : folder + "/");
}

FileInfo infoOfCopy(const std::string& path, const Copy& copy)
{
    const Copy::Original& original = copy.original();
    FileInfo info = infoOf(path, {FileKind::File, false, original.size, static_cast<std::uint32_t>(original.modified)});
    // What is read from a partial or patched copy must not be kept as if it came from that version of the file.
    const bool isExact = original.covers(original.version, 0, original.size);
    info.version = original.version ^ (isExact ? 0 : std::bit_cast<std::uint64_t>(copy.savedAt()));
    return info;
}

} // namespace

void OfflineCache::keepListing(const std::string& folder, std::span<const sftp::Name> names, bool isNews)
{
    std::unique_lock lock(m_mutex);
    const double now = Clock::system().steady();
    if (double& keptAt = m_keptAt[folder]; isNews || now - keptAt > 60)
        keptAt = now;
    else
        return;
    lock.unlock();
    // No name holds a slash or a null.
    std::string text;
    for (const auto& [name, attributes] : names) {
        fmt::format_to(std::back_inserter(text), "{}/{}/{:d}/{}/{}", name, static_cast<int>(attributes.kind),
                       attributes.isLink, attributes.size, attributes.modified);
        text += '\0';
    }
    m_copies.keep(keyOfListing(folder), text);
}

void OfflineCache::keepRealPath(const std::string& path, const std::string& real)
{
    m_copies.keep("real " + path, real);
}

std::optional<std::string> OfflineCache::realPath(const std::string& path) const
{
    const std::optional<Copy> copy = m_copies.open("real " + path, false);
    return copy && copy->length() > 0 ? std::optional(copy->text(0, copy->length())) : std::nullopt;
}

void OfflineCache::noteAge(const std::string& path, const Copy& copy) const
{
    const std::lock_guard lock(m_mutex);
    if (path == m_root)
        m_asOf = copy.savedAt();
}

std::shared_ptr<const OfflineCache::Listing> OfflineCache::listingOf(const std::string& folder) const
{
    std::unique_lock lock(m_mutex);
    if (const auto known = m_listings.find(folder); known != m_listings.end())
        return known->second;
    lock.unlock();
    std::shared_ptr<Listing> listing;
    if (const std::optional<Copy> copy = m_copies.open(keyOfListing(folder), false); copy && copy->savedAt() > 0) {
        noteAge(folder, *copy);
        listing = std::make_shared<Listing>();
        const std::string text = copy->text(0, copy->length());
        for (const std::string_view entry : split(text, '\0')) {
            const std::vector<std::string_view> fields = split(entry, '/');
            const auto number = [&](std::size_t i) { return parseInteger(fields[i]).value_or(0); };
            if (fields.size() == 5)
                (*listing)[std::string(fields[0])] = {static_cast<FileKind>(number(1)), number(2) != 0,
                                                      static_cast<std::uint64_t>(number(3)),
                                                      static_cast<std::uint32_t>(number(4))};
        }
    }
    lock.lock();
    return m_listings[folder] = listing;
}

Result<std::vector<FolderEntry>> OfflineCache::list(const std::string& folder) const
{
    const auto listing = listingOf(folder);
    if (!listing)
        return failure("there is no local copy of it");
    // The entries get no versions, since a cached file may be older than the listing.
    std::vector<FolderEntry> entries;
    for (const auto& [name, attributes] : *listing)
        entries.push_back({name, attributes.kind, attributes.isLink});
    return entries;
}

bool OfflineCache::isPlainEntry(const std::string& path) const
{
    const auto listing = path == m_root ? nullptr : listingOf(std::string(folderOf(path)));
    const auto entry = listing ? listing->find(fileNameOf(path)) : Listing::const_iterator();
    return listing && entry != listing->end() && !entry->second.isLink;
}

Result<FileInfo> OfflineCache::stat(const std::string& path) const
{
    const auto around = path == m_root ? nullptr : listingOf(std::string(folderOf(path)));
    std::optional<sftp::Attributes> listed;
    if (around) {
        const auto entry = around->find(fileNameOf(path));
        listed = entry == around->end() ? sftp::Attributes() : entry->second;
        if (listed->kind != FileKind::File)
            return infoOf(path, *listed);
    } else if (listingOf(path)) {
        return infoOf(path, {FileKind::Folder});
    }
    if (const auto copy = m_copies.open(keyOfFile(path), false); copy && copy->savedAt() > 0) {
        noteAge(path, *copy);
        return infoOfCopy(path, *copy);
    }
    if (path == m_root)
        return failure("there is no local copy of it");
    FileInfo info = infoOf(path, listed.value_or(sftp::Attributes()));
    info.version ^= listed ? 1 : 0;
    return info;
}

Result<BytesRead> OfflineCache::read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const
{
    const Result<FileInfo> info = stat(path);
    if (!info || info->kind != FileKind::File || offset >= info->size)
        return info.map([](const FileInfo& found) { return BytesRead{0, found}; });
    const std::optional<Copy> copy = m_copies.open(keyOfFile(path), false);
    if (!copy || copy->length() == 0)
        return failure("there is no local copy of it");
    if (copy->length() < std::min(copy->original().size, offset + buffer.size()))
        return failure("the local copy has only its first " + counted(copy->length(), "byte"));
    return BytesRead{copy->read(offset, buffer), infoOfCopy(path, *copy)};
}

std::optional<double> OfflineCache::asOf() const
{
    const std::lock_guard lock(m_mutex);
    return m_asOf;
}

} // namespace stepwatch
