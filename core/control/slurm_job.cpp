#include "stepwatch/control/slurm_job.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/storage/storage.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// All that the log of a job gets if one of its nodes fails and it is not to be requeued.
constexpr std::string_view srunNodeFailure = "srun: error: Node failure on ";

/// The notice in a line, if it is about this job or this step. It may follow a progress bar or a task's label.
std::string_view ownSlurmNoticeIn(std::string_view line, const SlurmJob& job)
{
    if (!isSlurmNotice(line))
        return {};
    if (const std::size_t start = line.find(srunNodeFailure); start != std::string_view::npos)
        return line.substr(start);
    const std::string step = job.id + "." + job.step;
    if (const std::size_t start = line.find("*** JOB " + job.id + " ON "); start != std::string_view::npos)
        return line.substr(start);
    // With no reason, a step may have been cancelled by a person, or by srun because one of its tasks failed.
    if (const std::size_t start = line.find("*** STEP " + step + " ON "); start != std::string_view::npos)
        return contains(line, " DUE TO ") ? line.substr(start) : std::string_view();
    const std::size_t start = line.rfind("Detected ");
    const bool isOwn = containsAny(line, {"StepId=" + step + ".", "StepId=" + step + " ", " in step " + step + " "});
    return isOwn && start != std::string_view::npos ? line.substr(start) : std::string_view();
}

bool slurmNoticeGivesReason(std::string_view notice)
{
    return !notice.empty() && (!notice.starts_with("***") || contains(notice, " DUE TO "));
}

} // namespace

SlurmJob SlurmJob::in(const Json& fields)
{
    return {.id = textMember(fields, "job"),
            .step = textMember(fields, "step"),
            .since = numberMember(fields, "since").value_or(0),
            .endTime = numberMember(fields, "end_time"),
            .log = textMember(fields, "log"),
            .logFromFolder = textMember(fields, "log_from_folder"),
            .logOffset =
                static_cast<std::uint64_t>(std::max<std::int64_t>(0, integerMember(fields, "log_offset").value_or(0)))};
}

Json SlurmJob::json() const
{
    Json fields{{"job", id}, {"step", step}, {"since", since}};
    if (endTime)
        fields["end_time"] = *endTime;
    if (!log.empty())
        fields.update({{"log", log}, {"log_from_folder", logFromFolder}, {"log_offset", logOffset}});
    return fields;
}

std::string SlurmJob::noticeIn(const Storage& storage, const std::string& path) const
{
    // Every rank of a large job may print a traceback after the notice.
    constexpr std::uint64_t tailBytes = 256 * limits::kibibyte;
    const FileInfo info = storage.stat(path).value_or(FileInfo());
    if (info.kind != FileKind::File || info.size <= logOffset)
        return {};
    std::string tail(std::min(info.size - logOffset, tailBytes), '\0');
    tail.resize(storage.read(path, info.size - tail.size(), tail).value_or(BytesRead()).count);
    std::ranges::replace(tail, '\r', '\n');
    std::string_view found;
    for (const std::string_view line : split(tail, '\n')) {
        const std::string_view notice = ownSlurmNoticeIn(trimmed(line), *this);
        if (!notice.empty() && !slurmNoticeGivesReason(found))
            found = notice;
    }
    return printable(asUtf8(std::string(found.substr(0, 300))));
}

bool isSlurmNotice(std::string_view line)
{
    return (line.ends_with("***") && contains(line, " CANCELLED AT ")) || contains(line, srunNodeFailure) ||
           (contains(line, "Detected ") && containsAny(line, {" oom-kill event", " oom_kill event"}));
}

Outcome outcomeOfSlurmNotice(std::string_view notice)
{
    return contains(notice, " CANCELLED AT ") && !contains(notice, " FAILURE") ? Outcome::Stopped : Outcome::Crashed;
}

Json endingBySlurm(const std::string& notice)
{
    const bool isStopped = outcomeOfSlurmNotice(notice) == Outcome::Stopped;
    Json ending{{"how", isStopped ? "stopped" : "crashed"}, {"reason", notice}};
    if (isStopped && slurmNoticeGivesReason(notice))
        ending["unfinished"] = true;
    return ending;
}

bool slurmMayExplain(std::string_view reason)
{
    if (reason.starts_with("out of memory"))
        return false;
    return containsAny(reason,
                       {"the trainer went away", "was killed, and", "signal 15 ", "signal 9 ", "SignalException"}) ||
           isOneOf(reason, {"exit status 143", "exit status 137"});
}

} // namespace stepwatch
