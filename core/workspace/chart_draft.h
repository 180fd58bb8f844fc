#pragma once

#include "stepwatch/plot/chart.h"
#include "stepwatch/query/derived.h"

/// Converts between the texts typed in the chart editor and the parts of a Chart.
namespace stepwatch {

struct DraftCurve {
    std::optional<MetricChoice> choice; ///< nullopt if the text is empty or malformed.
    std::string fault; ///< What is wrong with the text. It may be well formed, but name a metric not yet logged.
};

/// Parses a metric's name, a glob, an expression, or `NAME = EXPRESSION`.
DraftCurve parseCurve(std::string_view text, std::span<const Subject> subjects);
std::string curveText(const MetricChoice& choice);

/// Parses comma-separated numbers. Each may have `x =` before it and a label after it: `2.05 target, x = 2k`.
Result<std::vector<ReferenceLine>> parseReferences(std::string_view text, AxisUnit xUnit = AxisUnit::Value);
std::string referencesText(std::span<const ReferenceLine> lines);

/// Parses `2 to 3.5`, `2..3.5`, `2 3.5`, `from 2` or `to 3.5`. An omitted end follows the data.
Result<Bounds> parseBounds(std::string_view text, AxisUnit unit = AxisUnit::Value);
std::string boundsText(const Bounds& bounds);

/// Parses a number of steps, or below 1 the weight of an exponential average. An empty text gives nullopt.
Result<std::optional<Smoothing>> parseSmoothing(std::string_view text);
std::string smoothingText(const std::optional<Smoothing>& smoothing);

} // namespace stepwatch
