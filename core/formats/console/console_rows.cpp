#include "stepwatch/formats/console/console_rows.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/series/state_archive.h"

#include <cereal/types/deque.hpp>

namespace stepwatch {
namespace {

/// tqdm redraws ten times a second at most, so only a bar quicker than this can lag.
constexpr double quickBarRate = 5;

unsigned bitOfSplit(Split label)
{
    return 1U << static_cast<unsigned>(isHeldOut(label) ? label : Split::Unknown);
}

void offerName(std::vector<std::string>& names, std::string_view name, std::string_view chosen)
{
    constexpr std::size_t mostOffered = 24;
    if (!name.empty() && (names.size() < mostOffered || name == chosen) && std::ranges::count(names, name) == 0)
        names.emplace_back(name);
}

} // namespace

ConsoleRows::ConsoleRows(Contents& contents, StepPlan plan, ReadingChoice choice)
    : m_contents(contents), m_plan(std::move(plan)), m_choice(std::move(choice)),
      m_attempts(contents, m_plan, m_book, m_choice.splitBy)
{
    m_plan.hasChosenStep = m_plan.hasChosenStep || m_choice.stepFrom == ReadingChoice::byPosition;
    contents.alternatives.steps = {std::string(ReadingChoice::byPosition)};
}

void ConsoleRows::transfer(StateArchive& archive)
{
    archive(m_plan, m_index, m_book, m_uses, m_shapes, m_headings, m_attempts, m_bars, evidence, m_firstLabels,
            m_lastShape, m_closingLines, m_awaitingBar, m_barCount, m_barRate, m_barIsBlanked, m_storedStep);
}

NameId ConsoleRows::idOf(std::string_view name)
{
    const std::size_t known = m_index.find(name);
    if (known != NameIndex::none)
        return known;
    // Past the limit, names share one that is too long, so that MetricTable counts and reports their values.
    if (m_index.size() > 2 * limits::metricsPerRun && name.size() <= limits::nameBytes)
        return idOf(std::string(limits::nameBytes + 1, '?'));
    m_book.add(std::string(name));
    m_uses.push_back({roleByName(name), soundsMeasured(name) && splitNamedIn(name) != Split::Training});
    return m_index.add(name);
}

bool ConsoleRows::isMetric(std::string_view name)
{
    const std::size_t known = m_index.find(name);
    return known != NameIndex::none && m_attempts.hasStored(known);
}

/// Makes the line's counter and label those that the user chose, once the log has shown that it has them.
void ConsoleRows::obeyChoice(ConsoleLine& line)
{
    const auto takeValue = [&](const std::string& name) {
        const auto found = std::ranges::find(line.values, name, &PrintedValue::name);
        const bool isThere = found != line.values.end() && std::isfinite(found->number);
        const std::optional<PrintedValue> value = isThere ? std::optional(*found) : std::nullopt;
        if (isThere)
            line.values.erase(found);
        return value;
    };
    if (line.standing < Standing::Prose && line.standing != Standing::Markup)
        return;
    if (const auto label = takeValue(m_choice.splitBy))
        line.labels.emplace_back(label->name, label->text);
    if (std::ranges::any_of(line.labels, [&](const auto& label) { return label.first == m_choice.splitBy; }))
        m_plan.revise(m_plan.hasChosenSplit, true);
    const std::string& name = m_choice.stepFrom;
    std::optional<PrintedCounter> chosen;
    for (const auto& counter : {line.counter, line.innerCounter})
        chosen = counter && !name.empty() && counter->name == name ? counter : chosen;
    const std::optional<double> epoch = line.epoch ? line.epoch : m_headings.epoch();
    if (const auto value = chosen ? std::nullopt : takeValue(name))
        chosen = {PrintedCounter::Form::Global, name, clampedStep(value->number)};
    else if (name == "epoch" && epoch && !line.values.empty())
        chosen = {PrintedCounter::Form::Global, name, clampedStep(std::floor(*epoch))};
    for (const auto& counter : {line.counter, line.innerCounter})
        offerName(m_contents.alternatives.steps, counter && !line.values.empty() ? counter->name : "", name);
    offerName(m_contents.alternatives.steps, chosen ? name : "", name);
    if (chosen)
        m_plan.revise(m_plan.hasChosenStep, true);
    if (!m_plan.hasChosenStep || line.values.empty())
        return;
    // The counter that is given up still vouches for the line.
    if (line.standing == Standing::Tidy && (line.hasNamedCounter() || line.style == LineStyle::Rounds))
        line.standing = Standing::Certain;
    line.counter = chosen;
    line.innerCounter.reset();
    line.style = line.style == LineStyle::RunningMeans ? LineStyle::Redraw : line.style;
}

void ConsoleRows::noteAlternatives(const ConsoleLine& line, const ShapeState& shape)
{
    auto& [steps, splits] = m_contents.alternatives;
    for (const auto& counter : {line.counter, line.innerCounter})
        offerName(steps, counter ? counter->name : "", m_choice.stepFrom);
    offerName(steps, line.epoch || m_headings.epoch() ? "epoch" : "", m_choice.stepFrom);
    for (std::size_t i = 0; i < std::min({line.values.size(), shape.values.size(), std::size_t{256}}); ++i) {
        const auto& [name, number, text, unit, mean] = line.values[i];
        if (wholeStep(number) && !contains(text, ".") && number > shape.values[i].second && !soundsMeasured(name))
            offerName(steps, name, m_choice.stepFrom);
    }
}

void ConsoleRows::noteLabels(const ConsoleLine& line, bool isData)
{
    constexpr std::size_t mostKeys = 256;
    const bool isHeading = !isData && line.standing != Standing::Remark &&
                           !hasWord(line.words, {"finished", "done", "completed", "complete", "result", "results"});
    const bool isPlaced = isData && (line.counter || line.epoch);
    for (const auto& [key, value] : line.labels) {
        // `Fold 1 finished` and `Fold 1 accuracy: 0.9` come after the rows that they are about.
        const bool closes = !isHeading && !isPlaced && m_attempts.noteClosingLabel(key, value);
        const bool opens = !closes && (isHeading || isPlaced || (isData && m_plan.hasChosenSplit));
        if (key == m_choice.splitBy || (opens && (isData || namesTraining(key)) && m_firstLabels.size() < mostKeys &&
                                        m_firstLabels.try_emplace(std::string(key), value).first->second != value))
            offerName(m_contents.alternatives.splits, key, m_choice.splitBy);
        if (opens && m_attempts.noteLabel(key, value) && surelyNamesTraining(key) && isHeading)
            m_headings.forgetEpoch();
    }
    if (isHeading && line.values.empty() && !line.counter && !line.epoch && line.words.size() <= 40 &&
        hasWord(line.words, {"inference", "infer", "predict", "predicting", "prediction"}))
        m_attempts.noteStage("inference");
}

void ConsoleRows::noteOtherLine(const ConsoleLine& line, std::string_view text)
{
    if (!line.counter && !line.epoch && line.standing != Standing::Remark && line.standing != Standing::Markup)
        m_attempts.noteOpeningLine(text);
}

void ConsoleRows::nameValues(const ConsoleLine& line)
{
    m_row.clear();
    for (const PrintedValue& value : line.values)
        m_row.values.emplace_back(idOf(value.name), value.number);
}

/// Puts the line's subject before each name that needs it, and returns whether any does.
bool ConsoleRows::addSubjects(const ConsoleLine& line)
{
    m_row.words = line.words;
    findTags(line, m_choice.splitBy, m_uses[m_row.values.front().first].mayNameSubject, m_row.tags);
    bool hasSubject = false;
    for (std::size_t i = 0; i < line.values.size() && !m_plan.sharedTags.empty(); ++i) {
        const std::string subject = m_shapes.subjectOf(line.label, line.values[i].name, m_row.tags);
        if (!subject.empty())
            m_row.values[i].first = idOf(joinPath(subject, line.values[i].name));
        hasSubject = hasSubject || !subject.empty();
    }
    return hasSubject;
}

/// Settings, source code and other programs' output have names and numbers too.
bool ConsoleRows::isData(const ConsoleLine& line) const
{
    const bool isTidy = line.standing == Standing::Tidy;
    if (line.values.empty() || line.standing < Standing::Prose)
        return false;
    if (line.standing > Standing::Tidy || (isTidy && (line.hasNamedCounter() || line.style == LineStyle::Rounds)))
        return true;
    const bool followsTraining = evidence.rows > 0 || m_headings.epoch();
    const bool isCounted = line.counter || line.epoch;
    if (line.style == LineStyle::Indented && !followsTraining && !isCounted && line.values.size() == 1)
        return false;
    bool hasDecimals = false;
    bool allAreKnown = true;
    for (std::size_t i = 0; i < line.values.size(); ++i) {
        const auto& [name, number] = m_row.values[i];
        const bool isWhole = number == std::floor(number) && !contains(line.values[i].text, ".");
        const bool isKnown = m_attempts.hasStored(name);
        const bool isExpected =
            isCounted || (followsTraining && (line.label != Split::Unknown || m_book[name].heldOut ||
                                              line.values[i].unit.kind == PrintedUnit::Kind::Percent));
        const MetricRole role = m_uses[name].role;
        if (m_book[name].measured && (!isWhole || isExpected || isKnown || (role == MetricRole::Reward && isTidy)))
            return true;
        // Words such as `score` and `error` name a result only among the lines of a training.
        if (role >= MetricRole::Loss && role <= MetricRole::Reward && followsTraining && isTidy &&
            (!isWhole || isKnown))
            return true;
        hasDecimals = hasDecimals || !isWhole;
        allAreKnown = allAreKnown && isKnown;
    }
    const bool isOnBar =
        line.style == LineStyle::RunningMeans || (line.counter && line.counter->form == PrintedCounter::Form::Bar);
    return (isCounted && allAreKnown) ||
           (hasDecimals && (isOnBar || (line.epoch && isTidy && line.style != LineStyle::Dictionary)));
}

/// Whether the line has no place of its own, and would replace the last point of a curve that has. Its values are
/// final, unless such lines recur or the training goes on.
bool ConsoleRows::isClosingResult(const ConsoleLine& line, const ShapeState& shape)
{
    if (line.counter || line.epoch || line.style >= LineStyle::Dictionary)
        return false;
    // The statement that prints each epoch's validation often prints the closing test too.
    if (shape.lines > 0) {
        const StepMeaning::Unit unit = parsedRun().step.unit;
        const bool hasNoNewStep =
            shape.step == m_attempts.step() && shape.last.first == m_headings.epoch().value_or(-1) &&
            (unit == StepMeaning::Unit::Epoch || (unit == StepMeaning::Unit::Step && !m_barCount));
        return hasNoNewStep && shape.use == ShapeUse::Unsettled && shape.steps > 1 && shape.steps == shape.lines &&
               !isSameRecord(shape.values, m_row.values);
    }
    const bool saysFinal = hasWord(line.words.empty() ? line.values.front().name : line.words, {"final"});
    if (shape.use != ShapeUse::Unsettled && !saysFinal)
        return false;
    return std::ranges::any_of(m_row.values, [&](const auto& value) {
        return m_attempts.hasStored(value.first) &&
               (saysFinal || (m_uses[value.first].placedSplits & bitOfSplit(line.label)) != 0);
    });
}

void ConsoleRows::addFinalValues(const ConsoleLine& line)
{
    for (const PrintedValue& value : line.values)
        parsedRun().setFinalValue(value.name, value.number);
    if (line.standing == Standing::Closing)
        parsedRun().editDetails().outcome = Outcome::Finished;
}

void ConsoleRows::fillRow(const ConsoleLine& line)
{
    const bool hasPlace = line.counter ? !isHeldOut(line.label) : line.epoch || m_shapes[m_row.shape].lines >= 2;
    std::size_t qualifiers = line.qualifiers;
    for (std::size_t i = 0; i < line.values.size(); ++i) {
        const PrintedValue& value = line.values[i];
        NameUse& use = m_uses[m_row.values[i].first];
        if (use.firstUnit != value.unit) {
            use.firstUnit = use.firstUnit.value_or(value.unit);
            m_row.values[i].second = inFirstUnit(value.number, value.unit, *use.firstUnit);
        }
        use.placedSplits |= hasPlace ? bitOfSplit(line.label) : 0;
        // An evaluation's batches all sit at one step, where its result is the running mean and not the last batch.
        if (value.mean && isHeldOut(line.label) && soundsMeasured(value.name)) {
            m_row.values.emplace_back(idOf("val/" + std::string(value.name) + " (mean)"), *value.mean);
            qualifiers -= qualifiers > 0 ? 1 : 0;
        }
    }
    if (qualifiers > 0)
        m_contents.tally.leaveOut("they only qualify a value, as a running mean, a spread or a total does",
                                  line.values.front().name, qualifiers);
    if (line.counter)
        m_row.counter = {line.counter->count, line.counter->total, idOf(line.counter->name),
                         line.counter->form == PrintedCounter::Form::Bar, line.firstEpoch};
    // A chosen step is taken as it stands, unless it is a counter that may restart with each epoch.
    if (!m_plan.hasChosenStep || (line.counter && line.counter->form != PrintedCounter::Form::Global)) {
        m_row.epoch = line.epoch ? line.epoch : m_headings.epoch();
        m_row.epochName = line.epochName.empty() ? std::nullopt : std::optional(idOf(line.epochName));
    }
    m_row.time = line.time;
    m_row.rank = line.rank;
    m_row.label = line.style == LineStyle::Rounds ? Split::Training : line.label;
    m_row.epochIsFromHeading = !line.epoch;
    m_row.prefersBar = line.style == LineStyle::Dictionary;
    m_row.hasInnerCounter = line.epoch && line.innerCounter && line.innerCounter->form == PrintedCounter::Form::Unnamed;
    m_row.isRedraw = line.style == LineStyle::Redraw || line.style == LineStyle::RunningMeans;
    m_row.standing = line.standing;
    m_row.labels = line.labels.size();
}

ConsoleRows::Verdict ConsoleRows::add(ConsoleLine& line)
{
    releaseRow();
    const bool followsBlankedBar = std::exchange(m_barIsBlanked, false);
    if (line.standing >= Standing::Final && !line.values.empty()) {
        addFinalValues(line);
        return Verdict::Stored;
    }
    if (!m_choice.stepFrom.empty() || !m_choice.splitBy.empty())
        obeyChoice(line);
    if (line.standing < Standing::Prose)
        m_row.clear();
    else
        nameValues(line);
    const bool hasData = isData(line);
    if (!hasData)
        noteLabels(line, false);
    if (line.standing >= Standing::Prose) {
        const auto isResult = [&](const auto& value) { return m_book[value.first].measured; };
        m_headings.note(line, hasData, std::ranges::any_of(m_row.values, isResult));
    }
    if (!hasData)
        return Verdict::NoData;
    m_headings.complete(line, m_row.values.front().first);
    if (m_plan.hasChosenStep && line.counter && line.counter->name != m_choice.stepFrom)
        line.counter.reset();
    const bool hasSubject = addSubjects(line);
    if (!line.labels.empty()) {
        if (hasSubject)
            std::erase_if(line.labels, [&](const auto& label) {
                return mayNameSubject(label.first) && label.first != m_choice.splitBy;
            });
        noteLabels(line, true);
    }
    m_row.shape = m_shapes.idOf(line, m_book[m_row.values.front().first].text);
    ShapeState& shape = m_shapes[m_row.shape];
    if (!hasSubject && isClosingResult(line, shape)) {
        addFinalValues(line);
        if (shape.use == ShapeUse::Unsettled && ++m_closingLines[m_row.shape] == 3)
            m_shapes.settle(shape, ShapeUse::Data);
        return Verdict::Stored;
    }
    fillRow(line);
    if (line.style == LineStyle::RunningMeans && !m_headings.adaptRunningMeans(m_row))
        return Verdict::NoData;
    evidence.note(line, m_row, shape, m_book);
    if (shape.lines < 3)
        noteAlternatives(line, shape);
    shape.lastNumber = line.values.back().text;
    m_lastShape = m_row.shape;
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
    const std::optional<double> epoch = line.epoch ? line.epoch : m_headings.epoch();
    m_bars.see(bar, epoch ? wholeStep(*epoch) : std::nullopt, line.label);
    m_barCount = bar.count;
    m_barRate = bar.perSecond;
    if (bar.count && !(line.hasNamedCounter() && line.standing != Standing::Setting))
        line.counter = {PrintedCounter::Form::Bar, "progress bar", *bar.count, bar.total};
    if (line.standing == Standing::Setting || line.standing == Standing::Remark)
        line.standing = Standing::Prose;
    return add(line);
}

void ConsoleRows::releaseRow()
{
    if (m_awaitingBar)
        store(*m_awaitingBar);
    m_awaitingBar.reset();
}

ConsoleRows::Verdict ConsoleRows::store(ShapedRow& row)
{
    ShapeState& shape = m_shapes[row.shape];
    const auto isHeldOutName = [&](const auto& value) { return m_book[value.first].heldOut; };
    const bool isPlaced = row.counter || row.epoch;
    const bool validates = !row.counter && (isHeldOut(row.label) || std::ranges::any_of(row.values, isHeldOutName));
    // Ranks take turns in no fixed order, so only the first one's lines show how a count moves.
    const auto named = m_book.rankName()
                           ? std::ranges::find(row.values, m_book.rankName(), &std::pair<NameId, double>::first)
                           : row.values.end();
    const std::optional<Step> rank = named == row.values.end() ? row.rank : wholeStep(named->second);
    if (rank > 0 && shape.lines > 0)
        shape.motion = ShapeState::Motion::None;
    else
        m_shapes.noteRow(row.shape, row, !isPlaced && !validates && row.label == Split::Unknown && !row.prefersBar);
    if (shape.use == ShapeUse::Setting) {
        shape.values = row.values;
        m_contents.tally.leaveOut("their line is printed once, before the training, as settings are",
                                  m_book[row.values.front().first].text, row.values.size());
        return Verdict::Stored;
    }
    if (shape.use == ShapeUse::InnerLoop || shape.use == ShapeUse::Crowded)
        row.ownPosition = static_cast<Step>(shape.lines) - 1;
    row.isFirstOfShape = shape.lines == 1 && row.standing != Standing::Certain;
    if (m_attempts.choose(row, shape, row.words, row.labels > 0, m_headings.epochTotal())) {
        m_bars.startOver();
        m_closingLines.clear();
    }
    if (!row.counter && !m_plan.hasChosenStep)
        row.bar = validates ? m_bars.placeOfValidation() : m_bars.placeOfTraining();
    const std::size_t resumes = parsedRun().metrics.resumes().size();
    const Step stepBefore = m_attempts.step();
    const RowPlacer::Verdict verdict = m_attempts.add(row);
    const bool isGuessed =
        row.standing != Standing::Certain && !m_plan.hasChosenStep && !row.ownPosition && !(rank > 0);
    if (isGuessed)
        m_shapes.noteStep(row.shape, row, row.tags, m_attempts.step());
    shape.values = row.values;
    if (verdict == RowPlacer::Verdict::PassedOver)
        return Verdict::PassedOver;
    if (!row.ownPosition) {
        m_storedStep = m_attempts.step();
        reviseEnding(row, stepBefore, resumes);
    }
    return Verdict::Stored;
}

/// Updates what the log has said about the end of the training, now that a row has followed.
void ConsoleRows::reviseEnding(const Row& row, Step stepBefore, std::size_t resumesBefore)
{
    ParsedRun& run = parsedRun();
    if (const auto plan = row.prefersBar && row.bar ? m_bars.plannedSteps() : std::nullopt;
        plan && plan != run.details().totalSteps && run.step.unit == StepMeaning::Unit::Step)
        run.editDetails().totalSteps = plan;
    const bool trains = !isHeldOut(row.label) && !m_book[row.values.front().first].heldOut;
    const bool trainsAfterEnd = trains && run.details().outcome.has_value();
    if (trainsAfterEnd)
        run.editDetails().outcome.reset();
    if ((trainsAfterEnd && m_attempts.step() != stepBefore) || run.metrics.resumes().size() > resumesBefore)
        run.clearFinalValues();
    if (m_closingLines.empty() || !trains || m_attempts.step() == stepBefore)
        return;
    for (const auto& [shape, lines] : std::exchange(m_closingLines, {})) {
        if (m_attempts.step() > stepBefore)
            m_shapes.settle(m_shapes[shape], ShapeUse::Data);
    }
}

std::vector<MetricTable::Id> ConsoleRows::metricsForLinesLike(const ConsoleLine& line)
{
    const RowPlacer* const placer = m_attempts.settledPlacer();
    const auto isResult = [&](const auto& value) { return m_book[value.first].measured; };
    // Any other line is data or not according to its values.
    const bool isAlwaysData =
        (line.standing == Standing::Tidy && line.hasNamedCounter()) || std::ranges::any_of(m_row.values, isResult);
    if (placer == nullptr || !m_row.counter || !placer->wasPlain() || m_row.values.size() != line.values.size() ||
        !isAlwaysData || m_row.rank || !m_shapes.isSettled(m_row.shape) || m_choice != ReadingChoice() ||
        (m_row.epoch && !wholeStep(*m_row.epoch)))
        return {};
    std::vector<MetricTable::Id> metrics;
    for (std::size_t i = 0; i < line.values.size(); ++i) {
        const NameId name = m_row.values[i].first;
        if (m_uses[name].firstUnit != line.values[i].unit)
            return {};
        metrics.push_back(placer->metricOf(name));
    }
    if (m_row.epochName)
        metrics.push_back(placer->metricOf(*m_row.epochName));
    return std::ranges::count(metrics, MetricTable::refused) == 0 ? metrics : std::vector<MetricTable::Id>();
}

LineParser::LastLine ConsoleRows::judgeLastLine(const ConsoleLine& line, std::string_view text)
{
    using enum LineParser::LastLine;
    nameValues(line);
    if (!line.values.empty())
        addSubjects(line);
    if (!isData(line))
        return line.hasNamedCounter() && line.standing == Standing::Tidy && evidence.rows > 0 ? Unfinished : NoData;
    const ShapeState* before = m_shapes.find(line, m_book[m_row.values.front().first].text);
    if (before == nullptr && !m_lastShape)
        return Unfinished;
    before = before != nullptr ? before : &m_shapes[*m_lastShape];
    const std::string_view number = line.values.back().text;
    // The line that closes a block has no number of its own.
    if (number.empty())
        return LooksWhole;
    const std::string_view after(number.data() + number.size(), text.data() + text.size());
    // `1.` and `1.5e-` are the start of a number, and `3.2 |` is a whole one.
    const bool isOpen = after.find_first_not_of("0123456789.,e+-E") == std::string_view::npos;
    const bool endsInCount = !isOpen && isDigit(after.back());
    const auto isThere = [&](const auto& value) {
        return std::ranges::count(m_row.values, value.first, &std::pair<NameId, double>::first) > 0 ||
               m_book[value.first].text.ends_with(" (mean)");
    };
    if (!std::ranges::all_of(before->values, isThere) || (isOpen && !after.empty()))
        return Unfinished;
    return endsInCount || (isOpen && mayBeCutShort(number, before->lastNumber)) ? LooksCut : LooksWhole;
}

} // namespace stepwatch
