#include "stepwatch/plot/group_curves.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/analysis/sweep/ranking.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

namespace stepwatch {

namespace {

/// A member's line as the `sum` of each column that it passes.
std::vector<Summary> columnsOf(const Trace& member, int columns)
{
    std::vector<Summary> own(static_cast<std::size_t>(columns));
    for (std::size_t i = 0; i < member.strokes.size(); ++i) {
        const Trace::Stroke& to = member.strokes[i];
        const Trace::Stroke& from = member.strokes[to.joined ? i - 1 : i];
        const auto first = static_cast<int>(std::clamp(std::floor(from.x) + 1, 0.0, static_cast<double>(columns)));
        for (int column = first; column < columns && column < std::floor(to.x); ++column) {
            const double share = (column + 0.5 - from.x) / (to.x - from.x);
            own[column] = {std::lerp(from.low, to.low, share), std::lerp(from.high, to.high, share),
                           std::lerp(from.line, to.line, share), 1};
        }
        if (to.x >= 0 && to.x < columns) {
            Summary& cell = own[static_cast<std::size_t>(to.x)];
            cell = {std::min(cell.min, to.low), std::max(cell.max, to.high), to.line, 1};
        }
    }
    return own;
}

struct CategoryCount {
    const ShownRun* first = nullptr;
    std::set<const Run*> runs = {};
    std::set<const Run*> diverged = {};
    std::set<const Run*> tooShort = {};
    std::optional<Step> fewerAfter = {}; ///< Where the first of the pooled runs ends, if others go on.

