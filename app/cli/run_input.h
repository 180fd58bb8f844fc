#pragma once

#include "app/cli/commands.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/engine/request.h"
#include "stepwatch/storage/location.h"

namespace stepwatch::cli {

/// What a command has to work on.
struct Input {
    std::vector<RunPtr> runs;
    std::vector<Problem> notLoaded;     ///< What may have held more runs.
    std::vector<Problem> problems = {}; ///< Those, and the lesser ones.
    bool asJson = false;
    int failure = Failed; ///< The exit status if there are no runs.
    std::size_t lostMappingsBefore = 0;
    std::vector<Location> roots = {}; ///< They keep their connections open, for reading media without another login.

    std::vector<Subject> subjects() const;
    /// Says so, and offers the nearest name, if no run has the metric.
    bool checkMetric(const std::string& name) const;
    /// Adds `not_loaded` if there is any, so that a partial answer is not taken for the whole.
    int print(Json document) const;

    /// Whether the cache has been cut short under the runs since they were read.
    bool hasLostPoints() const;

    /// `Failed` in place of any other status if that happened, memory ran out, or a connection was lost.
    int statusFor(int status) const;
};

/// The paths that a command reads, and how.
struct RunInput {
    std::vector<std::string> paths;
    std::string source;
    std::vector<std::string> patterns;
    Questions questions;
    bool findsIncidents = false;
    /// The runs and metrics that it leaves out may be missing, or have only some of their points.
    ExportFilter wanted;
    /// Is given the runs as they were read, before the questions are put to them.
    std::function<std::vector<RunPtr>(std::span<const RunPtr>)> shape;

    void addTo(CLI::App& command);

    /// A remote one's connection, once it is made, stays open while the location is held.
    std::vector<Location> locations() const;

    /// Prints progress and each problem. It has no runs if nothing could be read, or a question has no answer.
    Input load() const;
};

/// What is at a path or an address, as it was typed. If nothing is, the error says "no such " and `wanted`, and offers
/// the nearest name.
Result<FileKind> existingKind(const std::string& path, std::string_view wanted);

/// Gives `command` its paths and `--json`. The action loads the runs and, if there are any, reports on them.
Action reportOnRuns(CLI::App& command, std::function<int(const Input&)> report);

} // namespace stepwatch::cli
