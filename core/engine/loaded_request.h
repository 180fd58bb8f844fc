#pragma once

#include "stepwatch/engine/requested_runs.h"

namespace stepwatch {

struct LibraryOptions;
struct LoadedRuns;

/// A request that has been read once. Every answer is made from one of these.
struct LoadedRequest {
    std::vector<RunPtr> runs = {};          ///< In natural order. There are none if there are errors.
    std::vector<Problem> problems = {};     ///< With the files.
    std::vector<Problem> notLoaded = {};    ///< Those of the problems that may have cost whole runs.
    std::vector<std::string> warnings = {}; ///< The problems are among these, or among the errors.
    std::vector<std::string> errors = {};
    bool isMisuse = false;                         ///< An error lies in how the request is written.
    std::shared_ptr<RequestedRuns> requested = {}; ///< Not null if there are runs.
    std::vector<Location> roots = {}; ///< They keep their connections open, for reading media without another login.
    std::size_t lostMappingsBefore = 0;

    /// `onProgress` is given a line of text about ten times a second.
    static LoadedRequest of(Request request, const std::function<void(std::string_view)>& onProgress = {});
    /// For runs that have been read already, by a request that has taken its workspace.
    static LoadedRequest of(Request request, std::span<const RunPtr> runs);
    /// The same, with the problems that reading them met.
    static LoadedRequest ofLoaded(Request request, const LoadedRuns& loaded);

    std::vector<Subject> subjects() const { return transformed(runs, Subject::of); }

    /// Fails, and offers the nearest name, if no run has the metric.
    Result<void> findMetric(const std::string& name) const;

    /// Whether the cache has been cut short under the runs since they were read.
    bool hasLostPoints() const;
    /// Fails if that happened, memory ran out or a connection was lost. Call it once the answer is made.
    Result<void> checkComplete() const;
};

/// How to read the files of a request that has taken its workspace.
LibraryOptions libraryOptionsFor(const Request& request);

/// A problem for each name in `choice` that no source of the runs offers. Its path is the option, as in `--step-from`.
std::vector<Problem> unknownNamesIn(const ReadingChoice& choice, std::span<const RunPtr> runs);

} // namespace stepwatch
