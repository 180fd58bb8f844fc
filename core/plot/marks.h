#pragma once

#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/plot/shown_run.h"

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
};

/// The x position of an incident. One that was rolled back is placed on its abandoned branch.
double placeOfIncident(const Incident& incident, const Run& run, const RunAxis& axis);

/// Adds the marks that concern the whole run, and those of the incidents in `metrics`.
void addMarks(const ShownRun& shown, const RunAxis& axis, std::span<const std::string> metrics,
              std::vector<ChartMark>& marks);

} // namespace stepwatch
