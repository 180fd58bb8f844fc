#pragma once

#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/plot/scale.h"
#include "stepwatch/plot/shown_run.h"

#include <set>

namespace stepwatch {

struct RunSpot {
    std::string runId;
    Step step = 0;

    bool operator==(const RunSpot&) const = default;
};

/// Something that happened at a point of the x axis.
struct ChartMark {
    enum class Kind { Resume, Policy, Command, Incident, Note };

    Kind kind = Kind::Resume;
    double x = 0;
    Colour colour = 0;
    std::string text;
    RunSpot spot = {};
    std::string label = {}; ///< Text that is drawn beside the mark.
    Interval band = {0, 1}; ///< The shares of the plot's height, from the top, that it spans. On a map, its run's band.
    bool isBrief = false;   ///< It is drawn as a short tick at the top, with no line, flag or label.

    /// Notes, commands and policy changes concern no one metric, so one of several charts is enough to draw them whole.
    bool canBeBrief() const { return kind == Kind::Note || kind == Kind::Command || kind == Kind::Policy; }
};

/// The x position of an incident. One that was rolled back is placed on its abandoned branch.
double placeOfIncident(const Incident& incident, const Run& run, const RunAxis& axis);

/// Adds the marks that concern the whole run, and those of the incidents in `metrics`.
void addMarks(const ShownRun& shown, const RunAxis& axis, std::span<const std::string> metrics,
              std::vector<ChartMark>& marks);

/// Makes the marks brief that an earlier chart of the same page has drawn whole. `drawn` collects their texts.
void abbreviateRepeats(std::span<ChartMark> marks, std::set<std::string>& drawn);

} // namespace stepwatch
