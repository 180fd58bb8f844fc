#include "stepwatch/formats/tables/row_collector.h"

#include "stepwatch/base/limits.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::string_view notPlainNumbers = "they are not written as plain numbers";

std::string strayTextRemark(std::string_view name, std::string_view text)
{
    return fmt::format("'{}' under '{}' is not a plain number; such values are left out", excerpt(text), excerpt(name));
}

} // namespace

RowCollector::RowCollector(Contents& contents, Options options) : m_contents(contents), m_options(std::move(options))
{
    if (m_options.choice)
        m_contents.alternatives.steps = {std::string(ReadingChoice::byPosition)};
    for (const std::string& name : m_options.shape.tooVaried)
        m_contents.complain(fmt::format("'{}' tells rows at one step apart, but has more than {} values, which is the "
                                        "limit for a key; use --split-by to make a run of each",
                                        excerpt(name), groupedNumber(TablePlan::mostKeyValues)));
}

RowCollector::Column RowCollector::addColumn(std::string_view header)
{
    using enum ColumnMeaning::Role;
    // A little past the limit on metrics, so that MetricTable is the one to report that limit.
    if (m_headers.size() > limits::metricsPerRun + 64)
        return NameIndex::none;
    const Column column = m_meanings.size();
    ColumnMeaning& meaning = m_meanings.emplace_back(meaningOfColumn(header));
    if (m_options.adjust)
        m_options.adjust(header, meaning);
    const auto isNamed = [&](const std::string& name) { return !name.empty() && name == meaning.name; };
    const ReadingChoice choice = m_options.choice.value_or(ReadingChoice());
    const bool isAxis = meaning.role == Step || meaning.role == Epoch;
    if (meaning.role == Step)
        offer(m_contents.alternatives.steps, column);
    if (isNamed(choice.splitBy) || m_options.shape.keys.contains(meaning.name) || meaning.role == Run) {
        meaning.role = Run;
        offer(m_contents.alternatives.splits, column);
    } else if (choice.stepFrom == ReadingChoice::byPosition) {
        meaning.role = isAxis ? Metric : meaning.role;
    } else if (isNamed(choice.stepFrom) || isNamed(m_options.shape.stepFrom)) {
        meaning.role = Step;
        meaning.preference = -1;
        m_chosenStep = column;
    } else if (isNamed(m_options.shape.epochFrom)) {
        meaning.role = Epoch;
    }
    m_hasValueColumn =
        m_columns.emplace_back(ColumnState{ColumnTraits::of(meaning.name, column < 256)}).traits.isValue ||
        m_hasValueColumn;
    m_names.add(meaning.name);
    return m_headers.add(header);
}

/// Lists a column as one that the user may choose. The list is bounded, but always has the present choice.
void RowCollector::offer(std::vector<std::string>& alternatives, Column column) const
{
    constexpr std::size_t mostAlternatives = 64;
    const std::string& name = m_meanings[column].name;
    if (m_options.choice && std::ranges::count(alternatives, name) == 0 &&
        (alternatives.size() < mostAlternatives || name == m_options.choice->stepFrom ||
         name == m_options.choice->splitBy))
        alternatives.push_back(name);
}

void RowCollector::setStep(Column column, double value, std::string_view written)
{
    std::optional<Counter>& counter = m_numbers.counter;
    const bool isOutranked = counter && m_meanings[counter->name].preference < m_meanings[column].preference;
    if (isOutranked || m_meanings[column].isToolsOwn)
        m_numbers.values.emplace_back(column, value);
    if (isOutranked)
        return;
    if (counter && counter->name != column && !m_meanings[counter->name].isToolsOwn)
        m_numbers.values.emplace_back(counter->name, static_cast<double>(counter->count));
    const auto exact = parseInteger(trimmed(written));
    const auto step = exact ? exact : wholeStep(value);
    counter = step ? std::optional(Counter{*step, {}, column}) : std::nullopt;
    if (!step)
        setText(column, written);
    else if (column == m_chosenStep && !m_columns[column].hasNumbers)
        offer(m_contents.alternatives.steps, column);
}

void RowCollector::setSpecial(Column column, double value, std::string_view written)
{
    using enum ColumnMeaning::Role;
    switch (m_meanings[column].role) {
    case Step:
        setStep(column, value, written);
        break;
    case Epoch:
        m_numbers.epoch = value;
        m_numbers.epochName = column;
        break;
    case Time:
    case MaybeTime:
        setClock(column, value);
        if (!std::isnan(m_numbers.time))
            m_row.clock = {column, KeyKind::Unknown, value};
        break;
    case Run:
        setKey(column, value, lowerCase(m_meanings[column].name) == "run" ? trimmed(written) : "");
        break;
    case TotalSteps:
        m_row.totalSteps = wholeStep(value);
        break;
    default:
        break;
    }
}

