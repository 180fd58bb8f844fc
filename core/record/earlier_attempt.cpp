#include "stepwatch/record/earlier_attempt.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/record/support.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

Metrics valuesIn(std::string_view text)
{
    const Json saved = parseJson(text).value_or(Json::object());
    Metrics values;
    for (const auto& [name, value] : saved.items()) {
        if (value.is_number())
            values.emplace_back(name, value.is_number_float() ? Number(value.get<double>())
                                                              : Number(value.get<std::int64_t>()));
    }
    return values;
}

} // namespace

EarlierAttempt::EarlierAttempt(SavedFiles& files, std::string finalName, Step lastStep)
    : m_files(files), m_finalName(std::move(finalName)), m_lastStep(lastStep), m_stepFiles(files.stepFiles()),
      m_finalValues(valuesIn(files.readOwn(m_finalName)))
{
    for (const auto& [name, value] : m_finalValues)
        m_names.insert(name);
    if (!m_stepFiles.empty()) {
        m_lastStep = std::max(m_lastStep, m_stepFiles.rbegin()->first);
        for (const auto& [name, value] : valuesIn(files.readOwn(m_stepFiles.rbegin()->second)))
            m_names.insert(name);
    }
    m_mayStartOver = !m_finalValues.empty() || !m_stepFiles.empty();
    m_hasTrained = !m_mayStartOver;
    m_files.keepReplaced(m_mayStartOver);
}

void EarlierAttempt::stopWatchingForStart()
{
    m_mayStartOver = false;
    m_files.keepReplaced(false);
}

void EarlierAttempt::noteResume(Step step)
{
    m_hasGoneBack = step < m_lastStep;
    if (step > 0)
        stopWatchingForStart();
}

/// Whether a metric's first two steps are those of a training that begins: there is no room for a step before them, or
/// they come before all the step files.
bool EarlierAttempt::isStart(Step first, Step second) const
{
    const bool isBeforeStepFiles =
        !m_stepFiles.empty() && first <= m_stepFiles.begin()->first && first < m_stepFiles.rbegin()->first;
    return isBeforeStepFiles || (first <= m_lastStep && first <= second / 2);
}

Result<void> EarlierAttempt::noteStep(Step step, const Metrics& metrics)
{
    if (m_hasTrained && !m_mayStartOver)
        return {};
    for (const auto& [name, value] : metrics) {
        // A script that only evaluates may start at step 0 too, but logs other metrics and saves no step file.
        const bool isOfTraining = m_names.contains(name);
        m_hasTrained = m_hasTrained || (isOfTraining && m_hasGoneBack);
        const auto known = m_firstSteps.find(name);
        if (known == m_firstSteps.end() && m_firstSteps.size() < limits::metricsPerRun)
            m_firstSteps.emplace(name, step);
        if (known == m_firstSteps.end() || step <= known->second || !(isOfTraining || m_files.hasWrittenStepFile()))
            continue;
        const bool startsOver = m_mayStartOver && isStart(known->second, step);
        m_hasTrained = m_hasTrained || isOfTraining || startsOver;
        const Result<void> moved = startsOver ? m_files.setAside(m_finalName) : Result<void>();
        stopWatchingForStart();
        if (m_hasTrained)
            return moved;
    }
    return {};
}

std::string EarlierAttempt::withEarlierValues(std::string_view finalValues) const
{
    if (m_hasTrained)
        return std::string(finalValues);
    const Metrics own = valuesIn(finalValues);
    std::string text = "{";
    for (const auto& [name, value] : m_finalValues) {
        if (std::ranges::find(own, name, &Metrics::value_type::first) == own.end())
            appendMetric(text, name, value);
    }
    for (const auto& [name, value] : own)
        appendMetric(text, name, value);
    return text + '}';
}

} // namespace stepwatch
