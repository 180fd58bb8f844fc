#include "stepwatch/formats/trackers/event_folders.h"

#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/event_records.h"

#include <set>

namespace stepwatch {
namespace {

using Writers = std::set<std::string, std::less<>>;

/// The writer's host and process: `host.4100` in `events.out.tfevents.1767607200.host.4100.0.v2`. Older writers give
/// only the host.
std::string writerOf(std::string_view name)
{
    name.remove_prefix(std::min(name.find('.', name.find("tfevents.") + 9), name.size()));
    const std::vector<std::string_view> parts = split(name, '.');
    for (std::size_t i = parts.size(); i-- > 3;) {
        if (parseInteger(parts[i - 1]) && !parts[i].empty() && isDigit(parts[i].front()))
            return std::string(name.data(), parts[i].data() - 1);
    }
    return std::string(name);
}

Writers writersIn(std::span<const FolderEntry> listing)
{
    Writers writers;
    for (const FolderEntry& entry : listing) {
        if (entry.kind == FileKind::File && isEventFileName(entry.name))
            writers.insert(writerOf(entry.name));
    }
    return writers;
}

struct EventsStart {
    std::string firstTag;
    std::set<std::string> settings; ///< Each setting in its encoded form.
};

/// Reads the first records of an event file, without verifying their checksums.
EventsStart readStart(std::string_view bytes)
{
    using tfrecord::framingBytes;
    EventsStart start;
    try {
        for (int record = 0; record < 8 && bytes.size() >= framingBytes; ++record) {
            const auto length = loadLittleEndian<std::uint64_t>(bytes.data());
            if (length > bytes.size() - framingBytes)
                break;
            const std::string_view value = bytesOf(bytesOf(bytes.substr(tfrecord::headerBytes, length), 5), 1);
            if (start.firstTag.empty())
                start.firstTag = bytesOf(value, 1);
            if (bytesOf(value, 1) == "_hparams_/session_start_info")
                forEachField(bytesOf(bytesOf(bytesOf(bytesOf(value, 9), 1), 2), 3), 1,
                             [&](std::string_view setting) { start.settings.emplace(setting); });
            bytes.remove_prefix(length + framingBytes);
        }
    } catch (const protozero::exception&) {
        return {};
    }
    return start;
}

std::optional<EventFileRole> roleOf(std::string_view subfolder, std::string tag)
{
    if (tag.starts_with("_hparams_/"))
        return EventFileRole{EventFileRole::Kind::Hyperparameters};
    // tensorboardX nests `tag/key`, and torch writes `tag_key` with the tag's slashes replaced.
    bool isKey = !tag.empty() && skipPrefix(subfolder, tag + "/");
    std::ranges::replace(tag, '/', '_');
    isKey = isKey || (!tag.empty() && skipPrefix(subfolder, tag + "_"));
    return isKey ? std::optional(EventFileRole{EventFileRole::Kind::Scalars, std::string(subfolder)}) : std::nullopt;
}

class HelperSearch {
public:
    HelperSearch(const Storage& storage, const std::string& folder, Writers writers)
        : m_storage(storage), m_folder(folder), m_writers(std::move(writers))
    {}

    std::vector<std::string> search(std::span<const FolderEntry> listing)
    {
        for (const FolderEntry& entry : listing) {
            if (entry.kind == FileKind::Folder && !entry.name.starts_with('.') && !checkpointStep(entry.name))
                visit(entry.name);
        }
        // One writer may report a whole sweep, with a folder for each trial's settings.
        if (m_settings.size() <= 1)
            m_helpers.insert(m_helpers.end(), m_reports.begin(), m_reports.end());
        return std::move(m_helpers);
    }

private:
    bool visit(const std::string& subfolder)
    {
        constexpr std::ptrdiff_t deepest = 4;
        const auto listing = m_storage.listNames(joinPath(m_folder, subfolder)).value_or(std::vector<FolderEntry>());
        const auto file = std::ranges::find_if(listing, isEventFileName, &FolderEntry::name);
        if (file != listing.end())
            return visitFile(subfolder, file->name);
        const bool holdsOnlyHelpers =
            !listing.empty() && std::ranges::count(subfolder, '/') < deepest &&
            std::ranges::all_of(listing, [&](const FolderEntry& entry) {
                return entry.kind == FileKind::Folder && !entry.isLink && visit(joinPath(subfolder, entry.name));
            });
        if (holdsOnlyHelpers)
            m_helpers.push_back(subfolder);
        return holdsOnlyHelpers;
    }

    bool visitFile(const std::string& subfolder, const std::string& name)
    {
        if (!m_writers.contains(writerOf(name)))
            return false;
        Candidate file(m_storage, m_folder, joinPath(subfolder, name), false);
        EventsStart start = readStart(file.bytes(64 * limits::kibibyte));
        const auto role = roleOf(subfolder, start.firstTag);
        const bool isReport = role && role->kind == EventFileRole::Kind::Hyperparameters;
        if (role)
            (isReport ? m_reports : m_helpers).push_back(subfolder);
        if (isReport)
            m_settings.insert(std::move(start.settings));
        return role && !isReport;
    }

    const Storage& m_storage;
    const std::string& m_folder;
    Writers m_writers;
    std::vector<std::string> m_helpers;
    std::vector<std::string> m_reports;
    std::set<std::set<std::string>> m_settings;
};

bool holdsKerasFolders(const Storage& storage, const std::string& folder, std::span<const FolderEntry> listing)
{
    const auto writersBelow = [&](std::string_view name) {
        const bool isThere = std::ranges::find(listing, name, &FolderEntry::name) != listing.end();
        return isThere ? writersIn(storage.listNames(joinPath(folder, name)).value_or(std::vector<FolderEntry>()))
                       : Writers();
    };
    const Writers validating = writersBelow("validation");
    return !validating.empty() && std::ranges::any_of(writersBelow("train"), [&](const std::string& name) {
        return validating.contains(name);
    });
}

} // namespace

bool isEventFileName(std::string_view name)
{
    return contains(fileNameOf(name), "tfevents") && !isOneOf(extensionOf(name), {"csv", "json", "txt", "log", "gz"});
}

std::string EventFileRole::nameOf(std::string_view tag) const
{
    if (kind == Kind::Scalars)
        return joinPath(tag, key);
    // Keras uses the same tags for both, apart from those that it draws against the iterations.
    return (kind == Kind::KerasValidation && !tag.starts_with("evaluation_") ? "val/" : "") + std::string(tag);
}

std::vector<std::string> eventHelperFolders(const Storage& storage, const std::string& folder,
                                            std::span<const FolderEntry> listing)
{
    if (std::ranges::find(listing, FileKind::Folder, &FolderEntry::kind) == listing.end())
        return {};
    Writers writers = writersIn(listing);
    std::vector<std::string> helpers = writers.empty()
                                           ? std::vector<std::string>()
                                           : HelperSearch(storage, folder, std::move(writers)).search(listing);
    if (holdsKerasFolders(storage, folder, listing))
        helpers.insert(helpers.end(), {"train", "validation"});
    return helpers;
}

std::optional<EventFileRole> roleInHelperFolder(Candidate& file)
{
    const std::string_view subfolder = folderOf(file.name());
    if (subfolder == "train" || subfolder.starts_with("runs/"))
        return EventFileRole();
    if (subfolder == "validation")
        return EventFileRole{EventFileRole::Kind::KerasValidation};
    return roleOf(subfolder, readStart(file.bytes(64 * limits::kibibyte)).firstTag);
}

} // namespace stepwatch