    /// "3 runs", "1 of 3 diverged", "2 runs and 1 short", "3 runs, fewer after step 100"
    std::string describe() const
    {
        std::string text = diverged.empty() ? counted(runs.size() - tooShort.size(), "run")
                                            : fmt::format("{} of {} diverged", diverged.size(), runs.size());
        if (!tooShort.empty())
            text += fmt::format(" and {} short", tooShort.size());
        return fewerAfter ? text + ", fewer after step " + groupedNumber(*fewerAfter) : text;
    }
};

void drawApart(Curve& curve, CurveGroup& group)
{
    curve.isPooled = false;
    curve.label += " (" + curve.group + ")";
    group.drawnApart += 1;
}

/// Takes short members out of the group, where they would shift its mean at their end, and notes where the first of
/// the others ends.
void setShortMembersApart(std::span<Curve> curves, CurveGroup& group, CategoryCount& count)
{
    const auto endOf = [](const Curve& curve) { return curve.axis.x(curve.points.back().step); };
    std::vector<double> ends;
    bool hasLines = false;
    for (const std::size_t place : group.pooled) {
        if (!curves[place].points.empty())
            ends.push_back(endOf(curves[place]));
        hasLines = hasLines || curves[place].points.size() > 1;
    }
    if (!hasLines)
        return;
    const double median = medianOf(ends);
    const double furthest = std::ranges::max(ends);
    for (const std::size_t place : group.pooled) {
        Curve& curve = curves[place];
        if (curve.points.empty())
            continue;
        // Members that log at other steps, or are still live, never end at quite the same place.
        const double length = endOf(curve) - curve.axis.x(curve.points.front().step);
        const double allowance =
            length * std::max(0.02, 1 / std::max(1.0, static_cast<double>(curve.points.size()) - 1));
        if (isShort(endOf(curve), median)) {
            drawApart(curve, group);
            count.tooShort.insert(curve.run.get());
        } else if (const Step last = curve.points.back().step; endOf(curve) + allowance < furthest) {
            count.fewerAfter = std::min(last, count.fewerAfter.value_or(last));
        }
    }
    std::erase_if(group.pooled, [&](std::size_t place) { return !curves[place].isPooled; });
}

} // namespace

void gatherGroups(std::span<const ShownRun> runs, ChartContent& content)
{
    std::unordered_map<const Run*, const ShownRun*> inCategories;
    for (const ShownRun& shown : runs) {
        if (!shown.category.empty())
            inCategories[shown.run.get()] = &shown;
    }
    std::map<std::size_t, CategoryCount> categories;
    std::map<std::pair<std::size_t, std::string_view>, CurveGroup> groups;
    for (std::size_t place = 0; place < content.curves.size() && !inCategories.empty(); ++place) {
        Curve& curve = content.curves[place];
        const ShownRun& shown = *inCategories.at(curve.run.get());
        CategoryCount& count = categories.try_emplace(shown.categoryPlace, CategoryCount{&shown}).first->second;
        count.runs.insert(curve.run.get());
        if (!shown.isGrouped)
            continue;
        curve.group = shown.category;
        curve.isPooled = !hasDiverged(*curve.run, *curve.metric);
        const std::string label = content.hasSeveralMetrics ? curve.group + ": " + curve.metric->name : curve.group;
        CurveGroup& group = groups
                                .try_emplace({shown.categoryPlace, curve.metric->name},
                                             CurveGroup{curve.group, label, curve.colour, curve.dashes})
                                .first->second;
        if (curve.isPooled) {
            group.pooled.push_back(place);
        } else {
            drawApart(curve, group);
            count.diverged.insert(curve.run.get());
        }
    }
    for (auto& [key, group] : groups) {
        setShortMembersApart(content.curves, group, categories.at(key.first));
        content.groups.push_back(std::move(group));
    }
    std::size_t diverged = 0;
    std::size_t tooShort = 0;
    for (const auto& [place, count] : categories) {
        content.legend.push_back({count.first->category + (count.first->isGrouped ? " (" + count.describe() + ")" : ""),
                                  count.first->colour});
        content.legend.back().isCategory = true;
        content.legend.back().name = count.first->category;
        diverged += count.diverged.size();
        tooShort += count.tooShort.size();
    }
    if (diverged > 0)
        content.notes.push_back(counted(diverged, "diverged run") + " drawn apart");
    if (tooShort > 0)
        content.notes.push_back(counted(tooShort, "short run") + " drawn apart");
}

Trace groupTrace(std::span<const Trace> members, const GroupStyle& style, const TraceOptions& options)
{
    Trace trace{.dense = true};
    std::vector<std::vector<Summary>> lines;
    for (const Trace& member : members) {
        lines.push_back(columnsOf(member, options.columns));
        trace.nonFinite.insert(trace.nonFinite.end(), member.nonFinite.begin(), member.nonFinite.end());
        trace.notPositive += member.notPositive;
        if (member.firstNonFinite)
            trace.firstNonFinite =
                std::min(*member.firstNonFinite, trace.firstNonFinite.value_or(*member.firstNonFinite));
    }
    std::vector<double> values;
    for (int column = 0; column < options.columns; ++column) {
        const std::size_t before = values.size();
        values.clear();
        Summary all;
        for (const std::vector<Summary>& line : lines) {
            all.add(line[column]);
            if (line[column].finite > 0)
                values.push_back(line[column].sum);
        }
        if (values.empty())
            continue;
        GroupValue value = GroupValue::of(values, style);
        if (style.band == GroupStyle::Band::Range)
            value = {value.centre, all.min, all.max};
        // A logarithmic axis has no place for a band that reaches below 0.
        if (options.positiveOnly && value.low <= 0)
            value.low = all.min;
        // Where a member ends or starts, the mean jumps though no run did, so the line breaks.
        trace.strokes.push_back({column + 0.5, value.low, value.high, value.centre, values.size() == before});
    }
    return trace;
}

std::optional<Reading> groupReading(const ChartContent& content, const CurveGroup& group, double x)
{
    std::optional<Reading> reading;
    std::vector<double> values;
    double leastBeyond = infinity;
    for (const std::size_t place : group.pooled) {
        const Curve& curve = content.curves[place];
        if (curve.points.empty() || isInGap(x, curve.points, curve.gaps, curve.axis))
            continue;
        const double beyond =
            std::max({0.0, curve.axis.x(curve.points.front().step) - x, x - curve.axis.x(curve.points.back().step)});
        if (beyond > leastBeyond)
            continue;
        if (beyond < std::exchange(leastBeyond, beyond))
            values.clear();
        const Point point = curve.points.at(curve.axis.nearest(curve.points, x));
        if (const double own = curve.axis.x(point.step);
            values.empty() || std::abs(own - x) < std::abs(reading.value_or(Reading()).x - x))
            reading = {.curve = &curve, .point = point, .x = own, .group = &group};
        values.push_back(point.value);
    }
    if (!reading)
        return std::nullopt;
    const std::size_t members = group.pooled.size() + group.drawnApart;
    const bool isFinite = std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
    const GroupValue value = isFinite ? GroupValue::of(values, content.groupStyle) : GroupValue();
    reading->point.value = value.centre;
    reading->spread = value.spreadText(content.groupStyle);
    if (values.size() < members)
        reading->spread += fmt::format(" ({} of {})", values.size(), members);
    return reading;
}

} // namespace stepwatch
