#include "stepwatch/formats/console/shape_history.h"

#include "stepwatch/formats/console/printed_words.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::size_t mostShapes = 20'000;

std::string familyOf(Split label, std::string_view name)
{
    return std::to_string(static_cast<int>(isHeldOut(label) ? label : Split::Unknown)).append(name);
}

} // namespace

void findTags(const ConsoleLine& line, std::string_view splitBy, bool withFirstName, LineTags& tags)
{
    tags.clear();
    const auto addWords = [&](std::string_view words) {
        if (words.empty())
            return;
        for (const std::string_view word : split(words, ' '))
            tags.emplace_back(word, word);
    };
    addWords(line.words);
    // A bar's text changes while its count stands still.
    if (line.style >= LineStyle::Redraw || (line.counter && line.counter->form == PrintedCounter::Form::Bar))
        return;
    for (const auto& [key, value] : line.labels) {
        const bool namesSample =
            contains(value, ".") || hasWord(key, {"file", "filename", "path", "id", "image", "img", "sample"});
        if (key != splitBy && (mayNameSubject(key) || !(namesTraining(key) || namesSample)))
            tags.emplace_back(std::string(key) + "=", !value.empty() && isDigit(value[0])
                                                          ? fmt::format("{}-{}", key, value)
                                                          : std::string(value));
    }
    const std::string_view first = withFirstName && line.values.size() > 1 ? line.values.front().name : "";
    if (const std::size_t gap = first.find_last_of(" _/"); gap != std::string_view::npos)
        addWords(first.substr(0, gap));
    addWords(line.laterWords);
}

std::string_view ShapeHistory::keyOf(const ConsoleLine& line, std::string_view first)
{
    m_key.assign(first).push_back('\n');
    m_key.append(line.words).push_back('\n');
    m_key.append(line.counter ? line.counter->name : "-").push_back(line.epoch ? 'e' : '-');
    m_key.push_back(static_cast<char>('0' + static_cast<int>(line.label)));
    return m_key;
}

const ShapeState* ShapeHistory::find(const ConsoleLine& line, std::string_view first)
{
    const Id id = m_keys.find(keyOf(line, first));
    return id == NameIndex::none ? nullptr : &m_shapes[id];
}

ShapeHistory::Id ShapeHistory::idOf(const ConsoleLine& line, std::string_view first)
{
    if (const Id known = m_keys.find(keyOf(line, first)); known != NameIndex::none)
        return known;
    if (m_shapes.size() > mostShapes)
        return mostShapes;
    const auto planned = m_plan.shapes.find(m_key);
    ShapeState& shape = m_shapes.emplace_back(
        ShapeState{m_key, {}, planned == m_plan.shapes.end() ? ShapeUse::Unsettled : planned->second});
    if (m_shapes.size() > mostShapes) {
        shape.use = ShapeUse::Data;
        m_contents.complain(fmt::format("more than {} kinds of line, which is the limit; the others are not told apart",
                                        groupedNumber(mostShapes)));
    } else if (shape.use == ShapeUse::InnerLoop || shape.use == ShapeUse::Crowded) {
        m_contents.complain(fmt::format("the lines with '{}' are drawn by position, since {}", excerpt(first),
                                        shape.use == ShapeUse::Crowded
                                            ? "most of them would share a step with another"
                                            : "their counter starts again while the training goes on"));
    }
    return m_keys.add(m_key);
}

bool ShapeHistory::isSettled(Id id) const
{
    const ShapeState& shape = m_shapes[id];
    return shape.lines > 20 && shape.motion == ShapeState::Motion::Forward && shape.rowBefore + 1 == m_rows;
}

void ShapeHistory::noteUnseenLines(Id id, std::size_t lines)
{
    m_shapes[id].lines += lines;
    m_shapes[id].steps += lines;
    m_shapes[id].lastRow = m_rows += lines;
}

void ShapeHistory::settle(ShapeState& shape, ShapeUse use)
{
    // Without another reading, the shape's earlier and later lines would be on different axes.
    m_plan.revise(m_plan.shapes[shape.key], use);
    if (m_plan.revised || use == ShapeUse::Data)
        shape.use = use;
}

