#include "stepwatch/formats/console/log_evidence.h"

#include "stepwatch/formats/steps/column_names.h"

namespace stepwatch {

void LogEvidence::note(const ConsoleLine& line, const Row& row, const ShapeState& shape, const NameBook& names)
{
    constexpr std::size_t enough = 16;
    ++rows;
    if (changingResults >= enough || countedRows >= enough)
        return;
    const bool hasNoProse = line.standing != Standing::Prose;
    const bool namesStep = hasNoProse && line.hasNamedCounter();
    const bool isCounted = namesStep || (hasNoProse && (line.style == LineStyle::Rounds || line.epoch));
    bool changes = false;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
        const NameBook::Name& name = names[row.values[i].first];
        stepsWithMetrics += namesStep && (name.measured || soundsLikeMetric(name.text)) ? 1 : 0;
        countedResults += name.measured && hasNoProse && (row.counter || row.epoch) ? 1 : 0;
        // Words such as `cost` and `F1` turn up in any program's output.
        changes = changes || (name.measured && i < shape.values.size() && shape.values[i] != row.values[i] &&
                              (isCounted || soundsLikeMetric(name.text) || contains(lowerCase(name.text), "reward")));
    }
    punctuatedSteps += namesStep && line.style >= LineStyle::Punctuated ? 1 : 0;
    countedResults += line.style == LineStyle::Rounds && shape.lines > 0 ? 1 : 0;
    countedRows += isCounted && shape.lines > 0 ? 1 : 0;
    changingResults += changes ? 1 : 0;
}

} // namespace stepwatch
