#include "app/cli/record/late_ending.h"

#include "app/cli/record/run_folder.h"
#include "app/cli/record/standard_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/slurm_job.h"
#include "stepwatch/model/first_failure.h"
#include "stepwatch/storage/storage.h"

#include <nlohmann/json.hpp>

#include <thread>

#include <fcntl.h>

namespace stepwatch::cli {
namespace {

/// The time in the journal's header, which comes before its config; nullopt if there is no journal.
std::optional<double> openingTimeOf(const std::string& journal)
{
    std::string head(256, '\0');
    const auto read = Storage::local().read(journal, 0, head);
    head.resize(read ? read->count : 0);
    return numberMember(parseJson(head.substr(0, head.find(R"(, "resume_step")")) + "}").value_or(Json()), "time");
}

/// When the journal's launch started, if its provenance says so near the top.
std::optional<double> launchStartOf(const std::string& journal)
{
    std::string head(limits::mebibyte, '\0');
    const auto read = Storage::local().read(journal, 0, head);
    head.resize(read ? read->count : 0);
    const std::size_t start = head.find("\n{\"event\": \"provenance\"");
    if (start == std::string::npos)
        return std::nullopt;
    const std::string line = head.substr(start + 1, head.find('\n', start + 1) - start);
    return numberMember(parseJson(line).value_or(Json()), "started");
}

bool isOwnJournal(const std::string& journal, const OwnJournals& own)
{
    if (openingTimeOf(journal) < own.openedSince)
        return false;
    const std::optional<double> launchStart = own.launchStart ? launchStartOf(journal) : std::nullopt;
    return !launchStart || launchStart == own.launchStart;
}

/// The journal's last `ended` event; null if it has none.
Json endedEventOf(const std::string& journal)
{
    std::string tail(64 * limits::kibibyte, '\0');
    const std::uint64_t size = Storage::local().stat(journal).value_or(FileInfo{}).size;
    const auto read = Storage::local().read(journal, size - std::min<std::uint64_t>(size, tail.size()), tail);
    tail.resize(read ? read->count : 0);
    const std::size_t start = tail.rfind("\n{\"event\": \"ended\"");
    if (start == std::string::npos || !tail.ends_with('\n'))
        return {};
    return parseJson(tail.substr(start + 1, tail.find('\n', start + 1) - start)).value_or(Json());
}

bool isOverruled(const Json& ended, const CommandEnding& command)
{
    const std::string how = textMember(ended, "how");
    const std::string reason = textMember(ended, "reason");
    if (reason == trainerWentAway)
        return true;
    // After Ctrl-C, a launcher such as torchrun exits with 1.
    if (command.outcome == Outcome::Finished || reason == "interrupted" || isSlurmNotice(reason))
        return false;
    return how != "crashed" || command.outcome == Outcome::Stopped ||
           (isConsequence(reason) && namesFirstRank(command.reason));
}

} // namespace

bool hasFinishedRun(const std::string& folder)
{
    const std::string journal = joinPath(folder, folder_layout::journalFile(newestLaunchIn(folder)));
    return textMember(endedEventOf(journal), "how") == "finished";
}

void endAsCommandEnded(const std::string& folder, const CommandEnding& command, const OwnJournals& own, double deadline)
{
    const Clock& clock = Clock::system();
    const double firstLineDeadline = std::min(deadline, clock.steady() + 1);
    std::string journal;
    Json ended;
    while (true) {
        journal = joinPath(folder, folder_layout::journalFile(newestLaunchIn(folder)));
        // Another trainer's journal may be the newest only because ours has yet to get its first line.
        const bool isOurs = isOwnJournal(journal, own);
        ended = isOurs ? endedEventOf(journal) : Json();
        if (!ended.is_null())
            break;
        if (clock.steady() >= (isOurs ? deadline : firstLineDeadline))
            return;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    if (!isOverruled(ended, command))
        return;
    const Json event{{"event", "ended"},
                     {"step", member(ended, "step")},
                     {"time", clock.wall()},
                     {"how", command.outcome == Outcome::Finished  ? "finished"
                             : command.outcome == Outcome::Crashed ? "crashed"
                                                                   : "stopped"},
                     {"reason", redactedText(command.reason)}};
    const std::string line = jsonText(event, JsonDialect::Python) + "\n";
    const Result<OpenFolder> hidden = OpenFolder::make(folder, folder_layout::hiddenFolder);
    const Descriptor file =
        hidden ? hidden->openFile(std::string(fileNameOf(journal)), O_WRONLY | O_APPEND) : Descriptor();
    if (writeFully(file.get(), line) != line.size())
        printWarning(journal + ": the command's exit status is not recorded: " + systemErrorText());
}

} // namespace stepwatch::cli