std::string ShapeHistory::subjectOf(Split label, std::string_view name, const LineTags& tags) const
{
    const auto shared = m_plan.sharedTags.find(familyOf(label, name));
    std::string subject;
    for (const auto& [key, text] : tags) {
        if (shared != m_plan.sharedTags.end() && !shared->second.contains(key))
            subject.append(subject.empty() ? "" : " ").append(text);
    }
    return subject;
}

void ShapeHistory::move(ShapeState& shape, const Row& row) const
{
    using enum ShapeState::Motion;
    const PrintedPlace place{row.epoch.value_or(-1), row.counter ? row.counter->count : 0};
    const auto& [firstEpoch, firstCount] = shape.first;
    // An attempt may log at other counts than the one before it did.
    const bool isAtStart = place.first <= (wholeStep(firstEpoch) ? firstEpoch : 2 * firstEpoch) &&
                           (place.second <= 1 || place.second / 2 < firstCount);
    const bool isNew = shape.lines == 1 || (!shape.counter && shape.last.first < 0);
    shape.motion = !row.epoch && !row.counter ? None
                   : isNew                    ? New
                   : place > shape.last       ? Forward
                   : place == shape.last      ? Same
                   : isAtStart                ? ToStart
                                              : Back;
    if (shape.motion == Forward && place.first == shape.last.first && shape.last.second >= 0)
        shape.stride = place.second - shape.last.second;
    shape.first = isNew ? place : shape.first;
    shape.last = place;
    shape.counter = row.counter;
    shape.fellAt = shape.motion == Back || shape.motion == ToStart ? m_rows : shape.fellAt;
}

void ShapeHistory::noteRow(Id id, const Row& row, bool mayBeSetting)
{
    ShapeState& shape = m_shapes[id];
    shape.rowBefore = std::exchange(shape.lastRow, ++m_rows);
    if (shape.lines++ == 0)
        shape.firstRow = m_rows;
    else if (shape.use == ShapeUse::Setting)
        settle(shape, ShapeUse::Data);
    if (m_preamble)
        findPreamble(id, row, mayBeSetting);
    const std::optional<Step> totalBefore = shape.counter ? shape.counter->total : std::nullopt;
    const double epochBefore = shape.last.first;
    move(shape, row);
    if (!isHeldOut(row.label) && shape.use != ShapeUse::InnerLoop)
        findInnerLoops(id, row, totalBefore, epochBefore);
}

/// A shape that is printed once, before the first shape that counts or recurs, is a setting that names a result.
void ShapeHistory::findPreamble(Id id, const Row& row, bool mayBeSetting)
{
    const ShapeState& shape = m_shapes[id];
    if (mayBeSetting && shape.lines == 1 && shape.use == ShapeUse::Unsettled)
        m_preamble->push_back(id);
    if (shape.lines < (row.counter || row.epoch ? 2 : 3))
        return;
    const std::vector<Id> preamble = std::exchange(m_preamble, std::nullopt).value();
    for (const Id early : preamble) {
        if (m_shapes[early].lines == 1 && m_shapes[early].firstRow < shape.firstRow)
            settle(m_shapes[early], ShapeUse::Setting);
    }
}

