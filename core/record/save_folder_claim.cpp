// How a SaveFolderWriter takes its folder, and what it does when another trainer or a sync tool interferes with it.
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

Step firstUnvisitedStepIn(const std::string& folder)
{
    const auto status = readRecorderStatus(Storage::local(), folder);
    if (status && !*status)
        return std::numeric_limits<Step>::min();
    // The status of a recorder that was killed is seconds behind its journal.
    const RecorderStatus last = status.value_or(std::nullopt).value_or(RecorderStatus());
    return last.ended ? last.lastStep.value_or(std::numeric_limits<Step>::max()) : std::numeric_limits<Step>::max();
}

/// The run's policy, less what a guest's own options leave out. A guest's own patterns apply if the run has none.
CapturePolicy narrowedBy(CapturePolicy policy, const CapturePolicy& own)
{
    policy.enabled = policy.enabled && own.enabled;
    if (!policy.metricsToCapture)
        policy.metricsToCapture = own.metricsToCapture;
    for (const std::string& pattern : own.metricsToExclude) {
        if (std::ranges::count(policy.metricsToExclude, pattern) == 0)
            policy.metricsToExclude.push_back(pattern);
    }
    return policy;
}

} // namespace

bool SaveFolderWriter::claimFolder()
{
    if (m_follower || m_isGuest)
        return true;
    const FolderClaim::Answer answer =
        m_options.joining == Joining::Always ? FolderClaim::Answer::Taken : m_claim.ask(m_clock.steady());
    if (answer == FolderClaim::Answer::Undecided)
        return false;
    if (answer == FolderClaim::Answer::Taken && m_options.joining != Joining::Never) {
        becomeGuest();
        return true;
    }
    if (answer == FolderClaim::Answer::Taken)
        moveAside();
    else
        takeUpSavedFiles();
    m_firstUnvisitedStep = firstUnvisitedStepIn(m_folder);
    if (answer != FolderClaim::Answer::Taken)
        m_attempt.emplace(*m_files, m_options.metrics.finalFileName, m_firstUnvisitedStep);
    startFollowingPolicy();
    m_slurm = SlurmJobWatcher::ofThisProcess(m_folder, m_election.rank(), m_clock);
    if (m_options.provenance && m_options.launch)
        m_provenance.emplace(*m_options.launch, m_folder);
    return true;
}

void SaveFolderWriter::followSlurmJob()
{
    if (!m_slurm || !m_slurm->poll())
        return;
    m_status.slurm = m_slurm->job();
    // The log's path would tell what was asked to be left out.
    if (!m_options.provenance || !m_options.launch)
        m_status.slurm.log.clear();
    m_nextBeat = 0;
}

void SaveFolderWriter::becomeGuest()
{
    m_isGuest = true;
    m_claim.release();
    m_journal.file().becomeGuest();
    followHost(m_clock.steady());
}

/// A guest's polling, which is slow, since a run may have hundreds of guests.
void SaveFolderWriter::followHost(double now)
{
    if (now < m_nextPoll)
        return;
    m_nextPoll = now + beatSeconds;
    keepJournalInPlace(now);
    if (m_follower) {
        m_follower->poll(now, nextStep());
    } else if (const auto host = readRecorderStatus(Storage::local(), m_folder).value_or(std::nullopt)) {
        m_follower.emplace(Storage::local(), m_folder, host->launchPolicy, now);
        m_hasHostsLaunchPolicy = host->launchPolicy == m_status.launchPolicy;
    } else {
        return;
    }
    m_status.verdict = m_follower->verdict();
    if (!m_hasHostsLaunchPolicy)
        m_status.verdict.effective = narrowedBy(m_status.verdict.effective, m_status.launchPolicy);
    m_policyIsWaiting = m_status.verdict.effective != m_policy;
}

void SaveFolderWriter::takeUpSavedFiles()
{
    SavedFiles& files = m_files.emplace(m_folder, m_options.onWarning);
    // Releases that kept no list of saved files recorded only the metric names that they had logged.
    const auto status =
        files.isNew() ? readRecorderStatus(Storage::local(), m_folder).value_or(std::nullopt) : std::nullopt;
    if (!status && !m_options.continuesOlmoSaver)
        return;
    const std::set<std::string> logged =
        status ? std::set(status->metricNames.begin(), status->metricNames.end()) : std::set<std::string>();
    const auto isSaversWork = [&](const std::vector<std::string>& names) {
        return std::ranges::all_of(names, [&](const std::string& name) { return logged.contains(name); }) ||
               (m_options.continuesOlmoSaver &&
                std::ranges::any_of(names, [](const std::string& name) { return contains(name, "/"); }));
    };
    files.adopt(m_options.metrics.finalFileName, std::nullopt, isSaversWork);
    const std::string_view below = folderOf(m_options.metrics.stepFileName);
    for (const auto& entry :
         Storage::local().listNames(joinPath(m_folder, below)).value_or(std::vector<FolderEntry>())) {
        if (const std::optional<Step> step = m_saver.stepOfFile(joinPath(below, entry.name)))
            files.adopt(joinPath(below, entry.name), step, isSaversWork);
    }
}

void SaveFolderWriter::moveAside()
{
    const std::string asked = std::exchange(m_folder, claimSideFolder(m_folder));
    const char* const advice = m_election.rank() == 0
                                   ? "Give each trainer its own folder."
                                   : "If that is rank 0 of this job, open the run on this rank alone.";
    warn(m_options.onWarning,
         fmt::format("another trainer is recording in {}, so this one is recorded in {}, as a run of its own. {}",
                     asked, m_folder, advice));
    m_claim = FolderClaim(m_folder);
    m_claim.ask(m_clock.steady());
    m_attempt.emplace(m_files.emplace(m_folder, m_options.onWarning), m_options.metrics.finalFileName,
                      std::numeric_limits<Step>::min());
    restoreJournal();
}

void SaveFolderWriter::restoreJournal()
{
    const Result<std::int64_t> lost = m_journal.file().restoreIn(m_folder);
    keepFailure(lost.map([&](std::int64_t lines) { noteDropped(lines); }));
    m_nextRestore = lost ? 0 : m_clock.steady() + beatSeconds;
    m_nextBeat = 0;
    if (m_provenance)
        m_provenance->forgetSavedFiles();
}

void SaveFolderWriter::removeOwnFiles()
{
    // The next recorder of this launch takes the code from these files, as it was at the start.
    if (m_provenance)
        std::ignore = m_provenance->saveFiles(m_folder);
    if (m_files->isNew())
        m_files->removeAll();
    removeFileIn(m_folder, folder_layout::journalFile(m_journal.file().launch()));
    removeFileIn(m_folder, folder_layout::statusFile);
    m_claim.release();
}

void SaveFolderWriter::keepJournalInPlace(double now)
{
    const JournalWriter::Place place = m_journal.file().checkPlace();
    if (!m_isGuest && (!m_claim.isStillOurs() || place == JournalWriter::Place::Foreign)) {
        moveAside();
        startFollowingPolicy();
    } else if (place == JournalWriter::Place::Lost && now >= m_nextRestore) {
        if (now >= m_nextRestoreWarning)
            warn(m_options.onWarning,
                 m_journal.file().path() + " was deleted, moved or replaced while in use, and is being written again");
        m_nextRestoreWarning = now + quietSeconds;
        restoreJournal();
    }
}

} // namespace stepwatch
