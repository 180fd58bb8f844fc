#include "app/cli/steering_answers.h"

#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/storage/path_hint.h"

#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch::cli {
namespace {

void pauseBriefly()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

bool isPending(const Sending& sending)
{
    return sending.sent.record.state == CommandState::Pending;
}

void awaitDelivery(std::span<Sending> sendings, double seconds)
{
    const double deadline = Clock::system().steady() + seconds;
    while (std::ranges::any_of(sendings, isPending) && Clock::system().steady() < deadline) {
        pauseBriefly();
        for (Sending& sending : sendings) {
            if (!isPending(sending))
                continue;
            if (const auto status =
                    readRecorderStatus(sending.folder.storage(), sending.folder.path()).value_or(std::nullopt))
                sending.sent.record = sending.sent.seenIn(&*status);
        }
    }
}

/// The trainer's clock may be hours off, so this is only ever a remark.
std::string remarkOnSilence(const Location& folder)
{
    const auto status = folder.storage().stat(joinPath(folder.path(), folder_layout::statusFile));
    return status && heartbeatLooksDead(Clock::system().wall() - status->modified)
               ? "the recorder has given no sign for over two minutes, and may be dead"
               : "";
}

Json answerJson(const CommandRecord& record)
{
    return {{"state", commandStateName(record.state)},
            {"step", record.step ? Json(*record.step) : Json()},
            {"reason", record.reason}};
}

/// Looks at a folder again and again, and tells whether its recorder lives.
class PolicyObserver {
public:
    explicit PolicyObserver(Location folder) : m_folder(std::move(folder)) {}

    Result<PolicyReport> poll(bool trustAge)
    {
        const Storage& storage = m_folder.storage();
        const auto status = readSettledStatus(storage, m_folder.path());
        if (!status)
            return failure(status.error());
        const std::optional<RecorderStatus>& known = *status;
        m_axes = known ? known->axes : std::vector<std::string>();
        m_text = readPolicyText(storage, m_folder.path()).value_or(std::nullopt);
        if (known && m_firstBeat.value_or(known->heartbeat) != known->heartbeat)
            m_beating = true;
        m_firstBeat = known ? std::optional(m_firstBeat.value_or(known->heartbeat)) : std::nullopt;
        const std::string statusFile = joinPath(m_folder.path(), folder_layout::statusFile);
        const double age =
            trustAge ? Clock::system().wall() - storage.stat(statusFile).value_or(FileInfo{}).modified : 0;
        const PolicyReport report =
            reportOnPolicy(known ? &*known : nullptr, m_text, trustAge && !m_beating && heartbeatLooksDead(age));
        return storage.isBucket() ? asSeenInBucket(report) : report;
    }

    const std::optional<std::string>& text() const { return m_text; }

    const std::vector<std::string>& axes() const { return m_axes; }

private:
    Location m_folder;
    std::optional<std::string> m_text;
    std::vector<std::string> m_axes;
    std::optional<std::int64_t> m_firstBeat;
    bool m_beating = false;
};

/// The file's age is believed only at the end, since the trainer's clock may be hours off.
Result<PolicyReport> awaitVerdict(PolicyObserver& observer, double seconds)
{
    const double deadline = Clock::system().steady() + seconds;
    while (Clock::system().steady() < deadline) {
        Result<PolicyReport> report = observer.poll(false);
        if (!report || (report->state != PolicyState::Pending && report->state != PolicyState::Uncontrolled))
            return report;
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return observer.poll(true);
}

} // namespace

void awaitDeclaration(const Location& folder, double deadline)
{
    while (Clock::system().steady() < deadline) {
        const auto status = readRecorderStatus(folder.storage(), folder.path()).value_or(std::nullopt);
        if (status && (status->steering.isDeclared() || status->heartbeat > 1))
            return;
        pauseBriefly();
    }
}

SendAnswer SendAnswer::of(std::vector<Sending> sendings, const Command& command, std::optional<double> wait)
{
    SendAnswer answer{std::move(sendings)};
    for (Sending& sending : answer.sendings) {
        const Result<SentCommand> sent = sendCommand(sending.folder, command);
        if (!sent)
            answer.errors.push_back(sent.error().message);
        sending.sent = sent ? *sent : SentCommand::refused(command, sent.error().message);
    }
    awaitDelivery(answer.sendings, wait.value_or(0));
    for (Sending& sending : answer.sendings) {
        if (isPending(sending))
            sending.sent.record.reason = remarkOnSilence(sending.folder);
        answer.fellShort = answer.fellShort || sending.sent.record.hasFailed() || (wait && isPending(sending));
    }
    return answer;
}

Json SendAnswer::json() const
{
    Json each = Json::array();
    for (const auto& [run, folder, sent] : sendings) {
        each.push_back({{"run", run}});
        each.back().update(answerJson(sent.record));
    }
    const auto progress = [](const Sending& sending) {
        return std::pair(!sending.sent.record.hasFailed(), sending.sent.record.state);
    };
    Json document = answerJson(std::ranges::min_element(sendings, {}, progress)->sent.record);
    if (sendings.size() > 1)
        document["runs"] = std::move(each);
    return document;
}

TextRows SendAnswer::rows() const
{
    TextRows rows;
    for (const auto& [run, folder, sent] : sendings)
        rows.push_back({run + ":", sent.record.command.text(), sent.record.outcome()});
    return rows;
}

Result<PolicyAnswer> PolicyAnswer::of(const std::string& run, const Json& changes, std::optional<double> wait)
{
    const Location folder = Location::named(run);
    PolicyObserver observer(folder);
    const Result<FileInfo> info = folder.storage().stat(folder.path());
    if (!info)
        return failure(folder.path() + ": " + info.error().message);
    const FileKind kind = info->kind;
    const bool waits = wait && !folder.storage().isBucket();
    const bool edits = !changes.empty();
    Result<PolicyReport> report =
        kind == FileKind::Folder || (kind == FileKind::Missing && edits)
            ? observer.poll(true)
            : failure(run + ": no such folder" + hintForMissing(folder.storage(), folder.path()));
    std::vector<std::string> warnings;
    std::optional<std::string> written;
    if (report && edits) {
        const CapturePolicy edited = withFields(report->requested, changes).value_or(CapturePolicy());
        if (const std::string warning = lostAxisWarning(edited, observer.axes()); !warning.empty())
            warnings.push_back(warning);
        const auto text = editPolicy(folder, observer.text(), changes);
        written = text.value_or("");
        if (text && report->state == PolicyState::Uncontrolled)
            warnings.push_back("no recorder has written to " + run +
                               " yet; the policy waits for a run that starts in that very folder");
        if (!text || !waits)
            report = text ? observer.poll(true) : failure(text.error());
    }
    if (report && waits)
        report = awaitVerdict(observer, wait.value_or(0));
    if (!report)
        return failure(report.error());
    const bool overtaken = written && written != observer.text();
    if (overtaken)
        warnings.emplace_back("someone else has changed the policy since; this is the state of their edit");
    return PolicyAnswer{*report, std::move(warnings), wait && (report->state != PolicyState::Applied || overtaken)};
}

Json PolicyAnswer::json() const
{
    const bool controlled = report.state != PolicyState::Uncontrolled;
    return {{"state", policyStateName(report.state)},
            {"applied_at_step", report.appliedAtStep ? Json(*report.appliedAtStep) : Json()},
            {"effective", controlled ? policyJson(report.effective) : Json::object()},
            {"requested", policyJson(report.requested)},
            {"reason", report.reason}};
}

} // namespace stepwatch::cli
