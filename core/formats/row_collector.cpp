#include "stepwatch/formats/row_collector.h"

#include "stepwatch/base/dates.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/unicode.h"

#include <fmt/format.h>

namespace stepwatch {

RowCollector::Column RowCollector::addColumn(std::string_view header)
{
    // A little past the limit on metrics, so that the table is the one to report it.
    if (m_headers.size() > limits::metricsPerRun + 64)
        return NameIndex::none;
    ColumnMeaning& meaning = m_meanings.emplace_back(meaningOfColumn(header));
    if (!m_options.onlyMetric.empty() && !isOneOf(header, {"step", "timestamp"}))
        meaning = {ColumnMeaning::Role::Metric, 0, m_options.onlyMetric};
    return m_headers.add(header);
}

void RowCollector::setStep(Column column, double value, std::string_view written)
{
    if (m_row.step && m_meanings[m_row.stepColumn].preference < m_meanings[column].preference) {
        m_values.emplace_back(column, value);
        return;
    }
    if (m_row.step && m_row.stepColumn != column)
        m_values.emplace_back(m_row.stepColumn, static_cast<double>(*m_row.step));
    m_row.stepColumn = column;
    m_row.step = parseInteger(trimmed(written));
    if (!m_row.step)
        m_row.step = wholeStep(value);
    if (!m_row.step)
        setText(column, written);
}

void RowCollector::setSpecial(Column column, double value, std::string_view written)
{
    using enum ColumnMeaning::Role;
    switch (m_meanings[column].role) {
    case Step:
        setStep(column, value, written);
        break;
    case Epoch:
        m_row.epoch = {column, value};
        break;
    case Time:
        m_row.time = std::isfinite(value) ? asUnixSeconds(value).value_or(value) : notANumber;
        break;
    case MaybeTime:
        if (const auto clock = asUnixSeconds(value)) {
            m_row.time = *clock;
        } else if (m_options.timeIsElapsed && std::isfinite(value)) {
            m_earlierLaunches += value < m_lastElapsed ? m_lastElapsed : 0;
            m_lastElapsed = value;
            m_row.time = m_earlierLaunches + value;
        } else {
            m_values.emplace_back(column, value);
        }
        break;
    case Run:
        m_row.run = trimmed(written);
        break;
    case TotalSteps:
        m_row.totalSteps = wholeStep(value);
        break;
    default:
        break;
    }
}

void RowCollector::setText(Column column, std::string_view text)
{
    using enum ColumnMeaning::Role;
    text = trimmed(text);
    if (column == NameIndex::none || text.empty())
        return;
    const ColumnMeaning& meaning = m_meanings[column];
    if (meaning.role == Run)
        m_row.run = asUtf8(unescapeFormula(text.substr(0, limits::nameBytes)));
    else if (meaning.role == Time || meaning.role == MaybeTime)
        m_row.time = parseIsoTime(text).value_or(m_row.time);
    else if (isOneOf(lowerCase(meaning.name), {"metric", "tag", "key", "name"}))
        m_row.label = text;
    else if (meaning.role == Step)
        m_row.fault =
            fmt::format("the {} '{}' is not a whole number, so the row is left out", meaning.name, excerpt(text));
}

RowCollector::Part* RowCollector::partOfRow()
{
    if (const auto known = m_parts.find(m_row.run); known != m_parts.end())
        return &known->second;
    if (m_parts.size() == limits::runsPerFile)
        return nullptr;
    Part& part = m_parts[m_row.run];
    part.recording = &m_contents.recordings.emplace_back();
    part.recording->part = m_row.run;
    if (!m_row.run.empty())
        part.recording->editDetails().ownName = m_row.run;
    return &part;
}

Step RowCollector::stepOfRow(Part& part, std::string& remark)
{
    const Step position = part.rows++;
    const bool epochIsAxis = m_row.epoch && m_options.epochIsAxis && !m_row.step && !part.lastStep;
    if (m_row.epoch && !epochIsAxis)
        m_values.push_back(*m_row.epoch);
    part.recording->metrics.setIndexed(!m_row.step && !part.lastStep && !epochIsAxis);
    if (m_row.step) {
        part.lastStep = m_row.step;
    } else if (part.lastStep && !m_values.empty() && !std::exchange(m_remarkedOnMissingStep, true)) {
        remark = "this row has no step; such rows are placed at the step of the row before";
    } else if (epochIsAxis) {
        const auto epoch = wholeStep(m_row.epoch->second);
        m_epochsAreFractional = m_epochsAreFractional || !epoch;
        return epoch.value_or(position);
    }
    return part.lastStep.value_or(position);
}

std::string RowCollector::storeRow()
{
    if (!m_row.fault.empty() && !m_row.step)
        return m_row.fault;
    if (m_values.empty() && !m_row.epoch)
        return {};
    Part* const part = partOfRow();
    if (part == nullptr)
        return fmt::format("more than {} runs in one file, which is the limit", groupedNumber(limits::runsPerFile));
    std::string remark;
    const Step step = stepOfRow(*part, remark);
    Recording& recording = *part->recording;
    if (m_row.totalSteps && m_row.totalSteps != recording.details().totalSteps)
        recording.editDetails().totalSteps = m_row.totalSteps;
    for (const auto& [column, value] : m_values) {
        if (!m_row.label.empty() && lowerCase(m_meanings[column].name) == "value") {
            recording.metrics.add(m_row.label, {step, value, m_row.time});
            continue;
        }
        if (column >= part->idByColumn.size())
            part->idByColumn.resize(column + 1);
        std::optional<MetricTable::Id>& id = part->idByColumn[column];
        if (!id)
            id = recording.metrics.idOf(m_meanings[column].name);
        recording.metrics.add(*id, {step, value, m_row.time});
    }
    return remark;
}

std::string RowCollector::endRow()
{
    std::string remark = storeRow();
    dropRow();
    return remark;
}

void RowCollector::dropRow()
{
    m_row = {};
    m_values.clear();
}

std::string RowCollector::addRow(std::span<const JsonField> fields)
{
    for (const JsonField& field : fields) {
        const Column index = column(field.name);
        if (const auto number = field.isText ? field.value() : field.number)
            setNumber(index, *number, field.text);
        else
            setText(index, field.text);
    }
    return endRow();
}

} // namespace stepwatch
