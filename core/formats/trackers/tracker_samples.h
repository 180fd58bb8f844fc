#pragma once

#include "stepwatch/formats/parsed_run.h"

/// Stores what other trackers sample of a machine, under Stepwatch's names and in its units.
namespace stepwatch {

/// In a source's samples, this and the node's label follow the name. Merging numbers the nodes across the sources.
constexpr std::string_view nodeLabelMark = "/l:";

/// The longest pause that is no gap, among samples whose interval is known only from the two before it.
inline double longestPauseAfter(double interval)
{
    return std::clamp(5 * interval, 60.0, 3600.0);
}

/// `key` may end in W&B's label for a node. A key that has no name here is counted as left out.
void addWandbSample(ParsedRun& parsedRun, std::string_view key, double value, double time);

void addTrackioSample(ParsedRun& parsedRun, std::string_view key, double value, double time);

/// Returns false, and does nothing, unless MLflow's monitor logs a metric of that name.
bool addMlflowSample(ParsedRun& parsedRun, std::string_view key, double value, double time);

} // namespace stepwatch
