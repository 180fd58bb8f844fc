#pragma once

#include "stepwatch/formats/source.h"
#include "stepwatch/record/recorder.h"

#include <map>

namespace stepwatch {
class StreamParser;
}

namespace stepwatch::cli {

/// Records the curves that the viewer's console reader finds in a command's output.
///
/// That reader may change its mind about earlier lines, and a journal only grows. So when the points that were recorded
/// no longer hold, the caller withdraws its recorder, and they are all recorded afresh.
class PrintedMetrics {
public:
    explicit PrintedMetrics(CapturePolicy policy);
    ~PrintedMetrics();

    /// Takes a line with its line feed or carriage return.
    void add(std::string_view line) { m_text += line; }

    /// Reads the lines that were added, which arrived at the Unix time `now`. With `isSettled`, no line is held back to
    /// see what follows it.
    void read(double now, bool isSettled);

    /// Whether points that were recorded have since been moved, renamed or abandoned.
    bool isOutdated() const { return m_isOutdated; }

    std::size_t pointCount() const;

    /// Records what is new or, if it `isOutdated`, everything.
    void recordIn(Recorder& recorder);

private:
    struct Curve {
        MetricPtr metric;
        std::vector<double> times; ///< When each point was printed.
        std::size_t recorded = 0;  ///< How many of the points the recorder has.
    };

    struct Arrival {
        std::size_t end = 0; ///< The text up to here had arrived at `time`.
        double time = 0;
    };

    void parse(std::size_t end, double time, bool isSettled);
    void follow(Curve& curve, const MetricPtr& metric, double time);
    void recordDetails(Recorder& recorder);
    std::string prefixOf(std::size_t run) const;

    CapturePolicy m_policy;
    std::unique_ptr<StreamParser> m_parser;
    std::string m_text;
    std::size_t m_parsed = 0;
    std::vector<Arrival> m_arrivals;
    /// By the run's place in the log, and the metric's name.
    std::map<std::pair<std::size_t, std::string>, Curve> m_curves;
    std::string m_firstPrefix;
    std::uint64_t m_recordedRevision = 0;
    std::optional<Step> m_recordedTotal;
    Metrics m_recordedFinalValues;
    bool m_hasWholeText = true; ///< False once the text was too long to keep, so that it cannot be read again.
    bool m_hasRecorded = false;
    bool m_isOutdated = false;
};

} // namespace stepwatch::cli
