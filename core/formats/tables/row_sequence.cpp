#include "stepwatch/formats/tables/row_sequence.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace stepwatch {
namespace {

using FindingKind = RowSequence::Finding::Kind;

/// Of the cells of `row` that differ from those of `other` and pass `test`, returns the one of the likeliest kind.
template <typename Test>
const KeyCell* likeliestDifference(const RowOutline& row, const RowOutline& other, const Test& test)
{
    const KeyCell* best = nullptr;
    for (const KeyCell& cell : row.cells) {
        const KeyCell* const counterpart = other.cellOf(cell.column);
        if (counterpart != nullptr && *counterpart != cell && (best == nullptr || cell.kind < best->kind) && test(cell))
            best = &cell;
    }
    return best;
}

bool isNamedLikeKey(const KeyCell& cell)
{
    return cell.kind <= KeyKind::Subject;
}

/// A column of text or a setting is a key only if its values come back.
bool mayBeKeyIfItRecurs(const KeyCell& cell)
{
    return cell.kind == KeyKind::Setting || (cell.kind == KeyKind::Unknown && !cell.text.empty());
}

} // namespace

const KeyCell* RowOutline::cellOf(NameId column) const
{
    const auto found = std::ranges::find(cells, column, &KeyCell::column);
    return found == cells.end() ? nullptr : &*found;
}

RowSequence::Finding RowSequence::add(RowOutline& outline, const Row& row, const NameBook& names, bool isSorted)
{
    const bool isCopy = m_rows > 0 && outline.place == m_last.place && sameValue(outline.value, m_last.value) &&
                        outline.cells == m_last.cells;
    if (isCopy)
        return {};
    if (!m_isMostlyDistinct)
        noteTrends(row, names);
    if (m_rows == 0)
        m_first = outline;
    Finding finding = m_rows == 0 ? Finding() : judge(outline, row, isSorted);
    if (isSorted && finding.kind != FindingKind::Key) {
        if (const Finding sorted = judgeSorted(outline); sorted.kind != FindingKind::Nothing)
            finding = sorted;
    }
    ++m_rows;
    std::swap(m_last, outline);
    return finding;
}

RowSequence::Finding RowSequence::addUncounted(RowOutline& outline)
{
    if (m_rows == 0)
        m_first = outline;
    // A block of several rows has ended, or the first row's training has its next turn. If the rows differ in another
    // word or setting too, each is the summary of an experiment.
    const KeyCell* const key = m_rows < 2 ? nullptr : likeliestDifference(outline, m_last, [&](const KeyCell& cell) {
        const KeyCell* const first = m_first.cellOf(cell.column);
        return cell.kind <= KeyKind::Training && first != nullptr && (isSteady(cell) || *first == cell) &&
               m_varied.size() == m_varied.count(cell.column);
    });
    for (const KeyCell& cell : outline.cells) {
        const bool isLabel = cell.kind <= KeyKind::Setting || !cell.text.empty();
        if (const KeyCell* const before = isLabel ? m_last.cellOf(cell.column) : nullptr;
            before != nullptr && *before != cell)
            m_varied.insert(cell.column);
    }
    const Finding finding = key != nullptr ? Finding{FindingKind::Key, key->column} : Finding();
    ++m_rows;
    std::swap(m_last, outline);
    return finding;
}

void RowSequence::noteTrends(const Row& row, const NameBook& names)
{
    constexpr std::size_t mostTrends = 64;
    for (const auto& [name, value] : row.values) {
        if (!names[name].measured || (m_trends.size() == mostTrends && !m_trends.contains(name)))
            continue;
        Trend& trend = m_trends.try_emplace(name, Trend{value}).first->second;
        trend = {value, trend.rose || value > trend.last, trend.fell || value < trend.last};
    }
}

bool RowSequence::hasMonotonicResult() const
{
    return std::ranges::any_of(m_trends, [](const auto& item) { return item.second.rose != item.second.fell; });
}

