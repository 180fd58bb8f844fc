#include "stepwatch/runs/watch/job_log.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/control/recorder_status.h"
#include "stepwatch/model/end_cause.h"

namespace stepwatch {

std::shared_ptr<const RunDetails> JobLog::explainEnd(const Run& run, const Storage& storage, double modified,
                                                     double quietSeconds)
{
    constexpr double missedHeartbeatSeconds = 10;
    // By default Slurm takes five minutes to notice a dead node. A log that went on for longer outlived this run.
    constexpr double latestNoticeSeconds = 600;
    if (!run.status || run.status->slurm.log.empty() || run.loading || storage.isBucket())
        return nullptr;
    const RunDetails& known = *run.details;
    const bool isUnexplained = !known.outcome || slurmMayExplain(known.outcomeReason) || isSlurmNotice(known.lastWords);
    if (!isUnexplained || (!run.status->ended && quietSeconds < missedHeartbeatSeconds))
        return nullptr;

    const SlurmJob& job = run.status->slurm;
    for (const std::string& path : {joinPath(run.folder, job.logFromFolder), storage.isLocal() ? job.log : ""}) {
        const FileInfo info = path.empty() ? FileInfo() : storage.stat(path).value_or(FileInfo());
        if (info.kind != FileKind::File)
            continue;
        if (const std::pair now(info.version, run.status->launch); now != m_read) {
            m_read = now;
            m_notice = info.modified <= modified + latestNoticeSeconds ? job.noticeIn(storage, path) : "";
        }
        if (m_notice.empty())
            return nullptr;
        auto details = std::make_shared<RunDetails>(known);
        details->outcome = outcomeOfSlurmNotice(m_notice);
        details->outcomeReason = redactedText(m_notice);
        details->lastWords.clear();
        details->unfinished = details->outcome == Outcome::Stopped && causeNamedIn(m_notice) != EndCause::Kind::Asked;
        return details;
    }
    return nullptr;
}

} // namespace stepwatch
