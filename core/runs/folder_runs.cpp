#include "stepwatch/runs/folder_runs.h"

#include "stepwatch/base/unicode.h"
#include "stepwatch/record/recorder_status.h"

namespace stepwatch {
namespace {

std::string_view stemOf(std::string_view name)
{
    return name.substr(0, name.rfind('.'));
}

/// W&B's and MLflow's folder names, which say less than the run's own name.
bool isGeneratedName(std::string_view name)
{
    return name.starts_with("run-2") || name.starts_with("offline-run-") ||
           (name.size() == 32 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos);
}

/// `metrics.json` says that a run ended, unless its curves were written later on.
bool summaryIsStale(std::span<const Contribution> contributions)
{
    double summary = -infinity;
    double curves = -infinity;
    for (const auto& [format, source, recording] : contributions) {
        if (format->role != FormatRole::Summary && recording->details().ending != Ending::Unknown)
            return false;
        // A console log goes on for a little after the end.
        const double allowance = format->authority == Authority::Console ? 3600 : 0;
        if (format->role == FormatRole::Summary)
            summary = std::max(summary, source->info().modified);
        else if (!recording->metrics.empty())
            curves = std::max(curves, source->info().modified - allowance);
    }
    return curves > summary + 60;
}

} // namespace

FolderRuns::FolderRuns(const Storage& storage, const Clock& clock, FolderSettings settings,
                       std::function<void(const std::string&)> onFolder)
    : m_storage(storage), m_clock(clock), m_settings(std::move(settings)),
      m_sources(
          storage, m_settings.folder, m_settings.onlyFile, onFolder ? std::move(onFolder) : [](const std::string&) {})
{}

std::vector<FolderRuns::Group> FolderRuns::groupSources() const
{
    const auto& entries = m_sources.entries();
    const auto countOf = [&](FormatRole role) {
        return std::ranges::count(entries, role, [](const auto& entry) { return entry->format->role; });
    };
    const bool anchored = countOf(FormatRole::Anchor) > 0;
    const auto looseCount = countOf(FormatRole::Loose);
    const bool shareFolder =
        looseCount + countOf(FormatRole::Archive) + (anchored ? 1 : 0) > 1 || !m_settings.onlyFile.empty();

    std::vector<Group> groups(1);
    groups[0].id = groups[0].path = joinPath(m_settings.folder, m_settings.onlyFile);
    groups[0].fileLabel = stemOf(m_settings.onlyFile);
    const auto join = [](Group& group, const FolderSources::Entry& entry, Recording& recording) {
        group.contributions.push_back({entry.format, entry.source.get(), &recording});
        group.changed = group.changed || entry.changed;
        group.gone = group.gone && (entry.missingSince || !entry.holdsData());
    };
    for (const auto& entry : entries) {
        const FormatRole role = entry->format->role;
        std::deque<Recording>& recordings = entry->source->contents().recordings;
        if (role == FormatRole::Companion || (role == FormatRole::Summary && !anchored && looseCount > 1))
            continue;
        // A folder's only log is the folder's run, and stays the same run when a journal appears beside it.
        const bool joinsFolder =
            role != FormatRole::Archive && (anchored || looseCount <= 1) && (recordings.size() == 1 || !anchored);
        for (Recording& recording : recordings) {
            const bool isFolderRun = joinsFolder && &recording == &recordings.front();
            Group& group =
                isFolderRun ? groups[0]
                            : groups.emplace_back(Group{entry->source->path() + "#" +
                                                            (&recording == &recordings.front() ? "" : recording.part),
                                                        entry->source->path()});
            if (shareFolder && !(isFolderRun && (anchored || m_settings.onlyFile.empty())))
                group.fileLabel = stemOf(fileNameOf(entry->source->path()));
            if (recordings.size() > 1)
                group.part = recording.part;
            join(group, *entry, recording);
        }
    }
    std::erase_if(groups, [](const Group& group) { return group.contributions.empty(); });
    for (const auto& entry : entries) {
        for (Group& group : entry->holdsData() ? std::span<Group>() : std::span(groups)) {
            for (Recording& recording : entry->source->contents().recordings) {
                if (group.contributions.front().format->role != FormatRole::Archive)
                    join(group, *entry, recording);
            }
        }
    }
    for (Group& group : groups)
        std::ranges::stable_partition(group.contributions, [&](const Contribution& item) {
            return item.format->name == m_settings.preferredFormat;
        });
    return groups;
}

std::string FolderRuns::nameOf(const Group& group, const RunDetails& details) const
{
    std::string_view below = m_settings.onlyFile.empty()
                                 ? std::string_view(m_settings.folder).substr(m_settings.root.size())
                                 : std::string_view();
    skipPrefix(below, "/");
    std::string name = joinPath(below, group.fileLabel);
    const bool onlyTracker = std::ranges::all_of(group.contributions, [&](const Contribution& item) {
        return item.recording->metrics.empty() || item.format == group.contributions.front().format;
    });
    if (!details.ownName.empty() && onlyTracker) {
        const bool replaces = !m_settings.onlyFile.empty() || isGeneratedName(fileNameOf(name));
        return asUtf8(joinPath(replaces ? folderOf(name) : name, details.ownName));
    }
    if (name.empty())
        name = m_settings.root == "/" ? "/" : fileNameOf(m_settings.root);
    return asUtf8(joinPath(name, group.part));
}

std::shared_ptr<Run> FolderRuns::assemble(const Group& group, Tracked& tracked, bool regrouped) const
{
    auto run = std::make_shared<Run>(Run{.id = group.id,
                                         .root = m_settings.root,
                                         .path = group.path,
                                         .folder = m_settings.folder,
                                         .gone = group.gone,
                                         .loading = !m_loaded});
    mergeMetrics(group.contributions, *run);

    std::vector<std::uint64_t> revisions;
    tracked.modified = 0;
    for (const auto& [format, source, recording] : group.contributions) {
        if (recording->detailsRevision() != 0)
            revisions.push_back(recording->detailsRevision());
        if (source->info().kind == FileKind::File) {
            run->status = recording->status ? recording->status : run->status;
            run->policyText = recording->policyText ? recording->policyText : run->policyText;
        }
        if (format->role != FormatRole::Companion || recording->status)
            tracked.modified = std::max(tracked.modified, source->info().modified);
    }
    if (!tracked.details || revisions != tracked.revisions) {
        tracked.details = std::make_shared<const RunDetails>(mergeDetails(group.contributions));
        tracked.revisions = std::move(revisions);
    }
    run->details = tracked.details;
    if (tracked.details->ending == Ending::Finished && summaryIsStale(group.contributions)) {
        auto goingOn = std::make_shared<RunDetails>(*tracked.details);
        goingOn->ending = Ending::Unknown;
        run->details = tracked.details = goingOn;
    }
    run->sources = tracked.run ? tracked.run->sources : nullptr;
    if (regrouped || !run->sources) {
        std::vector<SourceFile> sources;
        sources.reserve(group.contributions.size());
        for (const Contribution& item : group.contributions)
            sources.push_back({std::string(item.format->name), item.source->path()});
        run->sources = std::make_shared<const std::vector<SourceFile>>(std::move(sources));
    }
    run->name = nameOf(group, *run->details);
    run->state = tracked.liveness.judge(*run, tracked.modified, m_clock);
    return run;
}

void FolderRuns::rebuild(FolderUpdate& update)
{
    const bool regrouped = update.report.change == ReadReport::Change::Replaced;
    std::map<std::string, Tracked> before = std::exchange(m_runs, {});
    for (const Group& group : groupSources()) {
        auto known = before.extract(group.id);
        Tracked tracked = known ? std::move(known.mapped()) : Tracked();
        if (group.changed || regrouped || !tracked.run || tracked.run->loading) {
            const RunPtr run = assemble(group, tracked, regrouped);
            // What could not be read is a problem, never an empty run.
            const bool expected = m_problems.empty() &&
                                  (run->status || !run->details->checkpoints.empty() || !run->details->ownName.empty());
            if (run->metrics.empty() && run->details->finalValues.empty() && !expected && !tracked.run)
                continue;
            update.grew = update.grew || (tracked.run && run->points > tracked.run->points);
            update.changed.push_back(tracked.run = run);
        }
        m_runs.emplace(group.id, std::move(tracked));
    }
    for (const auto& [id, tracked] : before)
        update.removed.push_back(id);
}

void FolderRuns::rejudge(FolderUpdate& update)
{
    for (auto& [id, tracked] : m_runs) {
        const RunState state = tracked.liveness.judge(*tracked.run, tracked.modified, m_clock);
        if (state == tracked.run->state)
            continue;
        auto run = std::make_shared<Run>(*tracked.run);
        run->state = state;
        update.changed.push_back(tracked.run = run);
    }
}

FolderUpdate FolderRuns::refresh(bool everything, const std::set<std::string>& hints)
{
    FolderUpdate update;
    const double now = m_clock.steady();
    update.subfolders = everything ? m_sources.lookAtEverything(now) : m_sources.lookAt(hints, now);
    // The first look is short, so that something shows at once. A command has nobody to show it to.
    const std::size_t budget = (m_settings.oneOff ? 64 : m_runs.empty() ? 1 : 16) * limits::mebibyte;
    update.report = m_sources.read({m_storage, now, m_settings.oneOff, budget});
    const bool justLoaded = !update.report.more && !std::exchange(m_loaded, true);
    const bool changed = update.report.change != ReadReport::Change::None || justLoaded;
    if (std::vector<Problem> problems = m_sources.problems(); problems != m_problems)
        update.problems = m_problems = std::move(problems);
    if (changed)
        rebuild(update);
    if (everything || hints.empty())
        rejudge(update);
    return update;
}

bool FolderRuns::hasLiveRun() const
{
    return std::ranges::any_of(m_runs, [](const auto& item) { return item.second.run->state == RunState::Live; });
}

double FolderRuns::quietFor() const
{
    double quiet = infinity;
    for (const auto& [id, tracked] : m_runs) {
        if (tracked.run->details->ending == Ending::Unknown)
            quiet = std::min(quiet, tracked.liveness.quietFor(m_clock));
    }
    return quiet;
}

} // namespace stepwatch
