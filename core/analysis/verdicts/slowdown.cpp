#include "stepwatch/analysis/verdicts/slowdown.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/analysis/verdicts/machine_samples.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

using PaceBlocks = std::span<const PaceBlock>;

constexpr double paceBlockSeconds = 30;
constexpr std::size_t paceBlockIntervals = 4;
constexpr double slowSeconds = 300;
constexpr std::size_t fewestSlowBlocks = 3;
constexpr std::size_t fewestUsualBlocks = 8;
constexpr std::size_t keptPaceBlocks = 128;
/// Shares of the usual speed: at or below the first a slowdown begins, and above the second it ends.
constexpr double slowShare = 0.8;
constexpr double recoveredShare = 0.9;

double speedOfBlock(const PaceBlock& block, bool isInSteps)
{
    return isInSteps ? block.stepsPerSecond() : block.throughput;
}

/// The finite results of `measure` for each block.
template <typename Measure>
std::vector<double> measureBlocks(PaceBlocks blocks, const Measure& measure)
{
    std::vector<double> values;
    for (const PaceBlock& block : blocks) {
        if (const double value = measure(block); std::isfinite(value))
            values.push_back(value);
    }
    return values;
}

/// Summarises a metric from the first step of `blocks` to just before their last, which may not be fully logged yet.
Summary loggedDuring(const MetricHistory& metric, PaceBlocks blocks)
{
    const std::size_t first = metric.points.lowerBound(blocks.front().from.step);
    const std::size_t end = metric.points.lowerBound(blocks.back().to.step);
    return first < end ? metric.points.summarise(first, end) : Summary();
}

/// Compares the last minutes of training with the time before them.
class SpeedComparison {
public:
    SpeedComparison(const Run& run, PaceBlocks usual, PaceBlocks late) : m_run(run), m_usual(usual), m_late(late) {}

    /// The median speeds, or samples, of the two times.
    struct Levels {
        double usual = notANumber;
        double late = notANumber;
    };

    Levels speeds(bool isInSteps) const
    {
        return levelsBy([&](const PaceBlock& block) { return speedOfBlock(block, isInSteps); });
    }

    /// The speed that every late block is clearly below, if there is one. It is the lower quartile of the usual ones,
    /// so a slow phase that recurs is usual.
    std::optional<double> fellFrom(bool isInSteps) const
    {
        const auto speed = [&](const PaceBlock& block) { return speedOfBlock(block, isInSteps); };
        const std::vector<double> late = measureBlocks(m_late, speed);
        std::vector<double> usual = measureBlocks(m_usual, speed);
        if (late.size() < fewestSlowBlocks || usual.size() < fewestUsualBlocks)
            return std::nullopt;
        const auto quartile = usual.begin() + std::ssize(usual) / 4;
        std::ranges::nth_element(usual, quartile);
        return *quartile > 0 && std::ranges::max(late) <= slowShare * *quartile ? std::optional(*quartile)
                                                                                : std::nullopt;
    }

    /// Whether steps only seem slower: each does more work, or pauses can no longer be told from training.
    bool haveStepsChanged(const MetricPtr& throughput) const
    {
        if (const Levels logged = speeds(false); logged.late > recoveredShare * logged.usual && !isSinking(*throughput))
            return true;
        const auto hasGrown = [&](const MetricPtr& metric) {
            return !metric->hasOwnClock && namesWorkPerStep(metric->name) &&
                   loggedDuring(*metric, m_late).mean() > 1.1 * loggedDuring(*metric, m_usual).mean();
        };
        const Levels interval =
            levelsBy([](const PaceBlock& block) { return block.steps() / static_cast<double>(block.intervals); });
        return std::ranges::any_of(m_run.metrics, hasGrown) ||
               (interval.late > 1.5 * interval.usual && overallSpeed(m_late) > slowShare * overallSpeed(m_usual));
    }

    std::string describeThrottling() const
    {
        std::string text;
        std::size_t count = 0;
        for (const MetricPtr& throttled : samplesOfEach(m_run, gpuDevices, "throttled")) {
            const Levels share = levelsOf(throttled);
            if (!(share.late >= 0.3 && share.usual <= share.late / 4) || ++count > 1)
                continue;
            text = fmt::format("{} was throttled {:.0f}% of the time", describeDevice(m_run, *throttled),
                               100 * share.late);
            if (const Levels clock = levelsOf(samplesBeside(m_run, *throttled, "clock_mhz")); clock.late < clock.usual)
                text += fmt::format(", at {:.0f} MHz instead of {:.0f}", clock.late, clock.usual);
            if (const Levels heat = levelsOf(samplesBeside(m_run, *throttled, "temperature_celsius")); heat.late > 0)
                text += fmt::format(", at {:.0f} °C", heat.late);
        }
        return count > 1 ? text + "; likewise " + counted(count - 1, "more GPU") : text;
    }