/// Whether the cell's column was the same in the first row as in the last.
bool RowSequence::isSteady(const KeyCell& cell) const
{
    const KeyCell* const first = m_first.cellOf(cell.column);
    const KeyCell* const last = m_last.cellOf(cell.column);
    return first != nullptr && last != nullptr && *first == *last;
}

/// Whether the cell is a counter that rose from the first row to the last, and again to this one.
bool RowSequence::keptRising(const KeyCell& cell) const
{
    const KeyCell* const first = m_first.cellOf(cell.column);
    const KeyCell* const last = m_last.cellOf(cell.column);
    return cell.kind == KeyKind::Counter && first != nullptr && last != nullptr && first->number < last->number &&
           last->number < cell.number;
}

RowSequence::Finding RowSequence::judge(const RowOutline& outline, const Row& row, bool isSorted)
{
    if (outline.split != m_last.split && ++m_splitChanges == 1 && m_rises > 0 && !isHeldOut(m_last.split))
        m_trainedTo = m_last.place.second;
    if (outline.place == m_last.place)
        return judgeSharedStep(outline, row);
    if (const std::optional<RowOutline> opening = std::exchange(m_firstAtStep, std::nullopt)) {
        for (const NameId column : m_suspects) {
            const KeyCell* const cell = outline.cellOf(column);
            const KeyCell* const before = opening->cellOf(column);
            if (cell != nullptr && before != nullptr && *cell == *before)
                return {FindingKind::Key, column};
        }
    }
    // While the counter rises the rows are in order, whatever stands under `epoch`.
    const bool rises = outline.place > m_last.place || outline.place.second > m_last.place.second;
    return rises ? judgeRise(outline, row) : judgeFall(outline, row, isSorted);
}

RowSequence::Finding RowSequence::judgeSharedStep(const RowOutline& outline, const Row& row)
{
    const bool isEvaluation = isHeldOut(outline.split) || isHeldOut(m_last.split);
    // An evaluation's first batch and training's first step are both 0 by chance.
    const bool mayBeChance = isEvaluation && row.counter && row.counter->count == 0;
    if (const KeyCell* const key = likeliestDifference(outline, m_last, [&](const KeyCell& cell) {
            return isNamedLikeKey(cell) || (cell.kind == KeyKind::Split && !mayBeChance);
        }))
        return {FindingKind::Key, key->column};

    if (!m_firstAtStep) {
        m_firstAtStep = m_last;
        m_suspects.clear();
        for (const KeyCell& cell : outline.cells) {
            if (mayBeKeyIfItRecurs(cell))
                m_suspects.push_back(cell.column);
        }
    }
    std::erase_if(m_suspects, [&](NameId column) {
        const KeyCell* const cell = outline.cellOf(column);
        const KeyCell* const before = m_last.cellOf(column);
        return cell == nullptr || before == nullptr || *cell == *before;
    });
    if (isEvaluation)
        return {};
    ++m_shared;
    if (m_isMostlyDistinct || !row.counter || m_shared < 3 || m_shared <= m_rises + m_falls + 1)
        return {m_suspects.empty() ? FindingKind::Clash : FindingKind::Nothing};
    const KeyCell* const finer =
        likeliestDifference(outline, m_last, [&](const KeyCell& cell) { return keptRising(cell); });
    return finer != nullptr ? Finding{FindingKind::FinerCounter, finer->column} : Finding{FindingKind::MostlyShared};
}

RowSequence::Finding RowSequence::judgeRise(const RowOutline& outline, const Row& row)
{
    constexpr std::size_t convincingRises = 12;
    ++m_rises;
    ++m_risesSinceFall;
    // An evaluation that counts its own batches ends far short of training's steps. A block of results does not.
    const Step step = outline.place.second;
    if (m_splitChanges == 1 && isHeldOut(m_last.split) && !row.epoch && step <= m_trainedTo &&
        static_cast<double>(step) >= 0.75 * static_cast<double>(m_trainedTo)) {
        if (const auto split = std::ranges::find(outline.cells, KeyKind::Split, &KeyCell::kind);
            split != outline.cells.end())
            return {FindingKind::Key, split->column};
    }
    // Rows are parsed in bulk only from here on, so an ordinary table is let through early.
    if (m_isMostlyDistinct || m_rises < (m_shared == 0 && !hasMonotonicResult() ? 4 : m_shared + convincingRises))
        return {};
    m_isMostlyDistinct = true;
    m_trends.clear();
    return {FindingKind::MostlyDistinct};
}

