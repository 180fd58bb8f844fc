#include "stepwatch/formats/console/strict_grammar.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/formats/steps/column_names.h"

namespace stepwatch {
namespace {

/// After other words, a step counts only if the line reports a metric: `Model at step 20: loss=2.5`.
bool reportsAtItsStep(const ConsoleLine& line)
{
    const auto isMetric = [](const PrintedValue& value) { return soundsLikeMetric(value.name); };
    return line.hasNamedCounter() && counterWord(line.counter->name) != CounterWord::OpeningStep &&
           line.style != LineStyle::Dictionary && !line.values.empty() &&
           (line.standing == Standing::Tidy ||
            (line.standing == Standing::Prose && std::ranges::any_of(line.values, isMetric)));
}

} // namespace

std::optional<ConsoleRecord> StrictGrammar::read(std::string_view text)
{
    std::string scratch;
    text = withoutTornStart(withoutConsoleNoise(afterLostBytes(text), scratch), m_lastStepLine);
    if (text.empty())
        return std::nullopt;
    m_reader.read(text, m_line);
    m_reader.takeSettings();
    if (!(m_reader.wasInBlock() ? m_line.hasNamedCounter() : reportsAtItsStep(m_line)))
        return std::nullopt;
    m_lastStepLine = text.substr(0, 4 * limits::kibibyte);
    ConsoleRecord record{m_line.counter->count, m_line.counter->total};
    for (const PrintedValue& value : m_line.values)
        record.values.emplace_back(value.name, value.number);
    if (m_line.epoch && !m_line.epochName.empty())
        record.values.emplace_back(m_line.epochName, *m_line.epoch);
    return record;
}

} // namespace stepwatch
