#include "app/cli/record/standard_input.h"

#include "app/cli/commands.h"
#include "app/cli/record/pipe_reader.h"
#include "app/cli/record/signals.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/record/machine/control_group.h"
#include "stepwatch/record/save_folder_writer.h"

#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

/// Tells a sender that has asked for it where the files go, what was lost and whether this rank records, whenever that
/// changes, and passes commands on to it.
class Replies {
public:
    Replies(const Recorder& recorder, RecordLines& lines, const std::string& folder)
        : m_recorder(recorder), m_lines(lines), m_folder(absolutePath(folder))
    {
        lines.control().offerCommandsIn(m_pendingCommands);
    }

    void sendNews()
    {
        if (!m_lines.control().wantsReplies())
            return;
        // The sender's pipe may be full, and a line must not be torn.
        if (m_unsent.empty()) {
            addState();
            addCommands();
            if (const std::optional<CapturePolicy> policy = m_lines.control().takeChangedPolicy())
                add({{"stepwatch", "policy"}, {"policy", policyJson(*policy)}});
        }
        m_unsent.erase(0, writeFully(STDOUT_FILENO, m_unsent));
    }

private:
    void addCommands()
    {
        const Clock& clock = Clock::system();
        for (const auto& [record, expiresAt] : m_pendingCommands->take(clock.steady())) {
            Json command{{"id", record.id}, {"by", record.by}};
            record.command.addTo(command);
            const double until = clock.wall() + expiresAt - clock.steady();
            add({{"stepwatch", "command"}, {"command", std::move(command)}, {"until", until}});
        }
    }

    void addState()
    {
        const std::int64_t dropped = std::max(m_dropped, m_recorder.dropped() - m_lines.control().droppedBySender());
        const std::string folder = m_recorder.folder();
        Json reply{{"stepwatch", "state"}, {"dropped", dropped}};
        if (folder != m_folder)
            reply["subfolder"] = folder.substr(m_folder.size() + (m_folder.ends_with('/') ? 0 : 1));
        const RankElection::Answer election = electionOf(m_recorder);
        const bool isLeftOut = election != RankElection::Answer::Records && election != RankElection::Answer::Undecided;
        if (isLeftOut)
            reply["recording"] = false;
        if (dropped != m_dropped || folder != m_folder || isLeftOut != m_isLeftOut)
            add(reply);
        m_isLeftOut = isLeftOut;
        m_dropped = dropped;
        m_folder = folder;
    }

    void add(const Json& reply) { m_unsent += jsonText(reply, JsonDialect::Strict) + "\n"; }

    const Recorder& m_recorder;
    RecordLines& m_lines;
    std::string m_folder;
    std::shared_ptr<PendingCommands> m_pendingCommands = std::make_shared<PendingCommands>();
    std::string m_unsent;
    std::int64_t m_dropped = 0;
    bool m_isLeftOut = false;
};

} // namespace

int recordStandardInput(Recorder& recorder, RecordLines& lines, const std::string& folder)
{
    // A scheduler warns a whole job with these, and the warning is meant for the trainer.
    for (const int signal : {SIGUSR1, SIGUSR2})
        std::signal(signal, SIG_IGN);
    platform::enlargePipe(STDIN_FILENO);
    PipeReader input(Descriptor(::dup(STDIN_FILENO)), [&](std::string_view bytes) { lines.feed(0, bytes); });
    Replies replies(recorder, lines, folder);
    machine::OomWatch oomWatch;
    const auto endIfTold = [&] {
        const auto& finish = lines.control().finish();
        if (!finish)
            return;
        const std::string reason =
            finish->outcome == Outcome::Crashed ? oomWatch.explain(finish->reason) : finish->reason;
        if (finish->asked)
            recorder.end(finish->outcome, reason);
        else
            endUnasked(recorder, finish->outcome, reason);
    };
    int stoppedBy = 0;
    // Input is read to its end even after `finish`, or the trainer's last output would kill it with SIGPIPE.
    while (input.isOpen() && stoppedBy == 0) {
        if (pollfd request = input.request(); ::poll(&request, 1, PipeReader::pollMilliseconds) > 0)
            input.readOnce();
        if (const int signal = takeStopSignal(); signal != 0) {
            input.drain();
            stoppedBy = lines.control().started() && !lines.control().finish() ? 0 : signal;
        }
        oomWatch.poll();
        endIfTold();
        replies.sendNews();
    }
    lines.close();
    endIfTold();
    if (lines.control().started())
        recorder.end(Outcome::Crashed, oomWatch.explain(std::string(trainerWentAway)));
    endUnasked(recorder, Outcome::Stopped, stoppedBy == 0 ? "" : signalReason(stoppedBy));
    replies.sendNews();
    return stoppedBy == 0 ? Done : dieOf(stoppedBy);
}

} // namespace stepwatch::cli
