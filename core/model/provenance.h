#pragma once

#include "stepwatch/model/details.h"

#include <algorithm>
#include <array>
#include <span>

namespace stepwatch {

struct Run;

/// What produced one launch of a run. Whatever is empty is unknown.
struct Provenance {
    std::optional<double> started; ///< This and `ended` are in Unix seconds.
    std::optional<double> ended;
    std::vector<std::string> command;
    bool isCommandPartial = false; ///< The tracker kept only some words of the command, so it cannot be run as it is.
    std::optional<bool> dirty;     ///< Whether the work tree differed from the commit.
    std::string cwd;
    std::string host;
    std::string slurmJob;
    std::string repository; ///< The work tree's folder, on the machine that trained.
    std::string remote;
    std::string commit;
    std::string branch;
    std::string python;
    /// A folder of the run, and the paths of two files below it. They are read only on request.
    std::string folder;
    std::string patchFile;
    std::string packagesFile;
    std::vector<std::string> leftOut; ///< Sentences on what was not collected, and why.

    bool operator==(const Provenance&) const = default;

    /// Takes the facts that `fields` has, under the names of a journal's `provenance` event. It takes no file.
    void update(const Json& fields);
    /// The facts, under the same names.
    Json json() const;

    std::string shortCommit() const { return commit.substr(0, 7); }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(started, ended, command, isCommandPartial, dirty, cwd, host, slurmJob, repository, remote, commit,
                branch, python, folder, patchFile, packagesFile, leftOut);
    }
};

using ProvenancePtr = std::shared_ptr<const Provenance>;

/// Redacts a launch's secrets and makes its text valid UTF-8. Every launch that is read goes through here.
/// Whatever it shares with `earlier`, which has been through here, is not examined again.
ProvenancePtr sharedLaunch(Provenance launch, const Provenance* earlier = nullptr);

/// Changes the only launch of a source that describes one, and creates it on first use.
template <typename Edit>
void editLaunch(RunDetails& details, const Edit& edit)
{
    Provenance launch = details.launches.empty() ? Provenance() : *details.launches.back();
    edit(launch);
    details.launches = {sharedLaunch(std::move(launch))};
}

/// Makes one list, oldest first, of the launches that each format describes. The best format comes first.
///
/// Within a format, equal starts mean one launch, and later facts win. A lesser format only fills in what is unknown
/// of the launch that was under way at its own start, or of the latest launch if it gives no start.
std::vector<ProvenancePtr> mergeLaunches(std::span<const std::vector<ProvenancePtr>> byFormat);

/// Null if nothing is known of any launch.
ProvenancePtr latestLaunchOf(const Run& run);

/// When the run's first launch started, in Unix seconds; if no file states it, the time of its first point.
std::optional<double> startOf(const Run& run);
/// The run's start, or for a run that logs no times, when its files last changed.
std::optional<double> dateOf(const Run& run);
/// Seconds from the run's start to its latest end or point, including any pause between launches.
std::optional<double> durationOf(const Run& run);

/// The names by which queries and groupings know a run's own facts.
constexpr std::array<std::string_view, 9> runFieldNames{"state", "tag",    "name",     "project", "group",
                                                        "host",  "commit", "duration", "started"};

inline bool isRunField(std::string_view name)
{
    return std::find(runFieldNames.begin(), runFieldNames.end(), name) != runFieldNames.end();
}

/// A field's values as a person reads them: none if it is unknown, and several only for `tag`. A commit is abbreviated,
/// and a start is its local date.
std::vector<std::string> runFieldTexts(const Run& run, std::string_view name);

} // namespace stepwatch
