#pragma once

#include "stepwatch/formats/media/media_table.h"
#include "stepwatch/formats/metric_table.h"
#include "stepwatch/model/details.h"
#include "stepwatch/model/problem.h"

#include <deque>
#include <map>

namespace stepwatch {

/// What one source says about one run.
class ParsedRun {
public:
    std::string part; ///< Tells the runs of one source apart.
    MetricTable metrics;
    MediaTable media;
    StepMeaning step;             ///< Without words, the format's own description holds.
    double openedAt = notANumber; ///< When its writer began, in Unix seconds, if the file says.
    std::optional<Step> voidFrom; ///< Earlier files of the same format are void from this step on.
    std::optional<Step> endedAt;  ///< The step at which its writer closed, captured or not.
    /// Points that it adds to the earlier files of its format, going back over none of theirs.
    std::map<std::string, std::map<Step, Point>> evaluations;
    bool onlyEvaluated = false; ///< Then how it ended says nothing of the training.
    std::shared_ptr<const RecorderStatus> status;
    std::shared_ptr<const std::string> policyText;

    const RunDetails& details() const { return m_details; }

    /// Unique among all parsed runs, and new after each edit.
    std::uint64_t detailsRevision() const { return m_revision; }

    RunDetails& editDetails();
    /// For a resume that its writer has declared: what this file and the earlier ones hold from `from` on is void.
    void declareVoidFrom(Step from);
    /// Its secrets are redacted.
    void setConfig(Json config);

    /// The last value under a name stands.
    void setFinalValue(std::string_view name, double value);
    void removeFinalValue(std::string_view name);
    /// For when training goes on after them.
    void clearFinalValues();

    void transfer(StateArchive& archive);

private:
    RunDetails m_details;
    TextMap<std::size_t> m_finalPlaces;
    std::uint64_t m_revision = 0;
};

/// All that has been read from a source so far.
struct Contents {
    std::deque<ParsedRun> parsedRuns;
    std::vector<Problem> problems; ///< An empty path means the source's own.
    std::string heldBack;          ///< What became of a last line with no line end, while it has none.
    std::string passedOver;        ///< About the lines of a log that were not read.

    /// For sources that hold a single run.
    ParsedRun& parsedRun() { return parsedRuns.empty() ? parsedRuns.emplace_back() : parsedRuns.front(); }

    /// Keeps the first few; a file damaged throughout would bury everything else.
    void complain(std::string message, std::string path = {});

    std::vector<Problem> allProblems() const;

    bool hasMetrics() const;
    /// Metrics or media.
    bool hasData() const;

    std::size_t pointCount() const;

    /// Runs that are there already stay in their places, since a parser may refer to them.
    void transfer(StateArchive& archive);
};

} // namespace stepwatch
