#pragma once

#include "stepwatch/series/metric_table.h"

#include <deque>

namespace stepwatch {

struct CapturePolicy;
struct RecorderStatus;

/// Something that could not be read. The message gives the place and the cause.
struct Problem {
    std::string path;
    std::string message;

    bool operator==(const Problem&) const = default;
};

enum class Ending { Unknown, Finished, Crashed, Stopped };

/// As journals and exports spell it. Any word but `finished` and `crashed` means stopped.
Ending endingNamed(std::string_view name);

struct Marker {
    enum class Kind { Resume, Policy, Artifact };

    Kind kind = Kind::Resume;
    Step step = 0;
    std::string text;
    std::shared_ptr<const CapturePolicy> policy = {};
};

struct Checkpoint {
    Step step = 0;
    std::string folder;
    std::shared_ptr<const Json> config;
    std::shared_ptr<const std::string> dataPaths; ///< One a line.
};

/// One text that a model produced during an evaluation, with its log scores.
struct Sample {
    std::size_t evaluation = 0;
    std::string text;
    std::string tokenIds;
    double proposal = notANumber;
    double target = notANumber;
    double model = notANumber;
};

/// What is known of a run apart from its curves. It changes rarely.
struct RunDetails {
    std::string ownName; ///< Given by the tracker that wrote it.
    std::shared_ptr<const Json> config;
    std::vector<std::pair<std::string, double>> finalValues;
    std::vector<Checkpoint> checkpoints;
    std::vector<Sample> samples;
    std::vector<Marker> markers;
    Ending ending = Ending::Unknown;
    std::string endingReason;
    std::optional<Step> totalSteps;

    /// Those of the newest checkpoint that has any, one a line; null if none has.
    const std::string* newestDataPaths() const;
};

/// What one source says about one run.
class Recording {
public:
    std::string part; ///< Tells the runs of one source apart.
    MetricTable metrics;
    std::optional<Step> voidFrom; ///< Earlier files of the same format are void from this step on.
    std::shared_ptr<const RecorderStatus> status;
    std::shared_ptr<const std::string> policyText;

    const RunDetails& details() const { return m_details; }

    /// Unique among all recordings, and new after each edit.
    std::uint64_t detailsRevision() const { return m_revision; }

    RunDetails& editDetails();
    void setConfig(Json config);

private:
    RunDetails m_details;
    std::uint64_t m_revision = 0;
};

/// All that has been read from a source so far.
struct Contents {
    std::deque<Recording> recordings;
    std::vector<Problem> problems; ///< An empty path means the source's own.

    /// For sources that hold a single run.
    Recording& recording() { return recordings.empty() ? recordings.emplace_back() : recordings.front(); }

    /// Keeps the first few; a file damaged throughout would bury everything else.
    void complain(std::string message, std::string path = {});

    bool hasMetrics() const;
};

} // namespace stepwatch