void RowCollector::setText(Column column, std::string_view text)
{
    using enum ColumnMeaning::Role;
    text = trimmed(text);
    if (column == NameIndex::none || text.empty())
        return;
    const ColumnMeaning::Role role = m_meanings[column].role;
    const ColumnState& state = m_columns[column];
    if (role != Metric && role != Run && labelsSummaryRow(text))
        m_row.isSummary = true;
    else if (role == Run)
        setKey(column, 0, text);
    else if (role == Time || role == MaybeTime)
        setTime(column, text);
    else if (role == Step || role == Epoch)
        setAxisText(column, text);
    else if (marksAbandonedRows(column))
        m_row.isAbandoned = lowerCase(text) == "true";
    else if (role == Metric)
        m_row.texts.push_back({column, state.traits.ofText, 0,
                               std::string(text.substr(0, state.traits.namesMetric ? limits::nameBytes + 1 : 256))});
}

/// Stepwatch's export puts that column after the step and the time. Elsewhere the word may mean anything.
bool RowCollector::marksAbandonedRows(Column column) const
{
    return m_meanings[column].name == "abandoned" && column > 0 &&
           std::ranges::all_of(std::span(m_meanings).first(column), [](const ColumnMeaning& before) {
               return isOneOf(before.name, {"run", "step", "timestamp"}) || before.name.starts_with("config.");
           });
}

/// Reads a step or an epoch that is written with its total, as `10/438` is.
void RowCollector::setAxisText(Column column, std::string_view text)
{
    const std::size_t slash = text.find('/');
    const auto count = parseInteger(trimmed(text.substr(0, slash)));
    const auto total = slash == std::string_view::npos ? std::nullopt : parseInteger(trimmed(text.substr(slash + 1)));
    if (count && total)
        setSpecial(column, static_cast<double>(*count), text.substr(0, slash));
    else
        m_row.fault = fmt::format("the {} '{}' is not a whole number, so the row is left out", m_meanings[column].name,
                                  excerpt(text));
    // Under other names, the total may be that of one epoch.
    if (count && total && containsAny(m_meanings[column].name, {"global", "max_steps"}))
        m_row.totalSteps = total;
}

/// Settles the row's counter once all its cells are set. A table with no step or epoch may have a column such as
/// `episode`. In a row that `mayBeSettings`, `episodes` is more likely a total.
void RowCollector::chooseCounter(bool mayBeSettings)
{
    std::optional<Counter>& counter = m_numbers.counter;
    if (counter && m_chosenStep && counter->name != *m_chosenStep) {
        if (!m_meanings[counter->name].isToolsOwn)
            m_numbers.values.emplace_back(counter->name, static_cast<double>(counter->count));
        counter.reset();
    }
    const bool hasAxis = counter || m_numbers.epoch;
    if (TablePlan* const next = hasAxis && m_guessedStep ? reviseShape() : nullptr)
        next->guessesCounter = false;
    if (hasAxis || (m_sawAxis && !m_guessedStep) || m_options.adjust || !m_options.shape.guessesCounter ||
        (m_options.choice && m_options.choice->stepFrom == ReadingChoice::byPosition))
        return;
    int best = ColumnTraits::noCounter;
    for (const auto& [column, value] : m_numbers.values) {
        const ColumnTraits& traits = m_columns[column].traits;
        const bool fits = m_guessedStep ? column == *m_guessedStep
                                        : traits.counterRank < best && !(mayBeSettings && traits.mayBeTotal);
        if (const auto step = fits ? wholeStep(value) : std::nullopt) {
            counter = Counter{.count = *step, .name = column};
            best = traits.counterRank;
        }
    }
    if (counter)
        m_guessedStep = counter->name;
}

void RowCollector::noteNumericColumns()
{
    const auto note = [&](Column column, double value) {
        ColumnState& state = m_columns[column];
        state.hasNumbers = true;
        const KeyKind kind = state.traits.ofNumber;
        if (kind >= KeyKind::Unknown && !m_names[column].measured && wholeStep(value))
            offer(m_contents.alternatives.steps, column);
        if (kind < KeyKind::Unknown || (kind == KeyKind::Unknown && wholeStep(value)))
            offer(m_contents.alternatives.splits, column);
        if (state.strayTexts == 0)
            return;
        m_contents.tally.leaveOut(notPlainNumbers, state.firstStrayText, state.strayTexts);
        remarkOnce(column, "further up, " + strayTextRemark(m_meanings[column].name, state.firstStrayText));
    };
    const Column rank = m_names.rankName().value_or(NameIndex::none);
    for (const auto& [column, value] : m_numbers.values) {
        if (!m_columns[column].hasNumbers) [[unlikely]]
            note(column, value);
        m_hasRanks = m_hasRanks || (column == rank && value == 0);
    }
    if (m_numbers.epochName && !m_columns[*m_numbers.epochName].hasNumbers)
        note(*m_numbers.epochName, m_numbers.epoch.value_or(0));
}

