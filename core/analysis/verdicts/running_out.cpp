#include "stepwatch/analysis/verdicts/running_out.h"

#include "stepwatch/analysis/verdicts/machine_samples.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

#include <array>

namespace stepwatch {
namespace {

constexpr double horizonWithoutPlan = 24 * 3600;
constexpr double shortestGrowthSeconds = 20;
constexpr std::size_t fewestSamplesInAPart = 4;
constexpr std::size_t mostWindowParts = 6;

/// What counts as steady growth of one kind of resource.
struct GrowthRule {
    std::string_view devices;
    std::string_view quantity;
    /// A window of time is cut into this many parts. The lowest use in each must be above that in the one before.
    std::size_t parts = mostWindowParts;
    double leastShare = 0;    ///< Of the limit, by which use must have grown.
    double longestReach = 0;  ///< How many times as far ahead as it has lasted a growth of many hours is trusted.
    double enoughSeconds = 0; ///< A shorter growth counts only if it has lasted for half of the launch.
};

GrowthRule growthRuleFor(ShortageTracker::Resource resource)
{
    if (resource == ShortageTracker::Resource::NodeMemory)
        return {nodeDevices, "memory_bytes", mostWindowParts, 0.02, 2, 300};
    // A caching allocator creeps up to the limit, and then frees its cache.
    if (resource == ShortageTracker::Resource::GpuMemory)
        return {gpuDevices, "memory_bytes", mostWindowParts, 0.1, 2, 300};
    // Three checkpoints must be enough to go by. But rotation may yet begin, and other users come and go.
    return {nodeDevices, "disk_free_bytes", 4, 0, 0.5, 1200};
}

enum class Strictness { ToBegin, ToLast };

struct Shortage {
    MetricPtr samples;
    double limit = 0;
    double bytesPerSecond = 0;
    double grewFor = 0; ///< In seconds.
    double secondsLeft = 0;
};

/// The last moment of judgement at or before `age`. They are under 2% of the age apart, and at most 128 seconds.
double momentOfJudgement(double age)
{
    const double stride = std::clamp(std::exp2(std::floor(std::log2(age / 64))), 1.0, 128.0);
    return age < 1 ? 0 : std::floor(age / stride) * stride;
}

/// The limit of a device's memory; NaN if unknown. Other trackers give what is left, or the share in use, instead.
double memoryLimitAt(const Run& run, const MetricHistory& used, double time)
{
    if (const MetricPtr limit = samplesBeside(run, used, "memory_limit_bytes"))
        return sampleAt(*limit, time);
    if (const MetricPtr left = samplesBeside(run, used, "memory_available_bytes"))
        return sampleAt(used, time) + sampleAt(*left, time);
    const MetricPtr percent = samplesBeside(run, used, "memory_percent");
    return percent ? 100 * sampleAt(used, time) / sampleAt(*percent, time) : notANumber;
}

/// Judges one kind of resource in one launch. An `age` is a time in seconds since the launch's first step.
class ShortageJudge {
public:
    ShortageJudge(const Run& run, const Series& steps, ShortageTracker::Resource resource)
        : m_run(run), m_rule(growthRuleFor(resource)), m_isDisk(resource == ShortageTracker::Resource::Disk),
          m_devices(samplesOfEach(run, m_rule.devices, m_rule.quantity)),
          m_steps(steps.slice(run.resumes.empty() ? 0 : steps.upperBound(run.resumes.back()), steps.size()))
    {}

    bool hasData() const { return !m_devices.empty() && !m_steps.empty(); }

    double launchedAt() const { return m_steps.time(0); }

    double newestAge() const { return newestSampleTime(m_devices) - launchedAt(); }

    Step stepAt(double age) const { return m_steps.step(pointAt(age)); }

    /// The shortage of some device. The device that last had one is tried first.
    std::optional<Shortage> anyAt(double age, Strictness strictness)
    {
        for (std::size_t tried = 0; tried < m_devices.size(); ++tried) {
            const std::size_t device = (m_suspect + tried) % m_devices.size();
            if (std::optional<Shortage> shortage = shortageOf(m_devices[device], age, strictness)) {
                m_suspect = device;
                return shortage;
            }
        }
        return std::nullopt;
    }

    /// The shortages of all devices, the soonest first.
    std::vector<Shortage> allAt(double age, Strictness strictness) const
    {
        std::vector<Shortage> shortages;
        for (const MetricPtr& device : m_devices) {
            if (std::optional<Shortage> shortage = shortageOf(device, age, strictness))
                shortages.push_back(std::move(*shortage));
        }
        std::ranges::stable_sort(shortages, {}, &Shortage::secondsLeft);
        return shortages;
    }

