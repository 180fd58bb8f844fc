#include "stepwatch/record/saved_files.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

#include <fcntl.h>

namespace stepwatch {
namespace {

/// A list of data paths can be this long.
constexpr std::size_t largestSavedFile = 1024 * limits::mebibyte;

std::string nameBeside(const std::string& key)
{
    const std::size_t dot = fileNameOf(key).rfind('.');
    const std::size_t stem = key.size() - (dot == std::string_view::npos ? 0 : fileNameOf(key).size() - dot);
    return key.substr(0, stem) + ".recorder" + key.substr(stem);
}

std::uint64_t checksumMember(const Json& line, std::string_view key)
{
    const std::string text = textMember(line, key);
    std::uint64_t checksum = 0;
    std::from_chars(text.data(), text.data() + text.size(), checksum, 16);
    return checksum;
}

/// The names in a saved file; nullopt unless `bytes` are a flat object of numbers, exactly as MetricSaver and OLMo-core
/// write one.
std::optional<std::vector<std::string>> namesInSavedValues(const std::string& bytes)
{
    const Json values = parseJson(bytes).value_or(Json());
    if (!values.is_object() || jsonText(values, JsonDialect::Python) != bytes ||
        !std::all_of(values.begin(), values.end(), std::mem_fn(&Json::is_number)))
        return std::nullopt;
    std::vector<std::string> names;
    for (const auto& item : values.items())
        names.push_back(item.key());
    return names;
}

} // namespace

SavedFiles::SavedFiles(std::string folder, WarningHandler onWarning)
    : m_folder(std::move(folder)), m_onWarning(std::move(onWarning))
{
    const auto list =
        readWholeFile(Storage::local(), joinPath(m_folder, folder_layout::savedFilesList), limits::documentBytes);
    m_isNew = list && list->info.kind == FileKind::Missing;
    if (!list)
        return;
    for (const std::string_view text : split(list->bytes, '\n')) {
        const Json line = parseJson(text).value_or(Json());
        if (!checkFormatVersion(line, folder_layout::savedFilesVersion))
            return;
        if (const std::string key = textMember(line, "file"); !key.empty())
            m_entries[key] = {checksumMember(line, "checksum"), checksumMember(line, "replaced"),
                              integerMember(line, "step")};
    }
    m_mayAppend = list->bytes.ends_with('\n');
}

Result<OpenFolder> SavedFiles::folderFor(const std::string& key) const
{
    return key.starts_with('/') ? OpenFolder::make(std::string(folderOf(key)))
                                : OpenFolder::make(m_folder, folderOf(key));
}

std::optional<std::string> SavedFiles::readIfOwn(const OpenFolder& folder, const std::string& key) const
{
    const auto entry = m_entries.find(key);
    std::optional<std::string> bytes =
        entry == m_entries.end() ? std::nullopt : folder.read(std::string(fileNameOf(key)), largestSavedFile);
    const std::uint64_t checksum = stableHash(bytes.value_or(""));
    return bytes && (checksum == entry->second.checksum || checksum == entry->second.replaced) ? bytes : std::nullopt;
}

std::string SavedFiles::readOwn(const std::string& name) const
{
    const Result<OpenFolder> folder = folderFor(name);
    for (const std::string& key : {name, nameBeside(name)}) {
        if (auto bytes = folder ? readIfOwn(*folder, key) : std::nullopt)
            return std::move(*bytes);
    }
    return {};
}

void SavedFiles::adopt(const std::string& name, std::optional<Step> step,
                       const std::function<bool(const std::vector<std::string>&)>& accepts)
{
    const auto file = readWholeFile(Storage::local(), joinPath(m_folder, name), limits::recordBytes);
    const auto known = m_entries.find(name);
    if (!file || (known != m_entries.end() && known->second.checksum == stableHash(file->bytes)))
        return;
    if (const auto names = namesInSavedValues(file->bytes); names && (names->empty() || accepts(*names)))
        remember(name, {stableHash(file->bytes), 0, step});
}

void SavedFiles::remember(const std::string& key, const Entry& entry)
{
    m_entries[key] = entry;
    Json line{{"file", key}, {"checksum", fmt::format("{:016x}", entry.checksum)}};
    if (entry.replaced != 0)
        line["replaced"] = fmt::format("{:016x}", entry.replaced);
    if (entry.step)
        line["step"] = *entry.step;
    m_unsavedLines += jsonText(line, JsonDialect::Python) + "\n";
}

Result<void> SavedFiles::saveList()
{
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    if (!hidden)
        return failure(hidden.error());
    const std::string name(fileNameOf(folder_layout::savedFilesList));
    Descriptor list = m_mayAppend ? hidden->openFile(name, O_WRONLY | O_APPEND) : Descriptor();
    m_mayAppend = list && writeFully(list.get(), m_unsavedLines) == m_unsavedLines.size() && list.close();
    Result<void> saved;
    if (!m_mayAppend) {
        m_unsavedLines = fmt::format("{{\"version\": {}}}\n", folder_layout::savedFilesVersion);
        for (const auto& [key, entry] : m_entries)
            remember(key, entry);
        saved = writeFileAtomically(*hidden, name, m_unsavedLines, Durability::Cached);
        m_mayAppend = saved.has_value();
    }
    m_unsavedLines.clear();
    return saved;
}

/// Writes the file, or returns false if a file that no recorder wrote has its name.
Result<bool> SavedFiles::writeIfFree(const OpenFolder& folder, const std::string& key, std::string_view bytes,
                                     std::optional<Step> step)
{
    const std::string name(fileNameOf(key));
    const bool isTaken = folder.has(name);
    const std::optional<std::string> own = isTaken ? readIfOwn(folder, key) : std::nullopt;
    if (isTaken && !own)
        return folder.read(name, bytes.size()) == bytes;
    if (step && m_replaced)
        m_replaced->try_emplace(key, own);
    auto file = AtomicFile::create(folder, name);
    if (const auto written = file ? file->write(bytes) : failure(file.error()); !written)
        return failure(written.error());
    // List the file before writing it, so that a kill never leaves a file of ours that the next launch would not
    // recognise. If the list cannot be written now, it is written whole with the next file.
    remember(key, {stableHash(bytes), own ? stableHash(*own) : 0, step});
    std::ignore = saveList();
    return own ? file->commit(Durability::Cached).map([] { return true; }) : file->commitIfAbsent();
}

Result<void> SavedFiles::write(const std::string& folder, const std::string& name, std::string_view bytes,
                               std::optional<Step> step)
{
    const std::string path = absolutePath(joinPath(folder, name));
    std::string_view relative = path;
    skipPrefix(relative, m_folder.ends_with('/') ? m_folder : m_folder + "/");
    const std::string key(relative);
    const Result<OpenFolder> place = folderFor(key);
    if (!place)
        return failure(place.error());
    if (const Result<bool> written = writeIfFree(*place, key, bytes, step); !written || *written)
        return written.map([](bool) {});
    const std::string beside = nameBeside(key);
    const Result<bool> written = writeIfFree(*place, beside, bytes, step);
    if (written && !*written)
        return failure(fmt::format("{}: not saved, since no recorder wrote that file or {}", path, fileNameOf(beside)));
    if (constexpr std::size_t mostWarnings = 3; written && ++m_warnings <= mostWarnings)
        warn(m_onWarning, fmt::format("{} is kept, since no recorder wrote it; the recorder's own file is {}{}", path,
                                      fileNameOf(beside), m_warnings == mostWarnings ? ", and so on for others" : ""));
    return written.map([](bool) {});
}

void SavedFiles::removeAll()
{
    for (const auto& [key, entry] : m_entries) {
        if (key.starts_with('/'))
            continue;
        if (const Result<OpenFolder> folder = folderFor(key); folder && readIfOwn(*folder, key))
            ::unlinkat(folder->get(), std::string(fileNameOf(key)).c_str(), 0);
    }
    m_entries.clear();
    removeFileIn(m_folder, folder_layout::savedFilesList);
}

std::map<Step, std::string> SavedFiles::stepFiles() const
{
    std::map<Step, std::string> files;
    for (const auto& [key, entry] : m_entries) {
        if (entry.step)
            files.emplace(*entry.step, key);
    }
    return files;
}

void SavedFiles::keepReplaced(bool keeps)
{
    m_replaced.reset();
    if (keeps)
        m_replaced.emplace();
}

Result<void> SavedFiles::setAside(const std::string& finalName)
{
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    std::string archive;
    const auto archiveFolderFor = [&](const std::string& key) -> Result<OpenFolder> {
        if (!hidden)
            return failure(hidden.error());
        const Result<std::string> made = archive.empty() ? hidden->makeNumberedSubfolder("attempt-", 1) : archive;
        archive = made.value_or("");
        return made.and_then(
            [&](const std::string& name) { return OpenFolder::make(hidden->path(), joinPath(name, folderOf(key))); });
    };
    const auto replaced = m_replaced.value_or(decltype(m_replaced)::value_type());
    for (const auto& [key, bytes] : replaced) {
        if (!bytes)
            continue;
        const Result<OpenFolder> to = archiveFolderFor(key);
        if (!to)
            return failure(to.error());
        if (const auto kept = writeFileAtomically(*to, std::string(fileNameOf(key)), *bytes, Durability::Cached); !kept)
            return kept;
    }
    for (auto entry = m_entries.begin(); entry != m_entries.end();) {
        const std::string& key = entry->first;
        const bool isOfAttempt = entry->second.step || key == finalName || key == nameBeside(finalName);
        // Validate the name, since others may be able to write to the list's folder.
        if (!isOfAttempt || replaced.contains(key) || !checkFileName({}, key)) {
            ++entry;
            continue;
        }
        const Result<OpenFolder> from = folderFor(key);
        if (!from)
            return failure(from.error());
        if (readIfOwn(*from, key)) {
            const Result<OpenFolder> to = archiveFolderFor(key);
            if (!to)
                return failure(to.error());
            if (const std::string name(fileNameOf(key));
                ::renameat(from->get(), name.c_str(), to->get(), name.c_str()) != 0)
                return failure(fmt::format("{}: cannot move it aside: {}", joinPath(m_folder, key), systemErrorText()));
        }
        entry = m_entries.erase(entry);
        m_mayAppend = false;
    }
    m_replaced.reset();
    if (!archive.empty())
        warn(m_onWarning,
             fmt::format("training starts over in {}, so the earlier attempt's step files and final values "
                         "were moved to {}. Give each training its own folder.",
                         m_folder, joinPath(hidden->path(), archive)));
    return saveList();
}

} // namespace stepwatch
