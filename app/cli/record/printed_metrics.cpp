#include "app/cli/record/printed_metrics.h"

#include "stepwatch/formats/console/console_parser.h"
#include "stepwatch/record/save_folder_writer.h"

#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

constexpr std::size_t mostTextToReread = 64 * limits::mebibyte;
constexpr std::size_t mostArrivals = 2000;

/// The values of one step, and when the last of them was printed.
struct PrintedRow {
    Metrics metrics;
    double time = 0;
};

} // namespace

PrintedMetrics::PrintedMetrics(CapturePolicy policy)
    : m_policy(std::move(policy)), m_parser(std::make_unique<ConsoleParser>())
{}

PrintedMetrics::~PrintedMetrics() = default;

std::size_t PrintedMetrics::pointCount() const
{
    return m_parser->contents.pointCount();
}

void PrintedMetrics::read(double now, bool isSettled)
{
    if (m_parsed == m_text.size() && !(isSettled && m_parser->holdsRecord))
        return;
    if (m_arrivals.size() == mostArrivals) {
        for (std::size_t i = 0; i < mostArrivals / 2; ++i)
            m_arrivals[i] = m_arrivals[2 * i + 1];
        m_arrivals.resize(mostArrivals / 2);
    }
    m_arrivals.push_back({m_text.size(), now});
    parse(m_text.size(), now, isSettled);
    while (m_parser->successor) {
        m_parser = std::exchange(m_parser->successor, nullptr);
        m_curves.clear();
        m_parsed = 0;
        m_isOutdated = m_hasRecorded && m_hasWholeText;
        for (const Arrival& arrival : m_arrivals) {
            if (!m_parser->successor)
                parse(arrival.end, arrival.time, isSettled && &arrival == &m_arrivals.back());
        }
    }
    if (!m_hasWholeText || (m_text.size() > mostTextToReread && !m_isOutdated)) {
        m_hasWholeText = false;
        m_text = m_text.substr(std::exchange(m_parsed, 0));
        m_arrivals.clear();
    }
}

void PrintedMetrics::parse(std::size_t end, double time, bool isSettled)
{
    m_parsed += m_parser->consume(std::string_view(m_text).substr(m_parsed, end - m_parsed));
    if (isSettled && !m_parser->successor)
        m_parser->consumeTail({}, {.isSettled = true});
    if (m_parser->successor)
        return;
    std::deque<ParsedRun>& runs = m_parser->contents.parsedRuns;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        for (const MetricPtr& metric : runs[run].metrics.snapshot())
            follow(m_curves[{run, metric->name}], metric, time);
    }
    if (const std::string prefix = prefixOf(0); prefix != m_firstPrefix) {
        m_firstPrefix = prefix;
        m_isOutdated = m_hasRecorded && m_hasWholeText;
    }
}

void PrintedMetrics::follow(Curve& curve, const MetricPtr& metric, double time)
{
    if (curve.metric == metric)
        return;
    const Series before = curve.metric ? curve.metric->points : Series();
    const Series& now = metric->points;
    std::size_t same = now.sharedPrefix(before);
    const auto hasSameStep = [&] {
        return same < std::min(now.size(), before.size()) && now.step(same) == before.step(same);
    };
    while (hasSameStep() && sameValue(now.value(same), before.value(same)))
        ++same;
    // A journal can take another value for a metric's last step.
    if (same < curve.recorded && !(same + 1 == curve.recorded && hasSameStep()) && m_hasWholeText)
        m_isOutdated = true;
    curve.recorded = std::min(curve.recorded, same);
    curve.times.resize(now.size(), time);
    curve.metric = metric;
}

/// Several trainings in one log, such as folds, share the run under names of their own.
std::string PrintedMetrics::prefixOf(std::size_t run) const
{
    const std::deque<ParsedRun>& runs = m_parser->contents.parsedRuns;
    return runs.size() < 2 || runs[run].part.empty() ? "" : runs[run].part + "/";
}

void PrintedMetrics::recordIn(Recorder& recorder)
{
    const bool recordsAll = m_isOutdated || !m_hasRecorded;
    if (std::exchange(m_isOutdated, false)) {
        m_recordedRevision = 0;
        m_recordedTotal.reset();
        m_recordedFinalValues.clear();
    }
    // By the training, then the attempt, then the step. A branch that was abandoned precedes the one that replaced it.
    std::map<std::tuple<std::size_t, std::size_t, Step>, PrintedRow> rows;
    for (auto& [key, curve] : m_curves) {
        const std::size_t run = key.first;
        const std::string name = prefixOf(run) + key.second;
        const auto addPoint = [&](std::size_t attempt, const Point& point, double time) {
            PrintedRow& row = rows[{run, attempt, point.step}];
            row.metrics.emplace_back(name, point.value);
            row.time = std::max(row.time, time);
        };
        const MetricHistory& metric = *curve.metric;
        for (std::size_t attempt = 0; recordsAll && attempt < metric.abandoned.size(); ++attempt) {
            for (std::size_t i = 0; i < metric.abandoned[attempt].size(); ++i)
                addPoint(attempt, metric.abandoned[attempt].at(i), m_arrivals.empty() ? 0 : m_arrivals.front().time);
        }
        for (std::size_t i = recordsAll ? 0 : curve.recorded; i < metric.points.size(); ++i)
            addPoint(std::numeric_limits<std::size_t>::max(), metric.points.at(i), curve.times[i]);
        curve.recorded = metric.points.size();
    }
    for (const auto& [place, row] : rows)
        recorder.logAt(row.metrics, std::get<2>(place), row.time > 0 ? row.time : Clock::system().wall());
    m_hasRecorded = m_hasRecorded || !rows.empty();
    recordDetails(recorder);
}

void PrintedMetrics::recordDetails(Recorder& recorder)
{
    const std::deque<ParsedRun>& runs = m_parser->contents.parsedRuns;
    if (runs.empty() || runs.back().detailsRevision() == m_recordedRevision)
        return;
    m_recordedRevision = runs.back().detailsRevision();
    if (const std::optional<Step> total = runs.back().details().totalSteps; total && total != m_recordedTotal) {
        m_recordedTotal = total;
        recorder.setTotalSteps(*total);
    }
    if (const auto& config = runs.front().details().config; config && !recorder.hasConfig())
        recorder.setConfig(*config);
    Metrics values;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        for (const auto& [name, value] : runs[run].details().finalValues) {
            if (m_policy.captures(prefixOf(run) + name))
                values.emplace_back(prefixOf(run) + name, value);
        }
    }
    const auto isSame = [](const auto& a, const auto& b) {
        return a.first == b.first && sameValue(a.second.value(), b.second.value());
    };
    if (std::ranges::equal(values, m_recordedFinalValues, isSame))
        return;
    m_recordedFinalValues = values;
    logWithWriter(
        recorder, [values](SaveFolderWriter& writer) { writer.setSummary(values); }, weightOf(values));
}

} // namespace stepwatch::cli
