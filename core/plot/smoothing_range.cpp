#include "stepwatch/plot/smoothing_range.h"

namespace stepwatch {
namespace {

/// Rounds a window to two significant digits, which are easier to read and to report.
Step roundWindow(double steps)
{
    const double unit = std::pow(10.0, std::max(0.0, std::floor(std::log10(steps)) - 1));
    return std::max<Step>(1, clampedStep(std::round(steps / unit) * unit));
}

double roundWeight(double weight)
{
    const double scale = weight < 0.9 ? 100 : weight < 0.99 ? 1000 : 10'000;
    return std::clamp(std::round(weight * scale) / scale, 0.0, 0.999);
}

} // namespace

Smoothing automaticSmoothing(const MetricOutline& outline)
{
    const std::size_t points = std::min<std::size_t>(outline.count / 40, 30);
    return Smoothing::mean(points < 5 ? 1 : roundWindow(static_cast<double>(points) * outline.interval()));
}

SmoothingRange SmoothingRange::of(std::span<const ShownRun> runs)
{
    SmoothingRange range{infinity, 0};
    std::size_t mostPoints = 0;
    for (const ShownRun& shown : runs) {
        const MetricPtr metric = shown.run->busiestMetric();
        if (!metric || metric->outline.count < 2)
            continue;
        const MetricOutline& outline = metric->outline;
        range.interval = std::min(range.interval, outline.interval());
        range.widest =
            std::max(range.widest, outline.interval() * std::max(4.0, static_cast<double>(outline.count) / 8));
        if (outline.count > mostPoints) {
            mostPoints = outline.count;
            range.automatic = automaticSmoothing(outline);
        }
    }
    return mostPoints == 0 ? SmoothingRange() : range;
}

Smoothing SmoothingRange::at(int position, Smoothing::Kind kind) const
{
    const double share = position / 100.0;
    if (kind == Smoothing::Kind::Exponential)
        return Smoothing::exponential(roundWeight(1 - std::pow(1e-3, share)));
    return Smoothing::mean(position == 0 ? 1 : roundWindow(interval * std::pow(widest / interval, share)));
}

int SmoothingRange::positionOf(const Smoothing& smoothing) const
{
    if (smoothing.kind == Smoothing::Kind::Automatic)
        return positionOf(automatic);
    const double share = smoothing.kind == Smoothing::Kind::Exponential
                             ? std::log(1 - smoothing.weight) / std::log(1e-3)
                             : std::log(static_cast<double>(smoothing.window) / interval) / std::log(widest / interval);
    return static_cast<int>(std::lround(100 * std::clamp(share, 0.0, 1.0)));
}

Smoothing SmoothingRange::converted(const Smoothing& smoothing, Smoothing::Kind kind) const
{
    if (kind == Smoothing::Kind::Automatic || kind == smoothing.kind)
        return kind == smoothing.kind ? smoothing : Smoothing();
    const Smoothing& from = smoothing.kind == Smoothing::Kind::Automatic ? automatic : smoothing;
    if (from.kind == kind)
        return from;
    // A weight w lets as much noise through as a mean of (1 + w) / (1 - w) points.
    if (kind == Smoothing::Kind::Mean)
        return Smoothing::mean(from.isOff() ? 1 : roundWindow(interval * (1 + from.weight) / (1 - from.weight)));
    const double points = static_cast<double>(from.window) / interval;
    return Smoothing::exponential(roundWeight((points - 1) / (points + 1)));
}

} // namespace stepwatch
