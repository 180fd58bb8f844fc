#include "stepwatch/formats/follow/bulk_row_parser.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/parallel.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/formats/follow/json_number.h"

#include <numeric>

namespace stepwatch {
namespace {

using Rule = RowRoute::Rule;

constexpr std::size_t shortestStretch = 8;
/// Bounded, or a file that keeps changing its shape would take quadratic time.
constexpr std::size_t mostParses = 3;
/// Up to here, a double holds every whole number.
constexpr double exactSteps = 9e15;

std::string_view withoutLineEnd(std::string_view line)
{
    return line.substr(0, line.size() - (line.ends_with("\r\n") ? 2 : 1));
}

/// Whether `number` satisfies `rule`. `before` is the number in the same slot one line earlier.
bool obeys(Rule rule, double number, double before, double longestPause)
{
    switch (rule) {
    case Rule::SampleTime:
        return number >= before && number - before <= longestPause;
    case Rule::Step:
        return before >= 0 && number > before && number < exactSteps && number == std::trunc(number);
    case Rule::Clock:
        return asUnixSeconds(number).has_value();
    case Rule::NoClock:
        return !(number > RowRoute::earliestDate);
    case Rule::Whole:
        return std::abs(number) < exactSteps && number == std::trunc(number);
    case Rule::SameWhole:
        return wholeStep(number) == wholeStep(before);
    default:
        return true;
    }
}

/// False if the parser does not say where some number stands in the line, as for a NaN in JSON.
bool slotsLieInLine(const RowRoute& route)
{
    const char* from = route.line.data();
    for (const RowRoute::Slot& slot : route.slots) {
        if (std::less<>()(slot.written.data(), from))
            return false;
        from = std::to_address(slot.written.end());
    }
    return std::less_equal<>()(from, std::to_address(route.line.end()));
}

/// A route is usable if it has each metric only once, a step, and at most one time.
bool isUsable(const RowRoute& route)
{
    if (!slotsLieInLine(route))
        return false;
    std::vector<bool> isTaken(route.metrics->size());
    for (const RowRoute::Slot& slot : route.slots) {
        if (slot.metric != MetricTable::refused && (isTaken[slot.metric] || !route.metrics->isInOrder(slot.metric)))
            return false;
        if (slot.metric != MetricTable::refused)
            isTaken[slot.metric] = true;
    }
    const auto count = [&](Rule rule) { return std::ranges::count(route.slots, rule, &RowRoute::Slot::rule); };
    return count(Rule::Step) + count(Rule::SampleTime) == 1 && count(Rule::Clock) + count(Rule::Seconds) <= 1 &&
           std::abs(static_cast<double>(route.placedAt)) < exactSteps;
}

} // namespace

RowShape::RowShape(const RowRoute& route, std::string_view lineEnd)
{
    const char* from = route.line.data();
    for (const RowRoute::Slot& slot : route.slots) {
        m_texts.emplace_back(from, slot.written.data());
        from = std::to_address(slot.written.end());
    }
    m_texts.emplace_back(from, std::to_address(route.line.end())).append(lineEnd);
    for (const std::string& text : m_texts)
        m_shortestLine += text.size();
    m_shortestLine += slots();
}

[[gnu::flatten]] const char* RowShape::read(const char* at, const char* end, double* numbers, std::size_t stride) const
{
    for (const std::string& text : m_texts) {
        if (std::cmp_less(end - at, text.size()) || !areSameBytes(at, text.data(), text.size()))
            return nullptr;
        at += text.size();
        if (&text == &m_texts.back())
            break;
        if (const char* const stop = readJsonNumber(at, end - 1, *numbers)) [[likely]] {
            at = stop;
        } else if (std::string_view(at, end).starts_with("NaN")) {
            *numbers = notANumber;
            at += 3;
        } else {
            return nullptr;
        }
        numbers += stride;
    }
    return at;
}

void BulkRowParser::Slice::parse(const RowShape& shape)
{
    // Odd, so that the columns do not compete for the same lines of the processor's cache.
    capacity = (bytes.size() / shape.shortestLine() + 1) | 1U;
    numbers = std::make_unique_for_overwrite<double[]>(capacity * shape.slots());
    for (std::string_view rest = bytes; !rest.empty();) {
        const char* const end = shape.read(rest.data(), std::to_address(rest.end()), &numbers[lines.size()], capacity);
        if (end == nullptr)
            breaks.push_back(lines.size());
        rest.remove_prefix(end != nullptr ? lines.emplace_back(rest.data(), end).size() : rest.find('\n') + 1);
    }
}

BulkRowParser::BulkRowParser(std::string_view bytes, RouteOf routeOf, const NameTest* wantsWhole)
    : m_bytes(bytes.substr(0, bytes.rfind('\n') + 1)), m_routeOf(std::move(routeOf)), m_wantsWhole(wantsWhole)
{}

void BulkRowParser::parseFrom(std::string_view line, const RowRoute& route)
{
    const RowShape shape(route, line.substr(withoutLineEnd(line).size()));
    std::string_view rest(line.data(), std::to_address(m_bytes.end()));
    const auto takeSlice = [](std::string_view& bytes, std::size_t length) {
        const std::string_view slice = bytes.substr(0, bytes.find('\n', std::min(length, bytes.size()) - 1) + 1);
        bytes.remove_prefix(slice.size());
        return Slice{slice};
    };
    std::string_view start = rest;
    Slice trial = takeSlice(start, 3 * line.size());
    trial.parse(shape);
    std::vector<Part> parts{{&trial, 0, trial.lines.size()}};
    if (trial.lines.size() < 3 || trial.lines.front().data() != line.data())
        return;
    keepThoseThatFollow(parts, route);
    if (parts.front().count < 3)
        return;
    ++m_parses;
    m_slots = shape.slots();
    m_slices.clear();
    while (!rest.empty())
        m_slices.push_back(takeSlice(rest, std::max(256 * limits::kibibyte, 32 * line.size())));
    forEachOnIdleCores(m_slices.size(), [&](std::size_t i) { m_slices[i].parse(shape); });
}

/// The parsed lines that start with `line`; empty if `line` does not have the shape that was parsed.
std::vector<BulkRowParser::Part> BulkRowParser::stretchFrom(std::string_view line) const
{
    const auto startOf = [](std::string_view text) { return text.data(); };
    std::vector<Part> parts;
    const char* next = line.data();
    for (const Slice& slice : m_slices) {
        if (std::to_address(slice.bytes.end()) <= next)
            continue;
        Part part{&slice, static_cast<std::size_t>(std::ranges::lower_bound(slice.lines, next, {}, startOf) -
                                                   slice.lines.begin())};
        if (part.from < slice.lines.size() && slice.lines[part.from].data() == next) {
            const auto nextBreak = std::ranges::upper_bound(slice.breaks, part.from);
            part.count = (nextBreak == slice.breaks.end() ? slice.lines.size() : *nextBreak) - part.from;
            next = std::to_address(slice.lines[part.from + part.count - 1].end());
            parts.push_back(part);
        }
        if (next != std::to_address(slice.bytes.end()))
            break;
    }
    return parts;
}

/// Trims `parts` to the lines that obey the route's rules. The route describes the first line.
void BulkRowParser::keepThoseThatFollow(std::vector<Part>& parts, const RowRoute& route)
{
    // The step goes first: it ends the stretch at the next resume, so that no other column is read beyond that.
    const auto stepSlot = static_cast<std::size_t>(std::ranges::find(route.slots, Rule::Step, &RowRoute::Slot::rule) -
                                                   route.slots.begin());
    for (std::size_t turn = 0; turn < route.slots.size(); ++turn) {
        const std::size_t slot = (stepSlot + turn) % route.slots.size();
        const Rule rule = route.slots[slot].rule;
        double before = parts.front().column(slot).front();
        for (std::size_t i = 0; rule != Rule::Any && rule != Rule::Seconds && i < parts.size(); ++i) {
            const std::span<const double> numbers = parts[i].column(slot);
            std::size_t count = i == 0 ? 1 : 0;
            while (count < numbers.size() && obeys(rule, numbers[count], before, route.longestPause))
                before = numbers[count++];
            parts[i].count = count;
            if (count < numbers.size())
                parts.resize(i + 1);
        }
    }
}

BulkRowParser::Taken BulkRowParser::store(std::vector<Part> parts, const RowRoute& route) const
{
    const auto slotOf = [&](Rule rule) {
        return static_cast<std::size_t>(std::ranges::find(route.slots, rule, &RowRoute::Slot::rule) -
                                        route.slots.begin());
    };
    const std::size_t stepSlot = slotOf(Rule::Step);
    const std::size_t timeSlot = std::min({slotOf(Rule::Clock), slotOf(Rule::Seconds), slotOf(Rule::SampleTime)});
    const bool countsLines = stepSlot == m_slots;
    const Step offset = route.placedAt - (countsLines ? 0 : static_cast<Step>(parts.front().column(stepSlot).front()));
    ++parts.front().from;
    --parts.front().count;
    // Leave the last lines to the parser: two show the counter's stride, and a thinned metric needs three gaps.
    for (std::size_t left = m_wantsWhole != nullptr ? 4 : 2; left > 0 && !parts.empty();) {
        const std::size_t cut = std::min(left, parts.back().count);
        left -= cut;
        if ((parts.back().count -= cut) == 0)
            parts.pop_back();
    }
    Taken taken;
    for (Part& part : parts) {
        if (countsLines) {
            part.steps.resize(part.count);
            std::iota(part.steps.begin(), part.steps.end(), offset + 1 + static_cast<Step>(taken.lines));
        } else {
            for (const double count : part.column(stepSlot))
                part.steps.push_back(static_cast<Step>(count) + offset);
        }
        for (const double time : timeSlot < m_slots ? part.column(timeSlot) : std::span<const double>())
            part.times.push_back(route.slots[timeSlot].rule == Rule::Clock ? asUnixSeconds(time).value_or(time) : time);
        for (const std::string_view line : std::span(part.slice->lines).subspan(part.from, part.count))
            taken.bytes += line.size();
        taken.lines += part.count;
    }
    const std::size_t teams = std::clamp<std::size_t>(taken.lines * m_slots / 16'384, 1, m_slots);
    forEachOnIdleCores(taken.lines == 0 ? 0 : teams, [&](std::size_t team) {
        for (std::size_t slot = team * m_slots / teams; slot < (team + 1) * m_slots / teams; ++slot) {
            const MetricTable::Id metric = route.slots[slot].metric;
            if (metric == MetricTable::refused)
                continue;
            if (m_wantsWhole != nullptr && !(*m_wantsWhole)(route.metrics->name(metric))) {
                route.metrics->leaveOut(metric, taken.lines);
                continue;
            }
            for (const Part& part : parts)
                route.metrics->add(metric, part.steps, part.column(slot), part.times);
        }
    });
    return taken;
}

BulkRowParser::Taken BulkRowParser::attempt(std::string_view line)
{
    std::vector<Part> parts = stretchFrom(line);
    std::size_t lines = 0;
    for (const Part& part : parts)
        lines += part.count;
    const bool mayParse = parts.empty() && m_parses < mostParses && (m_parses == 0 || m_misses >= 6) &&
                          std::cmp_greater(std::to_address(m_bytes.end()) - line.data(), shortestStretch * line.size());
    std::optional<RowRoute> route =
        mayParse || lines >= shortestStretch ? m_routeOf(withoutLineEnd(line)) : std::nullopt;
    if (route && !isUsable(*route))
        route.reset();
    if (route && mayParse) {
        parseFrom(line, *route);
        parts = stretchFrom(line);
    }
    Taken taken;
    if (route && !parts.empty() && route->slots.size() == m_slots) {
        keepThoseThatFollow(parts, *route);
        taken = store(std::move(parts), *route);
    }
    m_misses = taken.lines > 0 ? 0 : m_misses + 1;
    // A few other lines between two stretches are usual. Back off in a file with no stretches, so that trying costs
    // little.
    m_linesToWait = m_misses < 8 ? 0 : std::size_t{1} << std::min<std::size_t>(m_misses - 8, 7);
    return taken;
}

} // namespace stepwatch
