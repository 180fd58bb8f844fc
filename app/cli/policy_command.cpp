#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/policy_options.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/storage/path_hint.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch::cli {
namespace {

struct PolicyArguments {
    std::string folder;
    std::shared_ptr<const Json> changes;
    std::optional<double> wait;
    bool asJson = false;
};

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

int printPolicyReport(const PolicyReport& report, bool asJson)
{
    const bool controlled = report.state != PolicyState::Uncontrolled;
    if (asJson) {
        return printJson({{"state", policyStateName(report.state)},
                          {"applied_at_step", report.appliedAtStep ? Json(*report.appliedAtStep) : Json()},
                          {"effective", controlled ? policyJson(report.effective) : Json::object()},
                          {"requested", policyJson(report.requested)},
                          {"reason", report.reason}});
    }
    TextRows rows{{std::string(policyStateName(report.state)) + ":", describeReport(report)}};
    if (controlled)
        rows.push_back({"in force:", describePolicy(report.effective)});
    if (report.requested != report.effective)
        rows.push_back({"asked for:", describePolicy(report.requested)});
    if (!controlled && report.reason.empty())
        rows.push_back(
            {"to connect:", R"(run = stepwatch.init("FOLDER") in Python, or: stepwatch record FOLDER -- COMMAND)"});
    return printTable(rows);
}

int showOrEditPolicy(const PolicyArguments& arguments)
{
    const Location folder = Location::named(arguments.folder);
    PolicyObserver observer(folder);
    const Result<FileInfo> info = folder.storage().stat(folder.path());
    if (!info)
        return fail(folder.path() + ": " + info.error().message);
    const FileKind kind = info->kind;
    const bool waits = arguments.wait && !folder.storage().isBucket();
    const bool edits = !arguments.changes->empty();
    Result<PolicyReport> report =
        kind == FileKind::Folder || (kind == FileKind::Missing && edits)
            ? observer.poll(true)
            : failure(arguments.folder + ": no such folder" + hintForMissing(folder.storage(), folder.path()));
    std::optional<std::string> written;
    if (report && edits) {
        const CapturePolicy edited = withFields(report->requested, *arguments.changes).value_or(CapturePolicy());
        if (const std::string warning = lostAxisWarning(edited, observer.axes()); !warning.empty())
            printWarning(warning);
        const auto text = editPolicy(folder, observer.text(), *arguments.changes);
        written = text.value_or("");
        if (text && report->state == PolicyState::Uncontrolled)
            printWarning("no recorder has written to " + arguments.folder +
                         " yet; the policy waits for a run that starts in that very folder");
        if (!text || !waits)
            report = text ? observer.poll(true) : failure(text.error());
    }
    if (report && waits)
        report = awaitVerdict(observer, arguments.wait.value_or(0));
    if (!report)
        return fail(report.error().message);
    const bool overtaken = written && written != observer.text();
    if (overtaken)
        printWarning("someone else has changed the policy since; this is the state of their edit");
    const int status = printPolicyReport(*report, arguments.asJson);
    return status == Done && arguments.wait && (report->state != PolicyState::Applied || overtaken) ? Flagged : status;
}

} // namespace

Action definePolicy(CLI::App& command)
{
    const auto arguments = std::make_shared<PolicyArguments>();
    command.add_option("RUN", arguments->folder, "The run's folder. It need not exist yet.")
        ->required()
        ->transform(anyPlace());
    arguments->changes = addPolicyOptions(command);
    addDurationOption(command, "--wait", arguments->wait,
                      "Wait this long for the trainer to apply it; exit with 3 if it does not")
        ->type_name("SECONDS");
    command.add_flag("--json", arguments->asJson, "Print JSON");
    command.footer("Examples:\n  stepwatch policy runs/a\n  stepwatch policy runs/a --capture 'train/*' "
                   "--save-interval 100 --wait 10");
    return [=] { return showOrEditPolicy(*arguments); };
}

} // namespace stepwatch::cli
