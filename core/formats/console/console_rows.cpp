#include "stepwatch/formats/console/console_rows.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/steps/column_names.h"

namespace stepwatch {
namespace {

/// tqdm redraws ten times a second at most, so only a bar quicker than this can lag.
constexpr double quickBarRate = 5;

bool hasValueNamed(const ConsoleLine& line, std::string_view name)
{
    return std::ranges::find(line.values, name, &PrintedValue::name) != line.values.end();
}

/// Transformers sums up a training in one last dictionary, whose `train_loss` is a mean.
bool closesTraining(const ConsoleLine& line)
{
    return line.isDictionary && hasValueNamed(line, "train_runtime") && !hasValueNamed(line, "loss");
}

bool hasFirmCounter(const ConsoleLine& line)
{
    return line.counter && line.counter->form >= PrintedCounter::Form::Named && !line.countsLoosely;
}

} // namespace

NameId ConsoleRows::idOf(std::string_view name)
{
    const std::size_t known = m_index.find(name);
    // A little past the limit on metrics, so that MetricTable is the one to report that limit.
    if (known != NameIndex::none || m_index.size() > 2 * limits::metricsPerRun)
        return known;
    m_book.add(std::string(name));
    m_uses.emplace_back();
    return m_index.add(name);
}

NameId ConsoleRows::idOf(std::string_view subject, const PrintedValue& value)
{
    return subject.empty() && value.group.empty() ? idOf(value.name)
                                                  : idOf(joinPath(joinPath(subject, value.group), value.name));
}

bool ConsoleRows::isMetric(std::string_view name)
{
    const std::size_t known = m_index.find(name);
    return known != NameIndex::none && m_phases.hasStored(known);
}

void ConsoleRows::convertToFirstUnits()
{
    for (std::size_t i = 0; i < m_printed.size(); ++i) {
        auto& [name, number] = m_row.values[i];
        std::optional<PrintedUnit>& first = m_uses[name].firstUnit;
        if (!first)
            first = m_printed[i]->unit;
        else
            number = inFirstUnit(number, m_printed[i]->unit, *first);
    }
}

void ConsoleRows::addValues(const ConsoleLine& line)
{
    const std::string subject = m_subjects.of(line);
    bool repeatsName = false;
    ++m_rowsFilled;
    m_printed.clear();
    for (const PrintedValue& value : line.values) {
        const NameId name = idOf(subject, value);
        if (name == NameIndex::none || (line.isKerasBar && value.name == "ETA"))
            continue;
        repeatsName = m_uses[name].lastRow == m_rowsFilled || repeatsName;
        m_uses[name].lastRow = m_rowsFilled;
        m_row.values.emplace_back(name, value.number);
        m_printed.push_back(&value);
    }
    if (repeatsName)
        tellRepeatedNamesApart();
}

/// `G: loss 3 | D: loss 1` has `G/loss` and `D/loss`. Without such headings, the later ones are numbered.
void ConsoleRows::tellRepeatedNamesApart()
{
    std::unordered_map<NameId, std::vector<std::size_t>> places;
    for (std::size_t i = 0; i < m_printed.size(); ++i)
        places[m_row.values[i].first].push_back(i);
    for (const auto& [name, same] : places) {
        const bool hasHeadings = m_printed[same.front()]->heading != m_printed[same.back()]->heading;
        TextMap<int> copies;
        for (const std::size_t i : same) {
            std::string text = joinPath(hasHeadings ? m_printed[i]->heading : "", m_book[name].text);
            if (const int copy = ++copies[text]; copy > 1)
                text += " (" + std::to_string(copy) + ")";
            const NameId own = idOf(text);
            m_row.values[i].first = own == NameIndex::none ? name : own;
        }
    }
}

/// An evaluation's batches all sit at one step, where its result is the running mean and not the last batch.
void ConsoleRows::addMeans(const ConsoleLine& line)
{
    for (const PrintedValue& value : line.values) {
        if (!value.mean || !soundsMeasured(value.name))
            continue;
        if (const NameId name = idOf("val/" + std::string(value.name) + " (mean)"); name != NameIndex::none)
            m_row.values.emplace_back(name, *value.mean);
    }
}

void ConsoleRows::fillRow(const ConsoleLine& line)
{
    m_row.clear();
    const NameId counterName = line.counter ? idOf(line.counter->name) : NameIndex::none;
    if (counterName != NameIndex::none)
        m_row.counter = {line.counter->count, line.counter->total, counterName,
                         line.counter->form == PrintedCounter::Form::Bar, line.countsEpochsFromZero ? 0 : 1};
    addValues(line);
    if (isHeldOut(line.label))
        addMeans(line);
    if (const NameId name = line.epochName.empty() ? NameIndex::none : idOf(line.epochName); name != NameIndex::none)
        m_row.epochName = name;
    m_row.time = line.time;
    m_row.rank = line.rank;
    m_row.label = line.countsRounds ? Split::Training : line.label;
    m_row.epoch = line.epoch ? line.epoch : m_epoch;
    m_row.epochIsFromHeading = !line.epoch;
    m_row.prefersBar = line.isDictionary;
    m_row.hasInnerCounter = line.hasInnerCounter;
    m_row.isRedraw = line.isRedraw;
}

/// Settings, source code and other programs' output have names and numbers too.
bool ConsoleRows::isData(const ConsoleLine& line) const
{
    const bool followsTraining = m_evidence.rows > 0 || m_epoch;
    if (line.isRemark ||
        (line.isIndented && !followsTraining && !line.counter && !line.epoch && line.values.size() == 1))
        return false;
    if (line.settingValues >= (hasFirmCounter(line) ? 8 : 3))
        return false;
    if (line.proseWords == 0 && (hasFirmCounter(line) || line.countsRounds))
        return true;
    const bool isCounted = line.counter || line.epoch;
    const bool isLabelled = followsTraining && line.label != Split::Unknown;
    bool hasDecimals = false;
    bool hasResult = false;
    bool allAreKnown = true;
    for (const auto& [name, number] : m_row.values) {
        const bool isWhole = number == std::floor(number);
        hasDecimals = hasDecimals || !isWhole;
        hasResult = hasResult ||
                    (m_book[name].measured && (!isWhole || isCounted || isLabelled ||
                                               (followsTraining && m_book[name].heldOut) || m_phases.hasStored(name)));
        allAreKnown = allAreKnown && m_phases.hasStored(name);
    }
    if (hasResult)
        return !line.countsLoosely || hasDecimals || allAreKnown;
    const bool isUnderBar = line.counter && line.counter->form == PrintedCounter::Form::Bar;
    return (isCounted && allAreKnown) ||
           (hasDecimals && (isUnderBar || line.isKerasBar ||
                            (line.epoch && !line.countsLoosely && line.proseWords == 0 && !line.isDictionary)));
}

/// Whether this is a line such as `final int8 val_loss: 2.1`, which would otherwise replace the last point of a curve.
bool ConsoleRows::isClosingResult(const ConsoleLine& line) const
{
    if (line.counter || line.epoch || line.isDictionary)
        return false;
    const std::string_view start = line.opening.empty() ? line.values.front().name : trimmed(line.opening);
    const auto isCurve = [&](const auto& value) { return m_phases.hasStored(value.first); };
    return lowerCase(start.substr(0, 5)) == "final" && !isCurve(m_row.values.front()) &&
           std::ranges::any_of(m_row.values, isCurve);
}

void ConsoleRows::noteHeading(const ConsoleLine& line, bool hasData)
{
    const auto isResult = [&](const auto& value) { return m_book[value.first].measured; };
    // DeepSpeed prints an epoch of its own beside its throughput.
    const bool headsLines = hasData ? !line.counter || std::ranges::any_of(m_row.values, isResult)
                                    : !line.isRemark && !line.countsLoosely && line.settingValues == 0;
    if (line.epoch && line.epochName.empty() && headsLines) {
        if (!m_epoch && m_sawKerasWithoutEpoch)
            m_plan.revise(m_plan.epochBeforeHeadings, std::optional(*line.epoch - 1));
        m_kerasTotal = line.epoch == m_epoch ? m_kerasTotal : std::nullopt;
        m_openLabel = line.epoch == m_epoch ? m_openLabel : Split::Unknown;
        m_epoch = line.epoch;
        m_epochTotal = line.epochTotal ? line.epochTotal : m_epochTotal;
    }
    if (!hasData && headsLines && line.label != Split::Unknown && line.values.empty() && line.isShort) {
        m_openLabel = line.label;
        m_underOpenLabel.clear();
    }
}

/// Marks as validation the results below `Validation:`, and the summary below a series of `Test: [9/10]` lines.
void ConsoleRows::inheritLabel(const ConsoleLine& line)
{
    const NameId first = m_row.values.front().first;
    m_sawCounter = m_sawCounter || m_row.counter;
    // With neither counters nor epochs, nothing would show where the training's lines begin again.
    const bool follows = isHeldOut(m_openLabel) && line.label == Split::Unknown && !line.counter &&
                         !line.isDictionary && (m_sawCounter || m_epoch) &&
                         splitNamedIn(m_book[first].text) == Split::Unknown && m_underOpenLabel.size() < 64 &&
                         std::ranges::find(m_underOpenLabel, first) == m_underOpenLabel.end();
    if (follows) {
        m_row.label = m_openLabel;
        m_underOpenLabel.push_back(first);
    } else {
        m_openLabel = m_row.counter ? line.label : Split::Unknown;
        m_underOpenLabel.clear();
    }
}

/// Keras redraws an epoch's running means until they are its result, and counts epochs in its own history.
bool ConsoleRows::adaptToKeras(const ConsoleLine& line)
{
    const bool isFull = line.counter->count == line.counter->total;
    if (m_kerasTotal && line.counter->total != m_kerasTotal)
        m_row.label = Split::Validation;
    else if (isFull && m_epoch)
        m_kerasTotal = line.counter->total;
    m_row.counter.reset();
    m_row.isRedraw = true;
    if (!m_epoch && isFull) {
        m_sawKerasWithoutEpoch = true;
        m_row.epoch = m_plan.epochBeforeHeadings;
    }
    return m_epoch || isFull;
}

ConsoleRows::Verdict ConsoleRows::add(const ConsoleLine& line, bool certain)
{
    releaseRow();
    const bool followsBlankedBar = std::exchange(m_barIsBlanked, false);
    if (closesTraining(line)) {
        addFinalValues(line);
        parsedRun().editDetails().outcome = Outcome::Finished;
        return Verdict::Stored;
    }
    fillRow(line);
    const bool hasData = !m_row.values.empty() && (certain || isData(line));
    noteHeading(line, hasData);
    if (!hasData || (line.isKerasBar && !adaptToKeras(line)))
        return Verdict::NoData;
    if (isClosingResult(line)) {
        addFinalValues(line);
        return Verdict::Stored;
    }
    convertToFirstUnits();
    m_subjects.see(line, m_row.values.front().first);
    inheritLabel(line);
    noteEvidence(line);
    if (followsBlankedBar && !m_row.counter && m_barRate > quickBarRate) {
        m_awaitingBar = m_row;
        return Verdict::Stored;
    }
    return store(m_row);
}

ConsoleRows::Verdict ConsoleRows::addBar(const ProgressBar& bar, ConsoleLine& line)
{
    const bool isRedrawing = bar.count && m_barCount && *bar.count >= *m_barCount &&
                             static_cast<double>(*bar.count - *m_barCount) <= 1 + m_barRate / 2;
    if (!isRedrawing)
        releaseRow();
    const std::optional<double> epoch = line.epoch ? line.epoch : m_epoch;
    m_bars.see(bar, epoch ? wholeStep(*epoch) : std::nullopt, line.label);
    m_barCount = bar.count;
    m_barRate = bar.perSecond;
    if (bar.count && !hasFirmCounter(line)) {
        line.counter = {PrintedCounter::Form::Bar, "progress bar", *bar.count, bar.total};
        line.countsLoosely = false;
    }
    line.isRemark = false;
    return add(line, false);
}

void ConsoleRows::releaseRow()
{
    if (m_awaitingBar)
        store(*m_awaitingBar);
    m_awaitingBar.reset();
}

ConsoleRows::Verdict ConsoleRows::store(Row& row)
{
    if (!row.counter) {
        const auto isHeldOutName = [&](const auto& value) { return m_book[value.first].heldOut; };
        const bool validates = isHeldOut(row.label) || std::ranges::any_of(row.values, isHeldOutName);
        row.bar = validates ? m_bars.placeOfValidation() : m_bars.placeOfTraining();
    }
    const std::size_t resumes = parsedRun().metrics.resumes().size();
    const Step stepBefore = m_phases.step();
    if (m_phases.add(row, m_epochTotal) == RowPlacer::Verdict::PassedOver)
        return Verdict::PassedOver;
    m_storedStep = m_phases.step();
    const RunDetails& details = parsedRun().details();
    if (const auto plan = row.prefersBar && row.bar ? m_bars.plannedSteps() : std::nullopt;
        plan && plan != details.totalSteps && parsedRun().step.unit == StepMeaning::Unit::Step)
        parsedRun().editDetails().totalSteps = plan;
    const bool trainsAfterEnd =
        details.outcome.has_value() && row.label == Split::Unknown && !m_book[row.values.front().first].heldOut;
    if (trainsAfterEnd)
        parsedRun().editDetails().outcome.reset();
    if ((trainsAfterEnd && m_phases.step() != stepBefore) || parsedRun().metrics.resumes().size() > resumes)
        parsedRun().clearFinalValues();
    return Verdict::Stored;
}

void ConsoleRows::addFinalValues(const ConsoleLine& line)
{
    for (const PrintedValue& value : line.values)
        parsedRun().setFinalValue(joinPath(value.group, value.name), value.number);
}

void ConsoleRows::noteEvidence(const ConsoleLine& line)
{
    constexpr std::size_t enough = 16;
    const NameId first = m_row.values.front().first;
    Shape& shape = m_shapes[first];
    const bool recurs = !shape.names.empty();
    shape.names.clear();
    std::ranges::transform(m_row.values, std::back_inserter(shape.names), &std::pair<NameId, double>::first);
    shape.lastNumber = line.values.back().text;
    m_lastFirstName = first;
    ++m_evidence.rows;
    if (m_evidence.changingResults >= enough || m_evidence.countedRows >= enough)
        return;
    const bool isPlain = line.proseWords == 0 && (hasFirmCounter(line) || line.countsRounds || line.epoch);
    bool changes = false;
    for (const auto& [name, number] : m_row.values) {
        const NameBook::Name& known = m_book[name];
        m_evidence.namesStepAndMetric =
            m_evidence.namesStepAndMetric ||
            (isPlain && hasFirmCounter(line) && (known.measured || soundsLikeMetric(known.text)));
        if (known.measured) {
            m_evidence.countsResults =
                m_evidence.countsResults || (line.proseWords == 0 && (m_row.counter || m_row.epoch));
            const auto [last, isNew] = m_lastResults.try_emplace(name, number);
            // Words such as `cost` and `F1` turn up in any program's output.
            const bool isTelling = isPlain || soundsLikeMetric(known.text) || contains(lowerCase(known.text), "reward");
            changes = (last->second != number && isTelling) || changes;
            last->second = number;
        }
    }
    m_evidence.hasPunctuatedStep =
        m_evidence.hasPunctuatedStep || (isPlain && hasFirmCounter(line) && line.isPunctuated);
    m_evidence.countsResults = m_evidence.countsResults || (line.countsRounds && recurs);
    m_evidence.countedRows += isPlain && recurs ? 1 : 0;
    m_evidence.changingResults += changes ? 1 : 0;
}

LineParser::LastLine ConsoleRows::judgeLastLine(const ConsoleLine& line, std::string_view text, bool certain)
{
    using enum LineParser::LastLine;
    fillRow(line);
    if (m_row.values.empty() || !(certain || isData(line)))
        return hasFirmCounter(line) && line.proseWords == 0 && m_evidence.rows > 0 ? Unfinished : NoData;
    auto before = m_shapes.find(m_row.values.front().first);
    if (before == m_shapes.end() && m_lastFirstName)
        before = m_shapes.find(*m_lastFirstName);
    if (before == m_shapes.end())
        return Unfinished;
    const auto isThere = [&](NameId name) {
        return std::ranges::find(m_row.values, name, &std::pair<NameId, double>::first) != m_row.values.end();
    };
    const std::string_view number = line.values.back().text;
    const std::string_view after(number.data() + number.size(), text.data() + text.size());
    // `1.` and `1.5e-` are the start of a number, and `3.2 |` is a whole one.
    const bool isOpen = after.find_first_not_of("0123456789.,e+-E") == std::string_view::npos;
    const bool endsInCount =
        !isOpen && !after.empty() && isDigit(after.back()) && line.counter && line.counter->name.data() > number.data();
    if (!std::ranges::all_of(before->second.names, isThere) || (isOpen && !after.empty()))
        return Unfinished;
    return endsInCount || (isOpen && mayBeCutShort(number, before->second.lastNumber)) ? LooksCut : LooksWhole;
}

} // namespace stepwatch
