#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/model/rank_report.h"
#include "stepwatch/record/capture_policy.h"
#include "stepwatch/series/state_archive.h"

namespace stepwatch {
namespace {

void transferMarker(StateArchive& archive, Marker& marker)
{
    archive(marker.kind, marker.step, marker.text);
    if (!archive.value(marker.policy != nullptr))
        return;
    CapturePolicy policy = marker.policy ? *marker.policy : CapturePolicy();
    archive(policy.metricsToCapture, policy.metricsToExclude, policy.saveInterval, policy.fixedSteps,
            policy.historyInterval, policy.enabled);
    if (archive.isLoading())
        marker.policy = std::make_shared<const CapturePolicy>(std::move(policy));
}

void transferDetails(StateArchive& archive, RunDetails& details)
{
    archive(details.ownName, details.group, details.tags, details.notes, details.finalValues, details.outcome,
            details.outcomeReason, details.lastWords, details.stoppedEarlyOnPurpose, details.unfinished,
            details.totalSteps, details.project, details.trackerId, details.forkedFrom.trackerId,
            details.forkedFrom.step);
    archive(details.deviceLabels);
    archive.json(details.config);
    archive.each(details.launches, [&](ProvenancePtr& launch) {
        Provenance facts = archive.value(launch ? *launch : Provenance());
        if (archive.isLoading())
            launch = std::make_shared<const Provenance>(std::move(facts));
    });
    archive.each(details.rankReports, [&](RankReportPtr& report) {
        RankReport facts = archive.value(report ? *report : RankReport());
        if (archive.isLoading())
            report = std::make_shared<const RankReport>(std::move(facts));
    });
    archive.each(details.markers, [&](Marker& marker) { transferMarker(archive, marker); });
    archive.each(details.checkpoints, [&](Checkpoint& checkpoint) {
        archive(checkpoint.step, checkpoint.folder, checkpoint.dataPaths);
        archive.json(checkpoint.config);
    });
}

} // namespace

void ParsedRun::transfer(StateArchive& archive)
{
    archive(part, metrics, media, step.unit, step.words, openedAt, voidFrom, endedAt, evaluations, onlyEvaluated,
            m_finalPlaces, tally, samples, sampledTotals);
    transferDetails(archive, archive.isLoading() ? editDetails() : m_details);
}

void Contents::transfer(StateArchive& archive)
{
    archive.each(parsedRuns, [&](ParsedRun& run) { archive(run); });
    archive(problems, heldBack, passedOver, tally, alternatives);
}

} // namespace stepwatch