    /// Whether the run, which has ended, died of the shortage.
    bool wasFatal(const Shortage& shortage) const
    {
        using enum EndCause::Kind;
        const std::optional<EndCause> cause = causeOf(m_run);
        if (cause && (cause->kind == Asked || cause->kind == TimeLimit || cause->kind == Preempted))
            return false;
        const std::string reason = lowerCase(m_run.details->outcomeReason);
        const bool isNamed = m_isDisk ? containsAny(reason, {"no space left", "quota exceeded"})
                                      : cause && cause->kind == OutOfMemory &&
                                            containsAny(reason, {"cuda", "gpu"}) == (m_rule.devices == gpuDevices);
        return isNamed || shortage.secondsLeft < 0.1 * shortage.grewFor;
    }

    std::string describe(const Shortage& shortage, std::size_t others, double age, bool hasEnded) const
    {
        const std::string device = describeDevice(m_run, *shortage.samples);
        const auto sizeText = [&](double bytes) { return valueText(shortage.samples->name, bytes); };
        const std::string level = sizeText(sampleAt(*shortage.samples, launchedAt() + age));
        const bool isFast = shortage.grewFor < 3600;
        std::string text = m_isDisk ? fmt::format("the disk of {} has {} free and has lost", device, level)
                                    : fmt::format("{} uses {} of {} of memory and has gained", device, level,
                                                  sizeText(shortage.limit));
        text += fmt::format(" {} {} for {}; ", sizeText(shortage.bytesPerSecond * (isFast ? 60 : 3600)),
                            isFast ? "a minute" : "an hour", durationText(std::round(shortage.grewFor)));
        if (hasEnded)
            return text + "then the run died";
        text += "it will be full in about " + durationText(std::ceil(shortage.secondsLeft));
        if (const double ahead = shortage.secondsLeft / paceAt(age); std::isfinite(ahead))
            text += ", near step " + groupedNumber(clampedStep(static_cast<double>(stepAt(age)) + ahead));
        if (hasPlanAt(age))
            text += " of " + groupedNumber(*m_run.details->totalSteps);
        // The nodes of a job usually share its disk.
        if (others > 0 && !m_isDisk)
            text += "; likewise " + counted(others, m_rule.devices == gpuDevices ? "more GPU" : "more node");
        return text;
    }

private:
    std::size_t pointAt(double age) const
    {
        return std::max<std::size_t>(pointsLoggedBy(m_steps, launchedAt() + age), 1) - 1;
    }

    /// Seconds a step over the later half of the launch, pauses included; NaN after a single point.
    double paceAt(double age) const
    {
        const std::size_t last = pointAt(age);
        const Point from = m_steps.at(last / 2);
        const Point to = m_steps.at(last);
        return (to.time - from.time) / (static_cast<double>(to.step) - static_cast<double>(from.step));
    }

    bool hasPlanAt(double age) const { return m_run.details->totalSteps >= stepAt(age) && paceAt(age) > 0; }

    double horizonAt(double age) const
    {
        if (!hasPlanAt(age))
            return horizonWithoutPlan;
        return (static_cast<double>(*m_run.details->totalSteps) - static_cast<double>(stepAt(age))) * paceAt(age);
    }

    /// The least and the most that was used. A disk's use is its free space negated, so its limit is 0.
    Summary useBetween(const MetricHistory& samples, double fromAge, double toAge) const
    {
        const Summary use = samplesBetween(samples, launchedAt() + fromAge, launchedAt() + toAge);
        return m_isDisk ? Summary{-use.max, -use.min, -use.sum, use.finite} : use;
    }

    /// Tries ever shorter windows that end at `age`, since the growth may have begun at any time.
    std::optional<Shortage> shortageOf(const MetricPtr& samples, double age, Strictness strictness) const
    {
        const double limit = m_isDisk ? 0 : memoryLimitAt(m_run, *samples, launchedAt() + age);
        if (!m_isDisk && !(limit > 0))
            return std::nullopt;
        const double slack = strictness == Strictness::ToBegin ? 1 : 2;
        const double shortest = std::max(shortestGrowthSeconds, std::min(age / 2, m_rule.enoughSeconds));
        double window = age;
        while (window >= shortest) {
            // Until it levels off, a cache looks like a leak. So a short growth is not trusted far ahead.
            const double reach = slack * std::clamp(window / 7200, 0.5, m_rule.longestReach);
            const Summary use = useBetween(*samples, age - window, age);
            if (!(use.max - use.min > std::max(m_rule.leastShare * limit, (limit - use.max) / (2 * reach))))
                break;
            std::optional<Shortage> shortage = growthIn(samples, limit, age, window, strictness);
            if (shortage && shortage->secondsLeft < std::min(reach * window, std::sqrt(slack) * horizonAt(age)))
                return shortage;
            window *= 0.87;
        }
        return std::nullopt;
    }

