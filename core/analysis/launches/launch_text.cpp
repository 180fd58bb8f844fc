#include "stepwatch/analysis/launches/launch_text.h"

#include "stepwatch/analysis/launches/borrowed_repository.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/model/run.h"
#include "stepwatch/storage/remote/address.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Like shellWord, but leaves the `=` of an argument such as `--lr=3e-4` bare.
std::string shellArgument(std::string_view word)
{
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string_view::npos)
        return shellWord(word);
    return shellWord(word.substr(0, equals)) + "=" + shellWord(word.substr(equals + 1));
}

/// With `isInClone`, a script that lay in the repository is taken from the clone in `$work`.
std::string commandLineOf(const Provenance& launch, bool isInClone = false)
{
    std::vector<std::string> words;
    for (std::string_view word : launch.command) {
        const bool isScript = isInClone && !launch.repository.empty() && isOneOf(extensionOf(word), {"py", "sh"});
        if (isScript && skipPrefix(word, launch.repository + "/"))
            words.push_back("\"$work\"/" + shellWord(word));
        else
            words.push_back(words.empty() && !launch.isCommandPartial ? shellWord(word) : shellArgument(word));
    }
    return joined(words, " ");
}

/// A shell word for the stored patch. For a run on another host, it is the path on that host.
std::string patchWordOf(const Provenance& launch)
{
    const std::string path = joinPath(launch.folder, launch.patchFile);
    const Result<Address> remote = isUrl(path) ? Address::parse(path) : failure("it is local");
    if (!remote || remote->origin.isBucket())
        return shellWord(path);
    std::string_view onHost = remote->path;
    return skipPrefix(onHost, "/~/") ? "~/" + shellWord(onHost) : shellWord(onHost);
}

/// The commands that leave the launch's code in `$work`, and go to its folder there.
std::vector<std::string> checkoutCommands(const Provenance& launch)
{
    std::vector<std::string> clones;
    for (const std::string& source : {launch.repository.empty() ? launch.cwd : launch.repository, launch.remote}) {
        if (!source.empty())
            clones.push_back(fmt::format("git clone -q --no-checkout -- {} \"$work\"", shellWord(source)));
    }
    // With no other clue, the repository is the one that the user is in.
    if (clones.empty())
        clones.emplace_back(R"sh(git clone -q --no-checkout -- "$(git rev-parse --show-toplevel)" "$work")sh");
    std::vector<std::string> commands{"work=$(mktemp -d)",
                                      clones.size() > 1 ? "{ " + joined(clones, " ||\n    ") + "; }" : clones[0],
                                      R"(cd "$work" && pwd)", "git checkout -q --detach " + launch.commit};
    if (!launch.patchFile.empty())
        commands.push_back("git apply -- " + patchWordOf(launch));
    else if (launch.dirty.value_or(false))
        commands.emplace_back("echo 'The run had uncommitted changes that were not stored.'");
    if (std::string_view below = launch.cwd;
        !launch.repository.empty() && skipPrefix(below, launch.repository + "/") && !contains(below, ".."))
        commands.push_back(fmt::format("mkdir -p ./{0} && cd ./{0}", shellWord(below)));
    return commands;
}

} // namespace

std::string shellWord(std::string_view word)
{
    const auto isPlain = [](char c) { return isLetter(c) || isDigit(c) || contains("_-./:,+@%", {&c, 1}); };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return std::string(word);
    std::string quoted = "'";
    while (!word.empty()) {
        const char* const start = word.data();
        takeCharacter(word);
        const std::string character(start, word.data());
        // The line is pasted into a terminal, which would act on a control character.
        const std::string spelled = withControlsSpelled(character);
        quoted += character == "'" ? "'\\''" : spelled == character ? character : "'$'" + spelled + "''";
    }
    return quoted + "'";
}

std::string codeText(const Provenance& launch, std::size_t changedLines)
{
    if (launch.commit.empty() || (!launch.dirty.value_or(false) && launch.patchFile.empty()))
        return launch.shortCommit();
    return launch.shortCommit() + " + " +
           (changedLines > 0 ? counted(changedLines, "changed line") : "uncommitted changes");
}

std::string commandText(const Provenance& launch)
{
    return commandLineOf(launch);
}

std::vector<std::string> provenanceLines(const Run& run, double now, std::size_t changedLines)
{
    const ProvenancePtr latest = latestLaunchOf(run);
    const Provenance launch = latest ? *latest : Provenance();
    std::string when;
    if (const std::optional<double> start = launch.started ? launch.started : startOf(run)) {
        const bool isToday = localTimeText(*start, "%F") == localTimeText(now, "%F");
        when = (!launch.started                    ? "first point "
                : run.details->launches.size() > 1 ? fmt::format("launch {} started ", run.details->launches.size())
                                                   : "started ") +
               localTimeText(*start, isToday ? "%H:%M" : "%F %H:%M");
    }
    std::vector<std::string> lines{joinedNonEmpty({when, launch.host.empty() ? "" : "on " + launch.host}, " "),
                                   codeText(launch, changedLines)};
    std::erase(lines, "");
    return lines;
}

std::vector<std::pair<std::string, std::string>> launchFacts(const Provenance& launch, std::size_t changedLines)
{
    const auto timeText = [](std::optional<double> time) { return time ? localTimeText(*time, "%F %T") : ""; };
    std::vector<std::pair<std::string, std::string>> facts{
        {"started", timeText(launch.started)},
        {"ended", timeText(launch.ended)},
        {launch.isCommandPartial ? "command, in part" : "command", commandLineOf(launch)},
        {"folder", launch.cwd},
        {"host", launch.host},
        {"Slurm job", launch.slurmJob},
        {"code", codeText(launch, changedLines)},
        {"branch", launch.branch},
        {"remote", launch.remote},
        {"Python", launch.python},
        {"left out", joined(launch.leftOut, " ")}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

std::string reproducingCommands(const Provenance& launch)
{
    const bool hasCode = isCommitId(launch.commit);
    const bool isRunnable = !launch.command.empty() && !launch.isCommandPartial;
    if (!hasCode && !isRunnable)
        return {};
    std::vector<std::string> commands = hasCode ? checkoutCommands(launch) : std::vector<std::string>();
    if (!hasCode)
        commands.emplace_back("echo 'No commit was recorded, so this runs the code as it is now.'");
    if (!hasCode && !launch.cwd.empty())
        commands.push_back("cd -- " + shellWord(launch.cwd));
    // Without `stepwatch run`, a script that was served the stand-in would find no W&B, or report to the real one.
    const bool isWrapped = !launch.python.empty() && fileNameOf(launch.folder) == folder_layout::hiddenFolder;
    if (isRunnable)
        commands.push_back((isWrapped ? "stepwatch run -- " : "") + commandLineOf(launch, hasCode));
    else if (!launch.command.empty())
        commands.push_back("echo 'Only a part of the command was recorded:' " + commandLineOf(launch));
    return "(\n  " + joined(commands, " &&\n  ") + "\n)\n";
}

} // namespace stepwatch