RowSequence::Finding RowSequence::judgeFall(const RowOutline& outline, const Row& row, bool isSorted)
{
    const bool isEvaluation = isHeldOut(outline.split) || isHeldOut(m_last.split);
    const bool restarts = !isSorted && m_rises > 0 && m_falls == 0 && outline.place <= m_first.place;
    if (const KeyCell* const key = likeliestDifference(outline, m_last, [&](const KeyCell& cell) {
            const bool mayLabelBlock =
                cell.kind == KeyKind::Split ? !isEvaluation : cell.kind <= KeyKind::Unknown && !cell.text.empty();
            return isSteady(cell) && (isNamedLikeKey(cell) || (restarts && mayLabelBlock));
        }))
        return {FindingKind::Key, key->column};
    if (outline.split != m_last.split)
        return {};
    if (const KeyCell* const other = !restarts ? nullptr : likeliestDifference(outline, m_last, [&](const auto& cell) {
            const bool rose = cell.number > m_last.cellOf(cell.column)->number;
            return cell.kind == KeyKind::Counter ? !row.epoch && rose : cell.kind != KeyKind::Split && isSteady(cell);
        }))
        return {other->kind != KeyKind::Counter ? FindingKind::Key
                : keptRising(*other)            ? FindingKind::FinerCounter
                                                : FindingKind::OuterCounter,
                other->column};

    const bool followsFall = m_risesSinceFall <= closeFalls;
    ++m_falls;
    m_risesSinceFall = 0;
    // A counter that restarts with each epoch gives too little to go by.
    const bool isOrderedByResult = !(row.epoch && row.counter) && hasMonotonicResult();
    return {isSorted                           ? FindingKind::Nothing
            : followsFall || isOrderedByResult ? FindingKind::Sorted
                                               : FindingKind::Clash};
}

RowSequence::Finding RowSequence::judgeSorted(const RowOutline& outline)
{
    constexpr std::size_t mostUndecided = 8;
    const auto timesSeen = [&](const KeyCell& cell) -> std::size_t& {
        return m_cellCounts[{cell.column, std::bit_cast<std::uint64_t>(cell.number), cell.text}];
    };
    RowOutline kept{outline.place};
    for (const KeyCell& cell : outline.cells) {
        if (cell.kind <= KeyKind::Split || mayBeKeyIfItRecurs(cell))
            kept.cells.push_back(cell);
        if (mayBeKeyIfItRecurs(cell))
            ++timesSeen(cell);
    }
    // The counter alone is the step, so a counter that restarts with each epoch shows as a repeated step.
    const RowOutline::Place place{outline.place.second != 0 ? 0 : outline.place.first, outline.place.second};
    const auto [earlier, isNew] = m_rowsByPlace.try_emplace(place, kept);
    if (isNew)
        return {};
    const RowOutline& other = earlier->second;
    if (const KeyCell* const key = likeliestDifference(kept, other, [&](const KeyCell& cell) {
            return cell.kind <= KeyKind::Split || (timesSeen(cell) > 1 && timesSeen(*other.cellOf(cell.column)) > 1);
        }))
        return {FindingKind::Key, key->column};
    const bool mayBeExplained =
        likeliestDifference(kept, other, mayBeKeyIfItRecurs) != nullptr && ++m_undecided < mostUndecided;
    const bool isNewestFirst = m_falls > 2 * m_rises + 1;
    return {mayBeExplained || isNewestFirst ? FindingKind::Nothing : FindingKind::NotSorted};
}

} // namespace stepwatch