    /// Where use is heading, if it has grown steadily throughout the window.
    std::optional<Shortage> growthIn(const MetricPtr& samples, double limit, double age, double window,
                                     Strictness strictness) const
    {
        const bool isStrict = strictness == Strictness::ToBegin;
        const std::size_t rises = m_rule.parts - 1;
        const double partSeconds = window / static_cast<double>(m_rule.parts);
        std::array<Summary, mostWindowParts> parts;
        for (std::size_t i = 0; i <= rises; ++i) {
            const double from = age - window + static_cast<double>(i) * partSeconds;
            parts[i] = useBetween(*samples, from, from + partSeconds);
            if (parts[i].finite < (isStrict ? fewestSamplesInAPart : 1))
                return std::nullopt;
        }
        const double growth = parts[rises].min - parts[0].min;
        const double rise = growth / static_cast<double>(rises);
        const double early = parts[rises / 2].min - parts[0].min;
        const double late = parts[rises].min - parts[rises - rises / 2].min;
        if (growth <= m_rule.leastShare * limit || late < (isStrict ? 0.7 : 0.25) * early || late <= 0)
            return std::nullopt;
        for (std::size_t i = 1; isStrict && i <= rises; ++i) {
            if (parts[i].min - parts[i - 1].min < 0.4 * rise)
                return std::nullopt;
        }
        // Memory that has stopped growing was a cache. A disk rests between checkpoints.
        const double latest = useBetween(*samples, age - partSeconds / 4, age).min;
        if (isStrict && !m_isDisk && latest - parts[rises].min < 0.5 * rise)
            return std::nullopt;
        // Peaks of memory hit the limit first, but only those that recur say anything about the next.
        const double peak = std::min(parts[rises].max, parts[rises - 1].max + rise);
        const double level = m_isDisk && std::isfinite(latest) ? latest : std::max(parts[rises].min, peak);
        // Use that was as high before, and came down, is a sawtooth.
        const Summary earlier = useBetween(*samples, std::max(0.0, age - 5 * window), age - window + partSeconds);
        if (isStrict && earlier.max > level - rise)
            return std::nullopt;
        const double bytesPerSecond = rise / partSeconds;
        return Shortage{samples, limit, bytesPerSecond, window, std::max(0.0, limit - level) / bytesPerSecond};
    }

    const Run& m_run;
    GrowthRule m_rule;
    bool m_isDisk;
    std::vector<MetricPtr> m_devices;
    Series m_steps;
    std::size_t m_suspect = 0;
};

} // namespace

std::optional<Incident> ShortageTracker::update(const Run& run, const Series& steps)
{
    ShortageJudge judge(run, steps, m_resource);
    // Beyond some decades, a time is a fault of the file.
    if (run.state == RunState::Finished || !judge.hasData() || !(judge.newestAge() < 1e9))
        return std::nullopt;
    const bool hasEnded = run.state != RunState::Live && run.state != RunState::Stalled;
    const auto before = [](double moment) { return momentOfJudgement(moment - 0.5); };
    double now = momentOfJudgement(judge.newestAge());
    // The last samples of a dead job may be from after its processes let go of their memory.
    while (hasEnded && now > std::max(0.0, judge.newestAge() - 60) && !judge.anyAt(now, Strictness::ToLast))
        now = before(now);
    if (judge.launchedAt() != m_launchedAt || run.details->totalSteps != m_plan || now < m_judgedAt ||
        hasEnded != m_hasEnded) {
        *this = ShortageTracker(m_resource);
        m_launchedAt = judge.launchedAt();
        m_plan = run.details->totalSteps;
        m_hasEnded = hasEnded;
    }
    if (now == m_judgedAt && !hasEnded)
        return m_incident;

    // Going back from the present costs a healthy run one judgement, however long it is.
    std::vector<double> moments;
    double moment = now;
    for (; moment > m_judgedAt && judge.anyAt(moment, Strictness::ToLast); moment = before(moment))
        moments.push_back(moment);
    if (moment > m_judgedAt)
        m_incident.reset();
    m_judgedAt = now;
    for (; !m_incident && !moments.empty(); moments.pop_back()) {
        if (const std::vector<Shortage> first = judge.allAt(moments.back(), Strictness::ToBegin); !first.empty())
            m_incident = {Incident::Kind::RunningOut, first.front().samples->name, judge.stepAt(moments.back())};
    }
    const std::vector<Shortage> shortages = m_incident ? judge.allAt(now, Strictness::ToLast) : std::vector<Shortage>();
    if (shortages.empty() || (hasEnded && !judge.wasFatal(shortages.front())))
        return std::nullopt;
    // Once a forecast has begun, the strict standard still gives the better figures wherever it is met.
    const std::vector<Shortage> steady = judge.allAt(now, Strictness::ToBegin);
    m_incident->lastStep = judge.stepAt(now);
    m_incident->detail =
        judge.describe((steady.empty() ? shortages : steady).front(), shortages.size() - 1, now, hasEnded);
    return m_incident;
}

} // namespace stepwatch