/// A counter that starts again belongs to an inner loop, and shows no resume, if another shape's count goes on.
void ShapeHistory::findInnerLoops(Id id, const Row& row, std::optional<Step> totalBefore, double epochBefore)
{
    ShapeState& shape = m_shapes[id];
    const bool counts = row.counter && !row.counter->isBar;
    shape.laps = shape.last.first == epochBefore ? shape.laps : 0;
    if (counts && shape.fellAt == m_rows && shape.last.first == epochBefore && row.counter->total == totalBefore &&
        (shape.last.second <= 1 || shape.last.second <= shape.first.second)) {
        m_fallen[id] = shape.rowBefore;
        if (row.epochIsFromHeading && row.epoch && ++shape.laps == 3)
            settle(shape, ShapeUse::InnerLoop);
        return;
    }
    const bool isWitness = shape.motion == ShapeState::Motion::Forward && (row.counter || !wholeStep(shape.last.first));
    if (m_fallen.empty() || !isWitness)
        return;
    std::erase_if(m_fallen, [&](const auto& item) {
        ShapeState& fallen = m_shapes[item.first];
        if (item.first == id || shape.rowBefore > fallen.fellAt)
            return false;
        const auto lead = static_cast<double>(shape.last.second) - static_cast<double>(fallen.last.second);
        const bool keepsPace = counts && fallen.counter && row.counter->name == fallen.counter->name &&
                               std::abs(lead) <= static_cast<double>(std::max<Step>(fallen.stride, 1));
        if (!keepsPace && shape.fellAt < item.second && shape.rowBefore > fallen.firstRow)
            settle(fallen, ShapeUse::InnerLoop);
        return true;
    });
}

/// Two lines that give one result at one step are told apart by the tags in which they differ.
void ShapeHistory::findSubjects(Id id, const Row& row, const LineTags& tags, Step step)
{
    const ShapeState& shape = m_shapes[id];
    const NameId first = row.values.front().first;
    // RowPlacer tells a line that opens with `val_loss` from the training's.
    const Split split = isHeldOut(row.label) ? row.label : m_names[first].heldOut ? Split::Training : Split::Unknown;
    if (m_lastWriters.size() < m_names.size())
        m_lastWriters.resize(m_names.size());
    for (const auto& [name, number] : row.values) {
        if (name != first && !m_names[name].measured)
            continue;
        const Id writer = std::exchange(m_lastWriters[name].at(static_cast<std::size_t>(split)), id).value_or(id);
        const ShapeState& other = m_shapes[writer];
        const bool countsBatches = writer == id && row.counter && shape.motion != ShapeState::Motion::Same;
        if (other.step == step && other.run == shape.run && other.attempt == shape.attempt && other.tags != tags &&
            !countsBatches && other.counter.has_value() == row.counter.has_value())
            return tellApart(other, row, tags);
    }
}

void ShapeHistory::tellApart(const ShapeState& other, const Row& row, const LineTags& tags)
{
    std::set<std::string> shared;
    for (const auto& tag : tags) {
        if (std::ranges::count(other.tags, tag) > 0)
            shared.insert(tag.first);
    }
    const std::map<NameId, double> earlier(other.values.begin(), other.values.end());
    auto common = row.values;
    std::erase_if(common, [&](const auto& value) { return !earlier.contains(value.first); });
    // Two log handlers may print one record with different words.
    if (isSameRecord(common, other.values))
        return;
    auto families = m_plan.sharedTags;
    for (const auto& [name, number] : common)
        families.emplace(familyOf(row.label, m_names[name].text), shared);
    m_plan.revise(m_plan.sharedTags, std::move(families));
}

void ShapeHistory::noteStep(Id id, const Row& row, const LineTags& tags, Step step)
{
    ShapeState& shape = m_shapes[id];
    findSubjects(id, row, tags, step);
    shape.tags = tags;
    if (std::exchange(shape.step, step) != step) {
        ++shape.steps;
        return;
    }
    // A redraw is meant to replace the line before, and so is each batch of an evaluation.
    const bool isBatch = isHeldOut(row.label) || shape.motion == ShapeState::Motion::Forward || shape.fellAt == m_rows;
    if (row.isRedraw || (row.counter && (row.counter->isBar || isBatch)) || isSameRecord(shape.values, row.values))
        return;
    ++shape.repeats;
    // A counter is given up only if it fails most of its lines, which it does not if each of two ranks prints one.
    const bool isCrowded =
        shape.repeats >= shape.steps + (row.counter ? 1 : 0) && shape.repeats >= (shape.steps > 1 ? 3 : 8);
    if (isCrowded && id != mostShapes)
        settle(shape, ShapeUse::Crowded);
}

} // namespace stepwatch