/// Finds the row's split, and the cells that were meant as numbers.
void RowCollector::noteTexts()
{
    for (const KeyCell& cell : m_row.texts) {
        ColumnState& state = m_columns[cell.column];
        if (cell.kind == KeyKind::Split)
            m_numbers.label = splitNamedIn(cell.text);
        if (!state.hasText && !state.hasNumbers && !m_names[cell.column].measured && !state.traits.isValue)
            offer(m_contents.alternatives.splits, cell.column);
        state.hasText = true;
        if (cell.kind <= KeyKind::Split || state.traits.namesMetric || meansNoValue(cell.text))
            continue;
        // A cell with digits (also full-width ones) or `#DIV/0!` was meant as a number, and so was any in a result's
        // column.
        if (!m_names[cell.column].measured && !state.traits.isValue && std::ranges::none_of(cell.text, isDigit) &&
            !cell.text.starts_with('#') && !contains(cell.text, "\xEF\xBC"))
            continue;
        if (state.hasNumbers)
            leaveOutText(cell.column, cell.text);
        else if (++state.strayTexts == 1)
            state.firstStrayText = excerpt(cell.text);
    }
}

void RowCollector::leaveOutText(Column column, std::string_view text)
{
    m_contents.tally.leaveOut(notPlainNumbers, text);
    m_row.hasStrayText = true;
    if (column != NameIndex::none && !m_remarkedOn.contains(column))
        remarkOnce(column, strayTextRemark(m_meanings[column].name, text));
}

void RowCollector::remarkOnce(Column column, std::string remark)
{
    if (m_row.remark.empty() && m_remarkedOn.insert(column).second) {
        m_row.remark = std::move(remark);
        m_row.remarkedOn = column;
    }
}

void RowCollector::leaveOutRow(std::string_view reason)
{
    for (const auto& [column, value] : m_numbers.values)
        m_contents.tally.leaveOutValue(reason, m_meanings[column].name, value);
}

/// Whether the row is a footer such as `Total`. In a column of text the word may be an ordinary value, so it counts
/// only if the row lacks the step that others have, or the column is otherwise numeric.
bool RowCollector::isSummaryRow() const
{
    if (m_row.isSummary || m_numbers.counter || m_numbers.epoch)
        return m_row.isSummary;
    const auto labelsIt = [&](const KeyCell& cell) {
        return labelsSummaryRow(cell.text) && (m_columns[cell.column].hasNumbers ||
                                               (m_sawAxis && containsAny(lowerCase(cell.text), {"total", "sum"})));
    };
    return std::ranges::any_of(m_row.texts, labelsIt) || std::ranges::any_of(m_row.keys, labelsIt);
}

std::string RowCollector::storeRow()
{
    m_plain = {};
    if (m_row.numbersWithoutColumn > 0)
        m_contents.tally.leaveOut("their columns are past the limit on metrics", "", m_row.numbersWithoutColumn);
    if (isSummaryRow()) {
        leaveOutRow("their row sums up the others");
        return {};
    }
    if (!m_row.fault.empty() && !m_numbers.counter) {
        leaveOutRow("the step of their row is not a whole number");
        return m_row.fault;
    }
    m_sawAxis = m_sawAxis || m_numbers.counter || m_numbers.epoch;
    noteNumericColumns();
    noteTexts();
    if (m_numbers.values.empty() && !m_numbers.epoch)
        return std::move(m_row.remark);
    Group* const group = groupOfRow();
    if (group == nullptr) {
        leaveOutRow("their rows are past the limit on runs or on metrics");
        return m_row.fault;
    }
    if (m_row.totalSteps && m_row.totalSteps != group->parsedRun.details().totalSteps)
        group->parsedRun.editDetails().totalSteps = m_row.totalSteps;
    storeIn(*group);
    return std::move(m_row.remark);
}

std::string RowCollector::endRow()
{
    // Beside a model's name, `epochs` says how long it was trained.
    chooseCounter(std::ranges::any_of(m_row.texts, [](const KeyCell& cell) { return cell.kind <= KeyKind::Training; }));
    std::string remark = storeRow();
    clearRow();
    return remark;
}

void RowCollector::dropRow()
{
    if (m_row.remarkedOn)
        m_remarkedOn.erase(*m_row.remarkedOn);
    m_plain = {};
    clearRow();
}

void RowCollector::clearRow()
{
    m_row.keys.clear();
    m_row.texts.clear();
    m_row.fault.clear();
    m_row.remark.clear();
    m_row.totalSteps.reset();
    m_row.clock.reset();
    m_row.remarkedOn.reset();
    m_row.numbersWithoutColumn = 0;
    m_row.isAbandoned = m_row.isSummary = m_row.hasStrayText = false;
    m_numbers.clear();
}

} // namespace stepwatch
