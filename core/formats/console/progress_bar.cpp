#include "stepwatch/formats/console/progress_bar.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/line_shape.h"

#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t notFound = std::string_view::npos;

std::size_t startOfDigitsBefore(std::string_view text, std::size_t end)
{
    while (end > 0 && isDigit(text[end - 1]))
        --end;
    return end;
}

/// Finds ` [00:10` and returns the place of its bracket.
std::size_t findTimes(std::string_view line, std::size_t from)
{
    for (std::size_t at = line.find(" [", from); at != notFound; at = line.find(" [", at + 1)) {
        const std::size_t colon = line.find_first_not_of("0123456789", at + 2);
        if (colon != notFound && colon > at + 2 && line[colon] == ':')
            return at + 1;
    }
    return notFound;
}

std::size_t closingBracket(std::string_view line, std::size_t opening)
{
    for (std::size_t at = opening, depth = 0; at < line.size(); ++at) {
        depth += line[at] == '[' ? 1 : 0;
        if (line[at] == ']' && --depth == 0)
            return at;
    }
    return notFound;
}

/// Finds where new text that starts like the description, such as `Epoch 2`, was printed over a truncated bar.
std::size_t findOverprint(std::string_view line, std::string_view description, std::size_t from, std::size_t to)
{
    const std::string_view word = description.substr(0, description.find_first_of("0123456789"));
    if (word.size() < 4 || word.size() == description.size() || !word.ends_with(' ') || !isLetter(word.front()))
        return notFound;
    const std::size_t at = line.substr(0, std::min(to, from + 4096)).find(word, from);
    const bool endsInPair = at != notFound && to != notFound && !contains(line.substr(at, to - at), " [");
    return endsInPair ? notFound : at;
}

/// With `unit_scale`, tqdm prints `5.00` and `1.50k`.
std::optional<Step> countIn(std::string_view text, bool mayBeScaled)
{
    if (const auto count = parseInteger(text); count || !mayBeScaled)
        return count;
    const auto scaled = parsePrintedNumber(text);
    return scaled ? wholeStep(*scaled) : std::nullopt;
}

/// Ultralytics draws its own: `text: 50% ━━━─── 14/28 4.7it/s 2:13`.
std::optional<ProgressBar> ultralyticsBarIn(std::string_view line)
{
    const std::size_t percent = line.find("% \xE2\x94");
    const std::size_t gap = percent == notFound ? percent : line.find(' ', percent + 2);
    if (gap == notFound)
        return std::nullopt;
    LineShape shape;
    shape.scan(line.substr(gap));
    if (!startsWithForm(shape.text(), " #/#"))
        return std::nullopt;
    return ProgressBar{line.substr(0, startOfDigitsBefore(line, percent)), countOfSlot(shape.cutOut()[0]),
                       countOfSlot(shape.cutOut()[1])};
}

} // namespace

std::optional<ProgressBar> ProgressBar::in(std::string_view line)
{
    // One line may hold a whole training's bars, so search only the next few KiB.
    const std::string_view near = line.substr(0, 4096);
    if (near.find('%') == notFound && near.find('/') == notFound)
        return std::nullopt;
    const std::size_t percent = near.find("%|");
    if (auto bar = percent == notFound ? ultralyticsBarIn(near) : std::nullopt)
        return bar;
    const std::size_t times = findTimes(near, percent == notFound ? 0 : percent);
    if (percent == notFound && (times == notFound || !containsAny(line.substr(times, 48), {"/s", "s/"})))
        return std::nullopt;
    const std::string_view before = trimmed(line.substr(0, times));
    const std::size_t start = before.find_last_of(" |") + 1;
    const std::string_view counts = before.substr(start);
    const std::size_t slash = counts.find('/');
    if (percent == notFound && (counts.empty() || !isDigit(counts.front())))
        return std::nullopt;
    ProgressBar bar{line.substr(0, percent == notFound ? start : startOfDigitsBefore(line, percent))};
    if (times == notFound)
        return bar;
    if (slash != notFound) {
        // A download's bar counts no steps.
        const bool mayBeScaled = !contains(line.substr(times, 48), "B/s");
        bar.total = countIn(counts.substr(slash + 1), mayBeScaled);
        bar.count = bar.total ? countIn(counts.substr(0, slash), mayBeScaled) : std::nullopt;
    } else if (!contains(counts, ".")) {
        bar.count = parseInteger(counts.substr(0, counts.find_first_not_of("0123456789")));
    }
    const std::size_t closing = closingBracket(line, times);
    const std::size_t overprint = findOverprint(line, bar.description, times, closing);
    bar.isClosed = closing != notFound && overprint == notFound;
    bar.after = line.substr(bar.isClosed ? closing + 1 : std::min(overprint, line.size()));
    line = line.substr(0, overprint);
    // A narrow terminal cuts the line, perhaps within its last number.
    const std::string_view inside =
        line.substr(times, (bar.isClosed ? closing : std::max(line.rfind(','), times)) - times);
    const std::size_t rate = inside.find(',');
    const std::size_t postfix = rate == notFound ? rate : inside.find(',', rate + 1);
    if (const std::string_view speed = rate == notFound ? "" : trimmed(inside.substr(rate + 1, postfix - rate - 1));
        speed.ends_with("/s"))
        bar.perSecond = parseDouble(speed.substr(0, speed.find_first_not_of("0123456789."))).value_or(0);
    bar.postfix = postfix == notFound ? std::string_view() : inside.substr(postfix + 1);
    return bar;
}

void BarTracker::see(const ProgressBar& bar, std::optional<Step> epoch, Split label)
{
    constexpr std::size_t mostBars = 256;
    const Step key = bar.total.value_or(unsized);
    if (!bar.count || isHeldOut(label))
        return;
    if (m_bars.size() == mostBars && !m_bars.contains(key))
        std::erase_if(m_bars, [&](const auto& item) { return item.first != m_training; });
    Bar& known = m_bars[key];
    const Step step = known.count.advance({*bar.count, bar.total, 0, true}, epoch);
    known.place = {step, known.place.pass + (step < known.place.step ? 1 : 0)};
    known.isDescribed = !trimmed(bar.description).empty();
    m_latest = key;
}

void BarTracker::startOver()
{
    for (auto& [total, bar] : m_bars) {
        const RunningCount earlier = std::exchange(bar.count, RunningCount());
        bar.place.step = bar.count.advance(earlier.last(), earlier.epoch());
    }
}

std::optional<BarPlace> BarTracker::placeOfTraining()
{
    if (!m_latest)
        return std::nullopt;
    // A full bar that has a description was loading weights or data, or was an inner loop.
    const Bar& latest = m_bars.at(*m_latest);
    if (!m_training || !(latest.isDescribed && latest.count.last().count == latest.count.last().total))
        m_training = m_latest;
    return m_bars.at(*m_training).place;
}

std::optional<BarPlace> BarTracker::placeOfValidation() const
{
    if (m_training)
        return m_bars.at(*m_training).place;
    const auto longest =
        std::find_if(m_bars.rbegin(), m_bars.rend(), [](const auto& item) { return !item.second.isDescribed; });
    return longest == m_bars.rend() ? std::nullopt : std::optional(longest->second.place);
}

std::optional<Step> BarTracker::plannedSteps() const
{
    return m_training && m_training != unsized && !m_bars.at(*m_training).count.hasRunOn() ? m_training : std::nullopt;
}

} // namespace stepwatch
