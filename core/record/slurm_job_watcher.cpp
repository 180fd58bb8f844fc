#include "stepwatch/record/slurm_job_watcher.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/provenance/query_runner.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <thread>

namespace stepwatch {
namespace {

constexpr double scontrolSeconds = 30;

std::optional<double> slurmTimeIn(std::string_view text)
{
    const std::int64_t seconds = parseInteger(text).value_or(0);
    return seconds > 0 ? std::optional(static_cast<double>(seconds)) : std::nullopt;
}

/// `runner` is null for a recorder that leaves the controller alone.
SlurmJob lookUpSlurmJob(SlurmJob job, const std::string& folder, const QueryRunner* runner)
{
    const std::string knownLog = job.log;
    if (runner != nullptr) {
        const auto answer = runner->run({"scontrol", "show", "job", job.id}, {{"SLURM_TIME_FORMAT", "%s"}});
        if (answer && answer->status == 0)
            job = withScontrolAnswer(std::move(job), answer->output);
    }
    const auto infoOf = [](const std::string& path) { return Storage::local().stat(path).value_or(FileInfo()); };
    std::error_code ignored;
    // A container may have no scontrol. In the batch step, this process's own standard error is usually the log.
    if (infoOf(job.log).kind != FileKind::File)
        job.log = job.step == "batch" ? std::filesystem::canonical("/dev/stderr", ignored).string() : "";
    if (const FileInfo info = infoOf(job.log); info.kind != FileKind::File) {
        job.log.clear();
    } else if (job.log != knownLog) {
        job.logOffset = info.size;
        job.logFromFolder = std::filesystem::relative(job.log, folder, ignored).string();
    }
    return job;
}

} // namespace

SlurmJob withScontrolAnswer(SlurmJob job, std::string_view output)
{
    bool isOwn = false;
    for (std::string_view line : split(output, '\n')) {
        // Asked for the id that a job array shares with one of its jobs, scontrol describes them all.
        if (skipPrefix(line, "JobId="))
            isOwn = line.starts_with(job.id + " ");
        if (!isOwn)
            continue;
        line = trimmed(line);
        if (const std::size_t at = line.find(" EndTime="); line.starts_with("StartTime=") && at != line.npos) {
            line.remove_prefix(line.find('=', at) + 1);
            job.endTime = slurmTimeIn(line.substr(0, line.find(' ')));
        } else if ((skipPrefix(line, "StdErr=") || skipPrefix(line, "StdOut=")) && job.log.empty()) {
            // StdErr comes first, and may be empty if it goes to StdOut.
            job.log = line;
        }
    }
    return job;
}

std::unique_ptr<SlurmJobWatcher> SlurmJobWatcher::ofThisProcess(std::string folder, int rank, const Clock& clock)
{
    const auto numberIn = [](const char* name) {
        const char* const value = std::getenv(name);
        return std::string(value != nullptr && parseInteger(value) >= 0 ? value : "");
    };
    const std::string step = numberIn("SLURM_STEP_ID");
    SlurmJob job{.id = numberIn("SLURM_JOB_ID"),
                 .step = step.empty() ? "batch" : step,
                 .since = std::floor(clock.wall()),
                 .endTime = slurmTimeIn(numberIn("SLURM_JOB_END_TIME"))};
    if (job.id.empty())
        return nullptr;
    // If every rank records a run of its own, they must not all ask. Megatron-LM records on its last rank alone.
    const bool asksSlurm = rank == 0 || countInEnvironment("WORLD_SIZE") == rank + 1;
    return std::make_unique<SlurmJobWatcher>(std::move(job), std::move(folder), asksSlurm, clock);
}

SlurmJobWatcher::SlurmJobWatcher(SlurmJob job, std::string folder, bool asksSlurm, const Clock& clock)
    : m_job(std::move(job)), m_folder(std::move(folder)), m_asksSlurm(asksSlurm), m_clock(clock)
{}

SlurmJobWatcher::~SlurmJobWatcher()
{
    if (m_runner)
        m_runner->cancel();
}

bool SlurmJobWatcher::poll()
{
    const auto scheduleNext = [this] {
        const double left = m_job.endTime.value_or(infinity) - m_clock.wall();
        m_nextQuestion = m_clock.steady() + (left > 0 ? std::clamp(left / 2, 60.0, 900.0) : 900);
    };
    if (m_answer.valid()) {
        if (m_answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
            return false;
        m_job = m_answer.get();
        scheduleNext();
        return true;
    }
    if (m_clock.steady() < m_nextQuestion)
        return false;
    scheduleNext();
    m_runner = m_asksSlurm ? std::make_shared<QueryRunner>(scontrolSeconds) : nullptr;
    std::packaged_task<SlurmJob()> task(
        [job = m_job, folder = m_folder, runner = m_runner] { return lookUpSlurmJob(job, folder, runner.get()); });
    m_answer = task.get_future();
    try {
        std::thread(std::move(task)).detach();
    } catch (const std::system_error&) {
        // No thread is to be had now. The next question tries again.
        m_answer = {};
    }
    return false;
}

} // namespace stepwatch
