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
    bool namesResult = false;
    for (const auto& [id, number] : row.values) {
        const NameBook::Name& name = names[id];
        stepsWithMetrics += namesStep && (name.measured || soundsLikeMetric(name.text)) ? 1 : 0;
        countedResults += name.measured && hasNoProse && (row.counter || row.epoch) ? 1 : 0;
        // Words such as `cost` and `F1` turn up in any program's output.
        namesResult = namesResult || (name.measured && (isCounted || soundsLikeMetric(name.text) ||
                                                        containsAny(lowerCase(name.text), {"reward", "return"})));
    }
    punctuatedSteps += namesStep && line.style >= LineStyle::Punctuated ? 1 : 0;
    countedResults += line.style == LineStyle::Rounds && shape.lines > 0 ? 1 : 0;
    countedRows += isCounted && shape.lines > 0 ? 1 : 0;
    changingResults += namesResult && shape.lines > 0 && shape.values != row.values ? 1 : 0;
}

} // namespace stepwatch