    std::string describeIdling() const
    {
        constexpr double inUsePercent = 30;
        Summary usual;
        Summary late;
        for (const MetricPtr& utilization : samplesOfEach(m_run, gpuDevices, "utilization_percent")) {
            const Levels percent = levelsOf(utilization);
            // Other trackers also sample the GPUs that the job does not use.
            if (!(percent.usual >= inUsePercent) && !(percent.late >= inUsePercent))
                continue;
            if (!(percent.late <= 0.6 * percent.usual))
                return {};
            usual.add(percent.usual);
            late.add(percent.late);
        }
        const std::string cpu = late.finite == 0 ? "" : describeBusyCpu();
        if (cpu.empty())
            return {};
        return fmt::format("{} idle {:.0f}% of the time instead of {:.0f}%, while {}",
                           late.finite == 1 ? "the GPU was" : fmt::format("all {} GPUs were", late.finite),
                           100 - late.mean(), 100 - usual.mean(), cpu);
    }

private:
    static double overallSpeed(PaceBlocks blocks)
    {
        const PaceBlock whole{blocks.front().from, blocks.back().to};
        return whole.steps() / (whole.to.time - whole.from.time);
    }

    template <typename Measure>
    Levels levelsBy(const Measure& measure) const
    {
        return {medianOf(measureBlocks(m_usual, measure)), medianOf(measureBlocks(m_late, measure))};
    }

    Levels levelsOf(const MetricPtr& samples) const
    {
        if (!samples)
            return {};
        return levelsBy(
            [&](const PaceBlock& block) { return samplesBetween(*samples, block.from.time, block.to.time).mean(); });
    }

    /// A throughput that is averaged over the whole run does not drop in a slowdown, but sinks from block to block.
    bool isSinking(const MetricHistory& throughput) const
    {
        const auto holds = [&](const PaceBlock& earlier, const PaceBlock& later) {
            return loggedDuring(throughput, {&later, 1}).mean() >= loggedDuring(throughput, {&earlier, 1}).mean();
        };
        return std::ranges::adjacent_find(m_late, holds) == m_late.end();
    }

    std::string describeBusyCpu() const
    {
        for (const MetricPtr& cpu : samplesOfEach(m_run, nodeDevices, "cpu_percent")) {
            if (const double percent = levelsOf(cpu).late; percent >= 80)
                return fmt::format("the CPUs of {} were {:.0f}% busy", describeDevice(m_run, *cpu), percent);
        }
        for (const MetricPtr& cpu : samplesOfEach(m_run, nodeDevices, "busiest_process_cpu_percent")) {
            if (const double percent = levelsOf(cpu).late; percent >= 90)
                return fmt::format("a process on {} used {:.0f}% of a core", describeDevice(m_run, *cpu), percent);
        }
        return {};
    }

    const Run& m_run;
    PaceBlocks m_usual;
    PaceBlocks m_late;
};

/// How many of the last blocks it takes to last for `seconds`; all of them if they do not.
std::size_t blocksLasting(PaceBlocks blocks, double seconds)
{
    std::size_t count = 0;
    for (; count < blocks.size() && (count < fewestSlowBlocks || seconds > 0); ++count)
        seconds -= blocks[blocks.size() - 1 - count].seconds;
    return count;
}

/// In reinforcement learning the GPUs rest while the CPUs play, in phases of any length.
bool mayAlternate(const Run& run)
{
    return std::ranges::any_of(run.metrics, [](const MetricPtr& metric) {
        return (roleByName(metric->name) == MetricRole::Reward &&
                !hasWord(metric->name, {"chosen", "rejected", "margins"})) ||
               hasWord(metric->name, {"policy", "actor", "critic"});
    });
}

std::string describeFall(std::string_view what, SpeedComparison::Levels speeds)
{
    return fmt::format("{} fell by {:.0f}%, from {} to {}", what, 100 * (1 - speeds.late / speeds.usual),
                       humanNumber(speeds.usual), humanNumber(speeds.late));
}

} // namespace

bool namesWorkPerStep(std::string_view metric)
{
    return hasWord(metric, {"seqlen", "bsz"}) ||
           (hasWord(metric, {"batch", "seq", "sequence", "context", "response", "completion", "completions"}) &&
            hasWord(metric, {"size", "len", "length"}));
}

