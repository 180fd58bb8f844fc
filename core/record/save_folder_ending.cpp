#include "stepwatch/base/text/text.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <nlohmann/json.hpp>

/// How a SaveFolderWriter ends a run.
namespace stepwatch {

Result<void> SaveFolderWriter::saveFinalValues()
{
    if (m_summary.empty() || !m_policy.enabled)
        return m_saver.close();
    // A policy that captures all and saves no step file.
    return m_saver.setPolicy({})
        .and_then([&] { return m_saver.log(std::numeric_limits<Step>::max(), m_summary); })
        .and_then([&] { return m_saver.close(); });
}

Json SaveFolderWriter::describeEnding(Outcome outcome, const std::string& reason) const
{
    const bool hasNoWord = m_endIsUnasked && outcome != Outcome::Crashed && reason.empty();
    if (const auto& by = m_commands.stoppedBy(); by && outcome != Outcome::Crashed && reason.empty())
        return {{"how", "stopped"}, {"reason", (by->empty() ? "someone" : *by) + " asked it to stop"}};
    // Slurm's notice came before the end, so it is the cause, also of a trainer that then saved and left in good order.
    const bool mayBeCutShort = m_slurm && !(outcome == Outcome::Finished && m_progress.isComplete());
    const std::string notice = mayBeCutShort ? m_slurm->job().noticeIn(Storage::local(), m_slurm->job().log) : "";
    if (!notice.empty() || isSlurmNotice(reason))
        return endingBySlurm(notice.empty() ? reason : notice);
    if (const std::string shortfall = hasNoWord ? m_progress.shortfall() : ""; !shortfall.empty())
        return {{"how", "stopped"}, {"reason", shortfall}, {"unfinished", true}};
    Json ending{{"how", outcome == Outcome::Finished  ? "finished"
                        : outcome == Outcome::Crashed ? "crashed"
                                                      : "stopped"},
                {"reason", reason}};
    if (m_hasEvaluated && !m_hasTrained && outcome == Outcome::Finished)
        ending["only_evaluated"] = true;
    return ending;
}

void SaveFolderWriter::end(Outcome outcome, const std::string& reason)
{
    if (m_isWithdrawn)
        return removeOwnFiles();
    // Check twice, since a truncated file counts as lost only at the second poll.
    m_nextRestore = 0;
    keepJournalInPlace(m_clock.steady());
    keepJournalInPlace(m_clock.steady());
    if (m_isGuest) {
        if (m_hasLogged && m_options.joining != Joining::Always)
            m_election.end();
        return reportLosses(m_journal.end(m_status.lastStep.value_or(0), Json()));
    }
    m_commands.close(m_folder, m_status.lastStep.value_or(0), m_clock.steady());
    if (const std::optional<Step> turn = m_commands.unloggedTurn(); turn > m_status.lastStep)
        journalKnobs(*turn);
    Result<void> saved = saveFinalValues();
    if (m_provenance) {
        // What was logged must not wait for git, since a scheduler may kill the job at any moment. The journal's
        // end tries again, and reports a failure.
        std::ignore = m_journal.file().flush();
        m_provenance->finish();
        recordProvenance();
    }
    const Result<void> journalled = m_journal.end(m_status.lastStep.value_or(0), describeEnding(outcome, reason));
    m_status.ended = true;
    Result<void> told = writeStatus(m_clock.steady());
    // Try again, since the journal has freed a little disk space.
    if (!told) {
        m_status.metricNames.clear();
        m_status.media.clear();
        told = writeStatus(m_clock.steady());
    }
    if (!saved)
        saved = saveFinalValues();
    m_unwrittenFiles += saved ? 0 : 1;
    m_claim.release();
    if (m_hasLogged)
        m_election.end();
    reportLosses(journalled.and_then([&] { return saved; }).and_then([&] { return told; }));
}

void SaveFolderWriter::reportLosses(const Result<void>& lastWrite) const
{
    std::vector<std::string> parts;
    if (dropped() > 0)
        parts.push_back(counted(static_cast<std::size_t>(dropped()), "record") +
                        " dropped in all, because they could " +
                        (lastWrite ? "not be written in time" : "not be written"));
    if (m_unwrittenFiles > 0)
        parts.push_back(counted(m_unwrittenFiles, "file") + " of step values, final values or settings not saved");
    if (!lastWrite)
        parts.push_back(lastWrite.error().message);
    if (!parts.empty())
        warn(m_options.onWarning, joined(parts, "; "));
}

} // namespace stepwatch
