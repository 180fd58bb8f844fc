#pragma once

#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/formats/tables/json_fields.h"

namespace stepwatch {

/// One call to Trackio's `log`.
struct TrackioRow {
    std::string_view runId; ///< In the oldest releases it is the run's name.
    std::string_view runName;
    std::optional<Step> step; ///< The oldest releases store none.
    double time = notANumber;
    std::span<const JsonField> fields;
};

/// Makes runs of Trackio's rows, whether they come from a database or from the inbox.
class TrackioRuns {
public:
    /// `stepFrom` is the user's choice of the step, and may be empty.
    TrackioRuns(Contents& contents, std::string stepFrom) : m_contents(contents), m_stepFrom(std::move(stepFrom)) {}

    void add(const TrackioRow& row);
    /// Adds a sample of the machine. The row's step is not used.
    void addSample(const TrackioRow& row);
    /// Does nothing for a run that has no rows.
    void setConfig(std::string_view runId, Json config);

    /// Whether the key that is a run's step came after its first row. Empty the contents, call `forgetRows`, and add
    /// all rows again.
    bool mustReread() const { return m_mustReread; }

    void forgetRows();

    bool hasRun(std::string_view runId) const { return m_runById.contains(runId); }

private:
    struct StoredRun {
        ParsedRun& parsedRun;
        TrackerPoints points;
        std::string stepKey; ///< The key that is the step; empty for Trackio's own.
        Step rows = 0;
        Step lastStep = 0;
    };

    /// Null past the limit on runs; the row is then counted as left out.
    StoredRun* runOf(const TrackioRow& row);
    std::string_view betterStepKey(const TrackioRow& row, std::string_view key) const;

    Contents& m_contents;
    std::string m_stepFrom;
    TextMap<StoredRun> m_runById;
    TextMap<std::string> m_stepKeyById; ///< It outlasts `forgetRows`.
    bool m_mustReread = false;
    bool m_hasRefusedRun = false;
};

} // namespace stepwatch