void SlowdownTracker::addInterval(const Point& from, const Point& to)
{
    if (m_block.intervals++ == 0) {
        m_block.from = from;
        m_slowestPace = m_slowestSteps = m_nextSlowestPace = 0;
    }
    m_block.to = to;
    const double steps = PaceBlock{from, to}.steps();
    const double pace = (to.time - from.time) / steps;
    m_nextSlowestPace = std::max(m_nextSlowestPace, std::min(pace, m_slowestPace));
    if (pace > m_slowestPace) {
        m_slowestPace = pace;
        m_slowestSteps = steps;
    }
    m_block.seconds = to.time - m_block.from.time - (m_slowestPace - m_nextSlowestPace) * m_slowestSteps;
}

void SlowdownTracker::judgeBlock(const Run& run, const MetricPtr& throughput)
{
    PaceBlock block = std::exchange(m_block, {});
    if (throughput)
        block.throughput = loggedDuring(*throughput, {&block, 1}).mean();
    if (m_recent.size() == keptPaceBlocks)
        m_recent.erase(m_recent.begin());
    m_recent.push_back(block);
    if (m_ongoing) {
        if (speedOfBlock(block, m_ongoing->isInSteps) <= recoveredShare * m_ongoing->usual) {
            m_incidents.back().lastStep = block.to.step;
            m_ongoing->recoveredBlocks = 0;
        } else if (++m_ongoing->recoveredBlocks >= blocksLasting(m_recent, slowSeconds)) {
            m_ongoing.reset();
        }
        return;
    }

    const PaceBlocks late = PaceBlocks(m_recent).last(blocksLasting(m_recent, slowSeconds));
    const SpeedComparison comparison(run, PaceBlocks(m_recent).first(m_recent.size() - late.size()), late);
    const std::optional<double> usualSteps = comparison.fellFrom(true);
    const std::optional<double> usualLogged = comparison.fellFrom(false);
    if (!usualSteps && !usualLogged)
        return;
    std::string idling = comparison.describeIdling();
    if (!idling.empty() && mayAlternate(run))
        idling.clear();
    const std::string evidence = joinedNonEmpty(
        {comparison.describeThrottling(), idling, describeGpuErrors(run, late.front().from.time, block.to.time)}, "; ");
    if (evidence.empty() || (!usualLogged && comparison.haveStepsChanged(throughput)))
        return;
    const std::string fall = usualLogged ? describeFall(throughput->name, comparison.speeds(false))
                                         : describeFall("steps a second", comparison.speeds(true));
    m_incidents.push_back(
        {Incident::Kind::Slow, {}, late.front().from.step, block.to.step, fall + "; at that time " + evidence});
    m_ongoing = {usualSteps.has_value(), usualSteps ? *usualSteps : *usualLogged};
}

const std::vector<Incident>& SlowdownTracker::update(const Run& run, const Series& steps, const MetricPtr& throughput)
{
    const std::string throughputName = throughput ? throughput->name : "";
    std::vector<Step> resumes = run.resumes;
    std::ranges::sort(resumes);
    if (steps.sharedPrefix(m_seen) < m_next || throughputName != m_throughputName || resumes != m_resumes) {
        *this = {};
        m_throughputName = throughputName;
        m_resumes = std::move(resumes);
    }
    m_seen = steps;
    // Steps wait for the samples of their time. The last point waits too, since its step may be logged again.
    const double sampledUntil = std::max(newestSampleTime(samplesOfEach(run, gpuDevices, "utilization_percent")),
                                         newestSampleTime(samplesOfEach(run, gpuDevices, "throttled")));
    for (; m_next + 1 < steps.size() && !(steps.time(m_next) > sampledUntil); ++m_next) {
        const Point from = steps.at(m_next - 1);
        const Point to = steps.at(m_next);
        const auto resume = std::ranges::lower_bound(m_resumes, from.step);
        // A new launch may be on other machines, so it has a usual speed of its own.
        if ((resume != m_resumes.end() && *resume <= to.step) || std::isnan(to.time - from.time)) {
            m_block = {};
            m_recent.clear();
            m_ongoing.reset();
            continue;
        }
        addInterval(from, to);
        if (m_block.intervals >= paceBlockIntervals && m_block.seconds >= paceBlockSeconds)
            judgeBlock(run, throughput);
    }
    return m_incidents;
}

} // namespace stepwatch
