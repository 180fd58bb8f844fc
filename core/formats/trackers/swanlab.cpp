#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/follow/prepare_snapshots.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/formats/trackers/swanlab_records.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr std::string_view swanLabIndexName = "runs.swanlab";

bool isSwanLabRecordFile(const FolderEntry& entry)
{
    return entry.kind == FileKind::File && entry.name.ends_with(".swanlab") && entry.name != swanLabIndexName;
}

bool isSwanLabRun(const Storage& storage, const std::string& folder, std::span<const FolderEntry> listing)
{
    const auto exists = [&](const std::string& path) {
        return storage.stat(path).value_or(FileInfo{}).kind == FileKind::File;
    };
    const auto isWandbFile = [](const FolderEntry& entry) { return entry.name.ends_with(".wandb"); };
    return std::ranges::any_of(listing, isSwanLabRecordFile) ||
           (fileNameOf(folder).starts_with("run-2") && std::ranges::none_of(listing, isWandbFile) &&
            (exists(joinPath(folderOf(folder), swanLabIndexName)) ||
             exists(joinPath(folder, "files/swanlab-metadata.json"))));
}

/// For `logs/<column>/<n>.log`, the column and n.
std::optional<std::pair<std::string, std::int64_t>> swanLabSliceOf(std::string_view name)
{
    if (!skipPrefix(name, "logs/") || !name.ends_with(".log") || !contains(name, "/"))
        return std::nullopt;
    const std::optional<std::int64_t> number = parseInteger(fileNameOf(name.substr(0, name.size() - 4)));
    return number ? std::optional(std::pair(std::string(folderOf(name)), *number)) : std::nullopt;
}

/// Follows the layout of releases before 0.8: a folder for each metric, with a file of JSON lines for each thousand
/// values. The metrics' names and the run's state are in a SQLite index beside the run's folder.
class SwanLabLogsSource : public Source {
public:
    explicit SwanLabLogsSource(const Candidate& file) : Source(joinPath(file.folder(), "logs")), m_folder(file.folder())
    {
        m_slices[*swanLabSliceOf(file.name())].name = file.name();
    }

    Contents& contents() override { return m_contents; }

    void takeFiles(std::vector<FolderEntry>& files, bool complete) override
    {
        for (auto& [key, slice] : m_slices)
            slice.isDue = slice.isDue || complete;
        std::erase_if(files, [&](const FolderEntry& file) {
            const auto key = swanLabSliceOf(file.name);
            if (key) {
                Slice& slice = m_slices[*key];
                slice.name = file.name;
                slice.isDue = file.version == 0 || file.version != slice.info.version;
            }
            return key.has_value();
        });
    }

    ReadReport read(const ReadContext& context) override
    {
        using enum ReadReport::Change;
        ReadReport report{.change = readIndex(context.storage) ? Appended : None};
        std::size_t budget = context.budget;
        for (auto& [key, slice] : m_slices) {
            report.more = report.more || (slice.isDue && budget == 0);
            if (slice.isDue && budget > 0 && !m_mustStartOver && readSlice(context.storage, key.first, slice, budget))
                report.change = Appended;
        }
        if (m_mustStartOver) {
            startOver();
            return {.change = Replaced, .more = true};
        }
        m_info = {};
        m_contents.heldBack.clear();
        for (const auto& [key, slice] : m_slices) {
            if (slice.info.kind == FileKind::File)
                m_info = {FileKind::File, m_info.size + slice.info.size, 31 * m_info.version + slice.info.version, 0,
                          std::max(m_info.modified, slice.info.modified)};
            if (slice.info.kind == FileKind::File && slice.offset < slice.info.size && context.oneOff)
                m_contents.heldBack = fmt::format("{}: the last line is unfinished, and is held back", slice.name);
        }
        prepareSnapshots(m_contents);
        return report;
    }

private:
    struct Slice {
        std::string name;
        FileInfo info;
        std::size_t offset = 0;
        std::size_t lines = 0;
        std::uint64_t hash = stableHash(""); ///< Of the bytes before `offset`.
        bool isDue = true;
    };

    void startOver()
    {
        m_contents = {};
        m_unnamed.clear();
        m_indexVersion = 0;
        m_mustStartOver = false;
        for (auto& [key, slice] : m_slices)
            slice = {std::move(slice.name)};
    }

    /// Returns whether the index has changed. If it cannot be read, the metrics have no names, which is reported.
    bool readIndex(const Storage& storage)
    {
        const std::string path = joinPath(folderOf(m_folder), swanLabIndexName);
        const FileInfo info = storage.stat(path).value_or(FileInfo{});
        if (info.kind != FileKind::File || info.version == m_indexVersion)
            return false;
        Database index(storage, path);
        std::int64_t id = -1;
        const auto onRun = [&](const DatabaseRow& row) {
            if (row.text(1) != fileNameOf(m_folder))
                return;
            id = row.integer(0);
            RunDetails& details = m_contents.parsedRun().editDetails();
            details.ownName = asUtf8(row.text(2));
            if (row.integer(3) != 0)
                details.outcome = row.integer(3) > 0 ? Outcome::Finished : Outcome::Crashed;
        };
        const auto onTag = [&](const DatabaseRow& row) {
            m_names[std::string(row.text(0))] = row.text(1);
            m_mustStartOver = m_mustStartOver || m_unnamed.contains(std::string(row.text(0)));
        };
        const Result<void> done = index.query("SELECT id, run_id, name, status FROM experiment", onRun).and_then([&] {
            return index.query(fmt::format("SELECT folder, name FROM tag WHERE experiment_id = {}", id), onTag);
        });
        m_indexVersion = done || done.error().code == Error::Code::Missing ? info.version : 0;
        return done.has_value();
    }

