#pragma once

#include "stepwatch/analysis/view_settings.h"

namespace stepwatch {

/// 0xRRGGBB.
using Colour = std::uint32_t;

/// Twelve colours that colour-blind eyes can tell apart, readable on light and on dark.
std::span<const Colour> runPalette();

struct ShownRun {
    RunPtr run;
    Colour colour = 0;

    bool operator==(const ShownRun&) const = default;
};

struct Curve {
    std::string label;
    RunPtr run;
    MetricPtr metric;
    RunAxis axis;
    Series points; ///< Clipped to the axis.
    Colour colour = 0;
};

/// Something that happened at a point of the x axis.
struct ChartMark {
    enum class Kind { Resume, Policy };

    Kind kind = Kind::Resume;
    double x = 0;
    Colour colour = 0;
    std::string text;
};

/// What one chart shows, before any zoom or size.
struct ChartContent {
    std::vector<Curve> curves;
    std::vector<ChartMark> marks;
    std::vector<std::pair<std::string, Colour>> legend; ///< Only where colours do not stand for runs.
    std::vector<std::string> notes;                     ///< What is left out, and why.
};

ChartContent contentOf(const ChartSpec& chart, std::span<const ShownRun> runs, const ViewSettings& settings);

/// The x range of everything that the runs have logged.
std::optional<Interval> extentOf(std::span<const ShownRun> runs, const ViewSettings& settings);

/// The steps that the zoomed range covers in any of the runs; nothing while the view follows the data.
std::optional<StepRange> zoomedSteps(std::span<const ShownRun> runs, const ViewSettings& settings);

struct Reading {
    const Curve* curve = nullptr;
    Point point;
    double x = 0;
};

/// Each curve's logged point nearest to `x`, highest first. Nothing is interpolated.
std::vector<Reading> readingsAt(const ChartContent& content, double x);

} // namespace stepwatch
