#pragma once

#include "stepwatch/runs/watch/folder_runs.h"
#include "tests/runs/run_fixtures.h"
#include "tests/support/manual_clock.h"
#include "tests/support/memory_storage.h"

namespace stepwatch::testing {

using Files = std::map<std::string, std::string>;

inline const std::string logPath = "/runs/a/log.jsonl";

inline std::string journal(int first, int last, int loss, const std::string& header = {})
{
    std::string text = "{\"format\": \"stepwatch.journal\", \"version\": 1" + header + "}\n";
    for (int step = first; step <= last; ++step)
        text += "{\"step\": " + std::to_string(step) + ", \"metrics\": " + lossOf(loss) + "}\n";
    return text;
}

inline std::string consoleLog(int first, int last, int loss)
{
    std::string text;
    for (int step = first; step <= last; ++step)
        text += "step: " + std::to_string(step) + " | loss: " + std::to_string(loss) + "\n";
    return text;
}

inline const std::string firstLaunch = ".stepwatch/launch-1.jsonl";
inline const std::string secondLaunch = ".stepwatch/launch-2.jsonl";

/// The folder /runs/a, seen as a viewer of /runs sees it.
struct Viewing {
    explicit Viewing(const Files& files = {}, std::string preferredFormat = {})
        : folder(counted, clock, {"/runs", "/runs/a", {}, std::move(preferredFormat)})
    {
        for (const auto& [name, bytes] : files)
            storage.write("/runs/a/" + name, bytes);
    }

    /// Polls, `seconds` later.
    QString poll(double seconds = 0)
    {
        clock.advance(seconds);
        return take(folder.refresh(true));
    }

    QString noteEvent(const std::string& name) { return take(folder.refresh(false, {name})); }

    QString take(const FolderUpdate& update)
    {
        for (const std::string& id : update.removed)
            runs.erase(id);
        for (const RunPtr& changed : update.changed)
            runs[changed->id] = changed;
        problems = update.problems ? outline(*update.problems) : problems;
        unfinished = update.report.unfinished;
        grew = update.grew;
        return update.report.more ? take(folder.refresh(false)) : outline(runs);
    }

    QString stateAfter(double seconds)
    {
        poll(seconds);
        return QString::fromStdString(std::string(runStateName(run().state)));
    }

    const Run& run() const { return *runs.at("/runs/a"); }

    ManualClock clock;
    MemoryStorage storage{clock};
    CountingStorage counted{storage};
    FolderRuns folder;
    std::map<std::string, RunPtr> runs;
    QString problems;
    bool unfinished = false;
    bool grew = false;
};

} // namespace stepwatch::testing
