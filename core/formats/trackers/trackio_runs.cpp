#include "stepwatch/formats/trackers/trackio_runs.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/trackers/tracker_samples.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {

/// Returns `key`, unless the row has one that makes a better step.
std::string_view TrackioRuns::betterStepKey(const TrackioRow& row, std::string_view key) const
{
    if (isOneOf(m_stepFrom, {"step", ReadingChoice::byPosition}) ||
        (!key.empty() && (m_stepFrom.empty() || key == m_stepFrom)))
        return key;
    for (const JsonField& field : row.fields) {
        // Transformers and Lightning give no step, and log their own beside the metrics.
        const bool isTrainers = key.empty() && isOneOf(field.name, {"train/global_step", "trainer/global_step"});
        if ((isTrainers || (!m_stepFrom.empty() && field.name == m_stepFrom)) && !field.isText &&
            wholeStep(field.number))
            key = field.name;
    }
    return key;
}

TrackioRuns::StoredRun* TrackioRuns::runOf(const TrackioRow& row)
{
    if (const auto known = m_runById.find(row.runId); known != m_runById.end()) {
        StoredRun& run = known->second;
        if (const std::string_view key = betterStepKey(row, run.stepKey); key != run.stepKey) {
            m_stepKeyById[known->first] = run.stepKey = key;
            m_mustReread = true;
        }
        return &run;
    }
    if (m_runById.size() == limits::runsPerFile) {
        if (!m_hasRefusedRun)
            m_contents.complain(
                fmt::format("more than {} runs in one file, which is the limit", groupedNumber(limits::runsPerFile)));
        m_hasRefusedRun = true;
        for (const JsonField& field : row.fields)
            m_contents.tally.leaveOut("their run is past the limit on runs in one file", row.runName,
                                      field.value() ? 1 : 0);
        return nullptr;
    }
    ParsedRun& parsedRun = m_contents.parsedRuns.emplace_back();
    parsedRun.part = asUtf8(row.runId);
    parsedRun.editDetails().trackerId = row.runId == row.runName ? "" : parsedRun.part;
    parsedRun.editDetails().ownName = asUtf8(row.runName);
    const std::string key(betterStepKey(row, m_stepKeyById[std::string(row.runId)]));
    const bool isChosen = m_stepFrom == "step" || (!key.empty() && key == m_stepFrom);
    const TrackerPoints points(m_contents, parsedRun, TrackerPoints::Order::AsLogged,
                               isChosen ? TrackerPoints::Choice::Key : TrackerPoints::Choice::None);
    offerStep(m_contents.alternatives, "step");
    if (m_stepFrom == ReadingChoice::byPosition)
        parsedRun.step = {StepMeaning::Unit::Position, "the row's position, as you chose"};
    if (!key.empty()) {
        offerStep(m_contents.alternatives, key);
        parsedRun.step.words =
            fmt::format("'{}', {}", key, isChosen ? "as you chose" : "which the trainer logs as its step");
    }
    return &m_runById.emplace(row.runId, StoredRun{parsedRun, points, key}).first->second;
}

void TrackioRuns::add(const TrackioRow& row)
{
    StoredRun* const run = runOf(row);
    if (run == nullptr)
        return;
    MetricTable& metrics = run->parsedRun.metrics;
    // A group with a `_type` is a picture, a table or a histogram.
    TextMap<bool> media;
    for (const JsonField& field : row.fields) {
        if (fileNameOf(field.name) == "_type") {
            media.emplace(folderOf(field.name), true);
            run->parsedRun.media.noteUnshown("'" + excerpt(field.text) + "' value");
        } else if (!run->stepKey.empty() && field.name == run->stepKey && !field.isText) {
            run->lastStep = wholeStep(field.number).value_or(run->lastStep);
        }
    }
    const bool isIndexed = run->stepKey.empty() && (!row.step || m_stepFrom == ReadingChoice::byPosition);
    const Step step = isIndexed ? run->rows : run->stepKey.empty() ? *row.step : run->lastStep;
    ++run->rows;
    metrics.setIndexed(isIndexed);
    for (const JsonField& field : row.fields) {
        const std::optional<double> value = field.value();
        if (!value || media.contains(folderOf(field.name)))
            continue;
        const MetricTable::Id firstNew = metrics.size();
        const MetricTable::Id id = metrics.idOf(field.name);
        if ((id == firstNew || run->rows <= rowsThatShowKeys) && field.name != run->stepKey)
            noteStepKey(m_contents.alternatives, field.name, *value, id == firstNew);
        if (isIndexed || field.name == run->stepKey)
            metrics.add(id, {step, *value, row.time});
        else
            run->points.add(id, {step, *value, row.time});
    }
}

void TrackioRuns::addSample(const TrackioRow& row)
{
    StoredRun* const run = runOf(row);
    for (const JsonField& field : row.fields) {
        if (run != nullptr && !field.isText)
            addTrackioSample(run->parsedRun, field.name, field.number, row.time);
    }
}

void TrackioRuns::setConfig(std::string_view runId, Json config)
{
    const auto run = m_runById.find(runId);
    if (run == m_runById.end() || !config.is_object())
        return;
    run->second.parsedRun.editDetails().group = textMember(config, "_Group");
    for (const char* const key : {"_Group", "_Username", "_Created"})
        config.erase(key);
    run->second.parsedRun.setConfig(std::move(config));
}

void TrackioRuns::forgetRows()
{
    m_runById.clear();
    m_mustReread = m_hasRefusedRun = false;
}

} // namespace stepwatch
