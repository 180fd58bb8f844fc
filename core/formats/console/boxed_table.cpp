#include "stepwatch/formats/console/boxed_table.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_text.h"

#include <algorithm>
#include <array>

namespace stepwatch {
namespace {

bool isRuleOfDashes(std::string_view text)
{
    return text.size() >= 8 && text.find_first_not_of('-') == std::string_view::npos;
}

} // namespace

bool BoxedTable::isClosedBy(std::string_view text) const
{
    return !m_wasClosed && !m_values.empty() && isRuleOfDashes(text);
}

bool BoxedTable::read(std::string_view text, ConsoleLine& table)
{
    constexpr std::size_t mostStrayLines = 8;
    text = trimmed(text);
    if (m_wasClosed) {
        m_wasClosed = false;
        m_values.clear();
    }
    if (isRuleOfDashes(text)) {
        close(table);
        m_isOpen = m_wasClosed = true;
        m_group.clear();
        m_strayLines = 0;
        return true;
    }
    const std::vector<std::string_view> cells = m_isOpen && text.starts_with('|') && text.size() < limits::nameBytes
                                                    ? split(text, '|')
                                                    : std::vector<std::string_view>();
    const std::string_view name = cells.size() == 4 ? trimmed(cells[1]) : std::string_view();
    if (name.empty() || !cells[3].empty() || contains(name, ":")) {
        // A warning on standard error may land in the middle of a table.
        m_isOpen = !m_values.empty() && ++m_strayLines <= mostStrayLines;
        if (!m_isOpen)
            m_values.clear();
        return false;
    }
    if (name.ends_with('/'))
        m_group = name;
    else if (const auto value = parsePrintedNumber(cells[2]); value && m_values.size() < limits::metricsPerRun)
        m_values.emplace_back((cells[1].starts_with("   ") ? m_group : "") + std::string(name), *value);
    return true;
}

void BoxedTable::close(ConsoleLine& table) const
{
    static constexpr std::array<std::string_view, 9> stepNames{
        "total_timesteps", "total timesteps", "totalenvinteracts",
        "timestepssofar",  "steps",           "step",
        "iteration",       "iterations",      "epoch"};
    const auto* best = stepNames.end();
    for (const auto& [name, value] : m_values) {
        table.values.push_back({name, value});
        const auto* const found = std::find(stepNames.begin(), best, lowerCase(fileNameOf(name)));
        if (const auto count = wholeStep(value); found != best && count) {
            best = found;
            table.counter = {PrintedCounter::Form::Global, name, *count};
        }
    }
}

} // namespace stepwatch
