#include "stepwatch/plot/media/chosen_media.h"

#include "stepwatch/base/limits.h"

#include <map>
#include <set>

namespace stepwatch {
namespace {

double stepDistance(Step a, Step b)
{
    return std::abs(static_cast<double>(a) - static_cast<double>(b));
}

std::optional<Step> nearestStepIn(const MediaItems& items, Step wanted)
{
    return nearerStep(wanted, items.atOrBefore(wanted), items.atOrAfter(wanted));
}

/// A spike is often on a branch that a resume abandoned, so abandoned items are shown too if they are no further away.
std::vector<ChosenMedia::Item> itemsOfRun(const ShownRun& shown, const MediaSeries& series,
                                          const MediaPosition& mediaPosition)
{
    const std::optional<Step> wanted = mediaPosition.stepIn(*shown.run, series);
    const Step target = wanted.value_or((series.items.empty() ? series.abandoned : series.items).steps().last);
    const std::optional<Step> kept = nearestStepIn(series.items, target);
    const std::optional<Step> left = nearestStepIn(series.abandoned, target);
    std::vector<ChosenMedia::Item> items;
    const auto add = [&](const std::vector<MediaItem>& found, const char* remark) {
        for (const MediaItem& item : found)
            items.push_back({item, shown.run->id, shown.name(), shown.colour, series.placeOf(item.step) + remark});
    };
    if (kept)
        add(mediaPosition.isEveryStep ? series.items.all() : series.items.between(*kept, *kept), "");
    if (mediaPosition.isEveryStep)
        add(series.abandoned.all(), ", rolled back");
    else if (left && (!kept || (wanted && stepDistance(*left, target) <= stepDistance(*kept, target))))
        add(series.abandoned.between(*left, *left), ", rolled back");
    return items;
}

} // namespace

MediaPosition MediaPosition::on(const Chart& chart, const PlotSettings& settings, std::optional<double> crosshair)
{
    return {crosshair || chart.step ? crosshair : settings.held, settings.xAxis, chart.step};
}

std::optional<Step> MediaPosition::stepIn(const Run& run, const MediaSeries& series) const
{
    const bool countsAlike = series.counting == MediaSeries::Counting::Steps ||
                             (series.counting == MediaSeries::Counting::Numbers && series.kind == MediaKind::Table &&
                              run.step.unit == StepMeaning::Unit::Position);
    const std::optional<RunAxis> placed = x && countsAlike ? RunAxis::of(run, axis) : std::nullopt;
    if (!x || !placed)
        return step;
    const Step after = placed->stepFrom(*x);
    return after > std::numeric_limits<Step>::min() && *x - placed->x(after - 1) < placed->x(after) - *x ? after - 1
                                                                                                         : after;
}

std::optional<Step> nearerStep(Step wanted, std::optional<Step> before, std::optional<Step> after)
{
    return before && (!after || stepDistance(*before, wanted) <= stepDistance(*after, wanted)) ? before : after;
}

ChosenMedia ChosenMedia::of(const Chart& chart, std::span<const ShownRun> runs, const MediaPosition& mediaPosition)
{
    ChosenMedia chosen{chart.mediaName().kind, chart.shownTitle()};
    const auto hasIt = [&](const ShownRun& shown) { return shown.run->findMedia(chart.mediaName()) != nullptr; };
    const std::size_t most = mediaPosition.isEveryStep ? mostOfEveryStep : mostAtOneStep;
    const std::size_t mostOfRun =
        std::max<std::size_t>(1, most / std::max<std::size_t>(1, std::ranges::count_if(runs, hasIt)));
    std::set<std::string> roots;
    std::size_t leftOut = 0;
    for (const ShownRun& shown : runs) {
        const MediaPtr series = shown.run->findMedia(chart.mediaName());
        const std::vector<Item> items = series ? itemsOfRun(shown, *series, mediaPosition) : std::vector<Item>();
        if (items.empty())
            continue;
        const std::size_t taken = std::min({items.size(), mostOfRun, most - chosen.items.size()});
        chosen.items.insert(chosen.items.end(), items.end() - static_cast<std::ptrdiff_t>(taken), items.end());
        leftOut += items.size() - taken;
        const Step step = items.front().item.step;
        const std::optional<Step> wanted = mediaPosition.stepIn(*shown.run, *series);
        if (roots.empty() ||
            (wanted ? stepDistance(step, *wanted) < stepDistance(chosen.step, *wanted) : step > chosen.step)) {
            chosen.step = step;
            chosen.place = series->placeOf(step);
        }
        chosen.steps.include(series->stepsEver());
        chosen.isLive = chosen.isLive || shown.run->state == RunState::Live;
        chosen.countEver += series->items.size() + series->abandoned.size();
        chosen.reader = shown.run->readMedia;
        roots.insert(shown.run->root);
    }
    chosen.roots = joined(std::vector(roots.begin(), roots.end()), "\n");
    if (roots.empty())
        chosen.note = "No ticked run has this.";
    else if (leftOut > 0)
        chosen.note = counted(leftOut, "earlier item") + " left out; tick fewer runs, or export them all";
    return chosen;
}

Step neighbourStep(const Chart& chart, std::span<const ShownRun> runs, Step step, bool isLater)
{
    if (step == (isLater ? std::numeric_limits<Step>::max() : std::numeric_limits<Step>::min()))
        return step;
    std::set<Step> found;
    for (const ShownRun& shown : runs) {
        const MediaPtr series = shown.run->findMedia(chart.mediaName());
        if (!series)
            continue;
        for (const MediaItems* const items : {&series->items, &series->abandoned}) {
            if (const std::optional<Step> next = isLater ? items->atOrAfter(step + 1) : items->atOrBefore(step - 1))
                found.insert(*next);
        }
    }
    return found.empty() ? step : isLater ? *found.begin() : *found.rbegin();
}

ReadMedia ReadMedia::of(ChosenMedia chosen, const ReadMedia* earlier)
{
    constexpr std::size_t mostBytes = 512 * limits::mebibyte;
    constexpr std::size_t batchBytes = 16 * limits::mebibyte;
    ReadMedia read{std::move(chosen)};
    std::multimap<Step, std::size_t> known;
    for (std::size_t i = 0; earlier != nullptr && i < earlier->items.size(); ++i) {
        if (earlier->contents[i])
            known.emplace(earlier->items[i].item.step, i);
    }
    read.contents.assign(read.items.size(), failure("there is too much at this step to hold at once; tick fewer runs"));
    std::vector<std::size_t> places;
    std::vector<MediaItem> batch;
    std::size_t waiting = 0;
    std::size_t held = 0;
    for (std::size_t i = 0; i < read.items.size() && held < mostBytes; ++i) {
        const MediaItem& item = read.items[i].item;
        const auto [first, last] = known.equal_range(item.step);
        if (const auto same =
                std::find_if(first, last, [&](const auto& entry) { return earlier->items[entry.second].item == item; });
            same != last) {
            read.contents[i] = earlier->contents[same->second];
        } else {
            places.push_back(i);
            batch.push_back(item);
            // A short record may stand for a large file.
            waiting += item.length + (item.form == MediaItem::Form::EventValue ? 0 : batchBytes / 16);
        }
        if (waiting < batchBytes && i + 1 < read.items.size())
            continue;
        auto place = places.begin();
        for (Result<MediaContent>& content : read.reader(read.kind, std::exchange(batch, {}))) {
            held += content ? content->bytes.size() : 0;
            read.contents[*place++] = std::move(content);
        }
        places.clear();
        waiting = 0;
    }
    return read;
}

} // namespace stepwatch
