#include "stepwatch/formats/arrays/array_curves.h"
#include "stepwatch/formats/follow/prepare_snapshots.h"
#include "stepwatch/formats/format.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

bool isArrayFileName(std::string_view name)
{
    return name.ends_with(".npy") || name.ends_with(".npz");
}

/// Follows one `.npz` file, or all the `.npy` files of a folder. Each is rewritten whole, and keeps its last good
/// arrays while it does not parse.
class NumpySource : public Source {
public:
    explicit NumpySource(const Candidate& file)
        : Source(file.path()), m_folder(file.folder()), m_choice(file.choice()), m_isChosen(file.chosen()),
          m_takesSiblings(!file.chosen() && file.name().ends_with(".npy"))
    {
        m_files[file.name()];
    }

    Contents& contents() override { return m_contents; }

    void takeFiles(std::vector<FolderEntry>& files, bool /*complete*/) override
    {
        std::erase_if(files, [&](const FolderEntry& file) {
            const bool isSibling = m_takesSiblings && file.name.ends_with(".npy") && !contains(file.name, "/") &&
                                   !isNeverMetrics(file.name);
            if (isSibling && (m_files.size() < mostArrays || m_files.contains(file.name)))
                m_files[file.name];
            else if (isSibling)
                m_hasTooMany = true;
            return isSibling;
        });
        // Which file was found first depends on the order of the listing.
        if (m_contents.parsedRuns.empty())
            m_path = joinPath(m_folder, m_files.begin()->first);
    }

    ReadReport read(const ReadContext& context) override
    {
        ReadReport report;
        bool changed = false;
        FileInfo newest;
        for (auto& [name, file] : m_files) {
            const std::string path = joinPath(m_folder, name);
            const FileInfo info = context.storage.stat(path).value_or(FileInfo{.kind = FileKind::File});
            if (info.kind != FileKind::File)
                continue;
            newest = {FileKind::File, newest.size + info.size, 31 * newest.version + info.version,
                      newest.identity != 0 ? newest.identity : info.identity, std::max(newest.modified, info.modified)};
            if (info.version != file.version || file.failure)
                changed = file.load(context, path, info, m_isChosen) || changed;
            const bool mayBeHalfWritten = file.failure && file.content && context.now - file.touchedAt < settleSeconds;
            const std::string fault = file.failure && !mayBeHalfWritten ? file.failure->message : "";
            changed = changed || fault != file.reportedFault;
            file.reportedFault = fault;
            report.unfinished = report.unfinished || mayBeHalfWritten;
        }
        m_info = newest;
        if (changed) {
            rebuild();
            report.change = ReadReport::Change::Replaced;
        }
        return report;
    }

private:
    struct FollowedArrays {
        std::optional<FileArrays> content; ///< As of the last version that parsed.
        std::optional<Error> failure;
        std::string reportedFault;
        std::uint64_t version = 0;
        double touchedAt = 0;

        /// Returns whether the content is new.
        bool load(const ReadContext& context, const std::string& path, const FileInfo& info, bool isChosen)
        {
            touchedAt = info.version != version ? context.now : touchedAt;
            version = info.version;
            Result<FileArrays> loaded = readCurveArrays(context.storage, path, isChosen);
            failure = loaded ? std::nullopt : std::optional(loaded.error());
            if (loaded)
                content = std::move(*loaded);
            return !failure;
        }
    };

    void rebuild()
    {
        Contents fresh;
        std::vector<const NamedArray*> arrays;
        for (const auto& [name, file] : m_files) {
            if (!file.reportedFault.empty())
                fresh.complain(file.reportedFault, joinPath(m_folder, name));
            if (!file.content)
                continue;
            for (const std::string& refusal : file.content->refusals)
                fresh.complain(refusal, joinPath(m_folder, name));
            for (const NamedArray& array : file.content->arrays)
                arrays.push_back(&array);
            fresh.tally.add(file.content->tally);
        }
        if (m_hasTooMany)
            fresh.complain(
                fmt::format("more than {} arrays in one folder, which is the limit", groupedNumber(mostArrays)));
        addCurves(arrays, m_choice, fresh);
        prepareSnapshots(fresh);
        m_contents = std::move(fresh);
    }

    std::string m_folder;
    ReadingChoice m_choice;
    bool m_isChosen;
    bool m_takesSiblings;
    bool m_hasTooMany = false;
    std::map<std::string, FollowedArrays> m_files;
    Contents m_contents;
};

std::unique_ptr<Source> openNumpy(Candidate& file)
{
    if (!isArrayFileName(file.name()) || file.isNested())
        return nullptr;
    const Result<FileArrays> found = readCurveArrays(file.storage(), file.path(), file.chosen());
    if (!found) {
        // Most archives that cannot be opened are pointers to data that was never downloaded.
        if (file.chosen() || file.name().ends_with(".npy") || isNamedLikeLog(file.name()) ||
            file.name() == "evaluations.npz")
            file.refuse(found.error().message);
        return nullptr;
    }
    std::vector<const NamedArray*> arrays;
    for (const NamedArray& array : found->arrays)
        arrays.push_back(&array);
    Contents trial;
    addCurves(arrays, file.choice(), trial);
    if (trial.hasMetrics() || (file.chosen() && !trial.parsedRun().details().finalValues.empty()))
        return std::make_unique<NumpySource>(file);
    if (!found->refusals.empty())
        file.refuse(found->refusals.front());
    else if (file.chosen())
        file.refuse("no metrics found: no array in it is a curve");
    return nullptr;
}

} // namespace

Format numpyFormat()
{
    return {.name = "numpy", .authority = Authority::Table, .open = openNumpy, .ownsName = isArrayFileName};
}

} // namespace stepwatch