    /// The oldest releases name the folder after the metric, with `%2F` for a slash.
    std::string nameOf(const std::string& column)
    {
        if (const auto known = m_names.find(column); known != m_names.end())
            return known->second;
        std::string name = column;
        for (std::size_t at = name.find("%2F"); at != std::string::npos; at = name.find("%2F", at))
            name.replace(at, 3, "/");
        if (!parseInteger(column))
            return name;
        if (m_unnamed.empty())
            m_contents.complain(fmt::format("the metrics are shown by number, since their names are not found in {}, "
                                            "which SwanLab keeps beside the run's folder",
                                            swanLabIndexName));
        m_unnamed.insert(column);
        return "metric " + column;
    }

    /// Returns whether it read anything new.
    bool readSlice(const Storage& storage, const std::string& column, Slice& slice, std::size_t& budget)
    {
        const std::string path = joinPath(m_folder, slice.name);
        const Result<FileBytes> file = readWholeFile(storage, path, limits::recordBytes);
        slice.isDue = false;
        if (!file)
            return setReadError(file.error().prefixed(slice.name + ": "));
        if (readError() && readError()->message.starts_with(slice.name))
            setReadError(std::nullopt);
        slice.info = file->info;
        if (file->info.kind != FileKind::File)
            return false;
        const std::string_view text = file->bytes;
        budget -= std::min(budget, text.size());
        m_mustStartOver = stableHash(text.substr(0, slice.offset)) != slice.hash;
        const std::size_t before = slice.offset;
        const std::string name = nameOf(column);
        while (!m_mustStartOver && slice.offset < text.size()) {
            const std::size_t end = std::min(text.find('\n', slice.offset), text.size());
            const std::string_view line = trimmed(text.substr(slice.offset, end - slice.offset));
            const Result<Json> entry = parseJson(line);
            const bool isWhole = end < text.size();
            if (!isWhole && !(entry && entry->is_object()))
                break;
            if (!line.empty() && !(entry && addSwanLabEntry(m_contents.parsedRun(), name, *entry))) {
                m_contents.tally.skipLine("it is not an entry with an index and a value", slice.lines + 1, line);
                m_contents.complain(fmt::format("line {}: expected an index and a value, but found '{}'",
                                                slice.lines + 1, excerpt(line)),
                                    path);
            }
            slice.lines += isWhole ? 1 : 0;
            slice.offset = std::min(end + 1, text.size());
        }
        slice.hash = stableHash(text.substr(0, slice.offset));
        return slice.offset != before;
    }

    std::string m_folder;
    std::map<std::pair<std::string, std::int64_t>, Slice> m_slices;
    TextMap<std::string> m_names; ///< By the column's folder.
    std::set<std::string> m_unnamed;
    std::uint64_t m_indexVersion = 0;
    bool m_mustStartOver = false;
    Contents m_contents;
};

/// Each setting is stored as `{desc, sort, value}`.
Result<void> parseSwanLabConfig(const std::string& text, Contents& contents)
{
    return parseYaml(text).map([&](Json config) {
        for (Json& setting : config) {
            if (setting.is_object() && setting.contains("value"))
                setting = Json(setting["value"]);
        }
        contents.parsedRun().setConfig(std::move(config));
    });
}

std::unique_ptr<Source> openSwanLabFile(Candidate& file)
{
    if (file.name() == swanLabIndexName && file.chosen())
        file.refuse("this is only SwanLab's index of names; open the folder that holds it");
    if (!file.isNested())
        return isSwanLabRecordFile({file.name()}) ? followSwanLabRecords(file.path()) : nullptr;
    const bool isConfig = file.name() == "files/config.yaml";
    if (!isConfig && !swanLabSliceOf(file.name()))
        return nullptr;
    const auto listing = file.storage().listNames(file.folder()).value_or(std::vector<FolderEntry>());
    if (!isSwanLabRun(file.storage(), file.folder(), listing))
        return nullptr;
    if (isConfig)
        return followDocument(file.path(), limits::yamlBytes, parseSwanLabConfig);
    return std::make_unique<SwanLabLogsSource>(file);
}

std::vector<std::string> swanLabHelperFolders(const Storage& storage, const std::string& folder,
                                              std::span<const FolderEntry> listing)
{
    if (!isSwanLabRun(storage, folder, listing))
        return {};
    std::vector<std::string> helpers{"files", "logs", "console", "media", "debug"};
    // A record file holds all that the logs do, and the names too.
    if (std::ranges::any_of(listing, isSwanLabRecordFile))
        return helpers;
    for (const FolderEntry& entry : storage.listNames(joinPath(folder, "logs")).value_or(std::vector<FolderEntry>())) {
        if (entry.kind == FileKind::Folder)
            helpers.push_back("logs/" + entry.name);
    }
    return helpers;
}

} // namespace

Format swanLabFormat()
{
    return {.name = "swanlab",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openSwanLabFile,
            .helperFolders = swanLabHelperFolders};
}

} // namespace stepwatch
