#include "stepwatch/formats/trackers/trackio_inbox.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/formats/follow/prepare_snapshots.h"
#include "stepwatch/formats/trackers/skipped_records.h"
#include "stepwatch/formats/trackers/trackio_runs.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

bool isTrackioWriterId(std::string_view name)
{
    return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// `name` is relative to a run's folder, which may be the writer's own.
bool isTrackioFragmentName(std::string_view name)
{
    const std::string_view file = fileNameOf(name);
    return file.size() == 14 && file.ends_with(".jsonl") && std::ranges::all_of(file.substr(0, 8), isDigit) &&
           (file == name || isTrackioWriterId(fileNameOf(folderOf(name))));
}

class TrackioInbox : public Source {
public:
    TrackioInbox(std::string path, std::string folder, std::string stepFrom)
        : Source(std::move(path)), m_folder(std::move(folder)), m_runs(m_contents, std::move(stepFrom))
    {}

    Contents& contents() override { return m_contents; }

    void takeFiles(std::vector<FolderEntry>& files, bool complete) override
    {
        bool hasAny = false;
        std::erase_if(files, [&](const FolderEntry& file) {
            if (!isTrackioFragmentName(file.name))
                return false;
            if (file.kind != FileKind::File)
                return true;
            hasAny = true;
            const auto [fragment, isNew] = m_fragments.try_emplace(file.name);
            if (isNew || (file.version != 0 && file.size != fragment->second.size))
                m_pending[std::string(folderOf(file.name))].insert(file.name);
            return true;
        });
        // What was read stays, since the dashboard deletes each fragment once the database has it.
        if (hasAny || complete)
            m_info.kind = hasAny ? FileKind::File : FileKind::Missing;
    }

    ReadReport read(const ReadContext& context) override
    {
        ReadReport report;
        for (std::size_t spent = 0; !m_pending.empty() && spent < context.budget;) {
            const auto writer = std::ranges::min_element(
                m_pending, {}, [&](const auto& pending) { return startOf(context.storage, pending); });
            spent += readSome(context.storage, writer->second);
            if (writer->second.empty())
                m_pending.erase(writer);
            report.change = std::max(report.change, ReadReport::Change::Appended);
            if (m_hasShrunk || m_runs.mustReread()) {
                startOver();
                report.change = ReadReport::Change::Replaced;
            }
        }
        report.more = !m_pending.empty();
        m_contents.heldBack =
            m_unfinished.empty() ? "" : *m_unfinished.begin() + ": the last line has no line end, so it is held back";
        prepareSnapshots(m_contents);
        return report;
    }

private:
    struct Fragment {
        std::uint64_t size = 0;
        std::uint64_t consumed = 0; ///< The length of the lines that were read.
        std::size_t lines = 0;
    };

    /// The names of the fragments that have to be read, by their writer's folder.
    using Pending = std::map<std::string, std::set<std::string>>;

    /// The time of a writer's first row. Writers are read in that order, since a later one may resume a run.
    double startOf(const Storage& storage, const Pending::value_type& writer)
    {
        const auto [known, isNew] = m_startByWriter.try_emplace(writer.first, infinity);
        if (isNew) {
            const std::string text =
                readWholeFile(storage, joinPath(m_folder, *writer.second.begin()), limits::recordBytes)
                    .value_or(FileBytes())
                    .bytes;
            const Json row = parseJson(std::string_view(text).substr(0, text.find('\n'))).value_or(Json());
            known->second = parseIsoTime(textMember(row, "timestamp")).value_or(infinity);
        }
        return known->second;
    }

    /// Reads the first of one writer's pending fragments, and returns what that cost in bytes.
    std::size_t readSome(const Storage& storage, std::set<std::string>& names)
    {
        constexpr std::size_t batchFiles = 256;
        constexpr std::size_t usualBytes = 16 * limits::kibibyte;
        std::vector<std::string> batch;
        std::vector<FileRange> ranges;
        while (!names.empty() && batch.size() < batchFiles) {
            batch.push_back(std::move(names.extract(names.begin()).value()));
            ranges.push_back({joinPath(m_folder, batch.back()), 0, usualBytes});
        }
        std::vector<FileBytes> parts = storage.readBatch(ranges);
        std::size_t spent = 0;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const bool isWhole = parts[i].info.kind == FileKind::File && parts[i].bytes.size() == parts[i].info.size;
            const Result<FileBytes> file =
                isWhole ? std::move(parts[i]) : readWholeFile(storage, ranges[i].path, limits::recordBytes);
            if (!file)
                m_contents.complain(file.error().message, ranges[i].path);
            else if (file->info.kind == FileKind::File)
                readFragment(batch[i], *file);
            spent += limits::kibibyte + (file ? file->bytes.size() : 0);
        }
        return spent;
    }

    void readFragment(const std::string& name, const FileBytes& file)
    {
        Fragment& fragment = m_fragments[name];
        const std::string_view bytes = file.bytes;
        fragment.size = bytes.size();
        m_hasShrunk = m_hasShrunk || bytes.size() < fragment.consumed;
        for (std::size_t end = bytes.find('\n', fragment.consumed); end != std::string_view::npos;
             end = bytes.find('\n', end + 1)) {
            ++fragment.lines;
            const std::string_view line = trimmed(bytes.substr(fragment.consumed, end - fragment.consumed));
            if (const Result<void> done = line.empty() ? Result<void>() : readRecord(line); !done)
                skipRecord(m_contents,
                           fmt::format("line {}{} {}", fragment.lines,
                                       done.error().code == Error::Code::AtColumn ? "," : ":", done.error().message),
                           joinPath(m_folder, name));
            fragment.consumed = end + 1;
        }
        if (fragment.consumed < bytes.size())
            m_unfinished.insert(name);
        else
            m_unfinished.erase(name);
        m_info.modified = std::max(m_info.modified, file.info.modified);
        m_info.version = m_info.version * 31 + file.info.version + 1;
    }

    Result<void> readRecord(std::string_view line)
    {
        const auto fields = JsonFieldReader::forThisThread().read(line);
        if (!fields)
            return failure(fields.error());
        TrackioRow row;
        std::string_view kind;
        double version = 0;
        m_metrics.clear();
        for (JsonField field : *fields) {
            if (skipPrefix(field.name, "metrics/"))
                m_metrics.push_back(field);
            else if (field.name == "v")
                version = field.number;
            else if (field.name == "kind")
                kind = field.text;
            else if (field.name == "run")
                row.runName = field.text;
            else if (field.name == "run_id")
                row.runId = field.text;
            else if (field.name == "step" && !field.isText)
                row.step = wholeStep(field.number);
            else if (field.name == "timestamp")
                row.time = parseIsoTime(field.text).value_or(notANumber);
        }
        if (version != 1 || row.runName.empty())
            return failure("not a Trackio record of version 1, the only one known");
        row.runId = row.runId.empty() ? row.runName : row.runId;
        row.fields = m_metrics;
        if (kind == "system_metric")
            m_runs.addSample(row);
        if (kind != "metric")
            return {};
        m_runs.add(row);
        if (const std::string id(row.runId); contains(line, "\"config\":{"))
            m_runs.setConfig(id, member(parseJson(line).value_or(Json()), "config"));
        return {};
    }

    void startOver()
    {
        m_runs.forgetRows();
        m_contents = {};
        m_hasShrunk = false;
        m_unfinished.clear();
        for (auto& [name, fragment] : m_fragments) {
            fragment = {};
            m_pending[std::string(folderOf(name))].insert(name);
        }
    }

    std::string m_folder;
    Contents m_contents;
    TrackioRuns m_runs;
    TextMap<Fragment> m_fragments;
    Pending m_pending;
    TextMap<double> m_startByWriter;
    std::set<std::string> m_unfinished; ///< The fragments that end in the middle of a line, as while they are copied.
    std::vector<JsonField> m_metrics;
    bool m_hasShrunk = false;
};

} // namespace

std::unique_ptr<Source> openTrackioInbox(Candidate& file)
{
    if (!isTrackioFragmentName(file.name()) || !file.bytes(8).starts_with("{\"v\":") ||
        !contains(file.bytes(32), "\"kind\":"))
        return nullptr;
    return std::make_unique<TrackioInbox>(file.name().starts_with("inbox/") ? joinPath(file.folder(), "inbox")
                                                                            : file.folder(),
                                          file.folder(), file.choice().stepFrom);
}

bool isTrackioInboxFolder(const Storage& storage, const std::string& folder, std::string_view subfolder)
{
    if (subfolder != "inbox")
        return isTrackioWriterId(fileNameOf(subfolder)) && fileNameOf(folderOf(joinPath(folder, subfolder))) == "inbox";
    const auto writers = storage.listNames(joinPath(folder, subfolder)).value_or(std::vector<FolderEntry>());
    return !writers.empty() && std::ranges::all_of(writers, isTrackioWriterId, &FolderEntry::name);
}

} // namespace stepwatch
