#include "stepwatch/formats/steps/row_placer.h"

#include "stepwatch/series/state_archive.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

std::optional<Step> wholeEpochOf(const Row& row)
{
    return row.epoch ? wholeStep(*row.epoch) : std::nullopt;
}

} // namespace

RowPlacer::RowPlacer(Origin origin, ParsedRun& parsedRun, StepPlan& plan, const NameBook& names)
    : m_origin(origin), m_parsedRun(parsedRun), m_plan(plan), m_names(names), m_validation(plan, names)
{}

RowPlacer::Verdict RowPlacer::add(const Row& row)
{
    m_states.resize(m_names.size());
    m_wasPlain = false;
    const Value lead = leadingValue(row);
    if (const auto rank = rankOf(row); rank && !m_ranks.admits(row, *rank, lead.name, lead.number)) {
        m_parsedRun.tally.repeated += row.values.size();
        return Verdict::OfAnotherRank;
    }
    const bool validation = isValidation(row, lead);
    // Until a training row appears, the validation rows may be the only ones in the file.
    const bool standsAlone = m_axis == Axis::None && !m_plan.hasTraining;
    const bool counted = hasStepCounter(row);
    const bool stray = !validation && isStray(row, lead, counted);
    Placement placement = row.ownPosition              ? Placement{*row.ownPosition, Axis::Position, Clash::All,
                                                      validation ? validationPrefix(row.label) : "inner/"}
                          : stray                      ? Placement{m_step, m_lastAxis, Clash::All}
                          : validation && !standsAlone ? placeValidation(row, lead)
                          : counted                    ? placeCounted(row, lead)
                                                       : placeUncounted(row, lead);
    if (validation && standsAlone && isHeldOut(row.label) && m_origin == Origin::Console && !row.ownPosition)
        placement = {placement.step, placement.axis, Clash::All, validationPrefix(row.label)};
    // A row that only borrows its step, and has no prefix, must not replace a point.
    const auto isTaken = [&](const auto& value) { return stray ? hasStored(value.first) : isTrainings(value.first); };
    if (placement.axis == Axis::None ||
        (placement.clash == Clash::All && placement.prefix.empty() && std::ranges::any_of(row.values, isTaken))) {
        for (const auto& [name, number] : row.values)
            m_parsedRun.tally.leaveOutValue("their line has no step, and the last step has its value already",
                                            m_names[name].text, number);
        return Verdict::PassedOver;
    }
    const bool isTraining = !validation && placement.clash == Clash::None;
    if (isTraining)
        noteTraining(row, placement, m_names[lead.name].measured);
    else if (validation && standsAlone && !row.ownPosition)
        m_sawEarlyValidation = m_sawEarlyValidation || isHeldOut(row.label) || !counted;
    if (!row.ownPosition) {
        m_step = placement.step;
        m_lastAxis = placement.axis;
        m_rows = std::min(m_rows + 1, settlingRows);
    }
    m_wasPlain = isTraining && counted && placement.axis == Axis::Counter && !m_names.rankName();
    if (m_parsedRun.step.words.empty())
        m_parsedRun.step = meaningOf(row, placement.axis);
    store(row, placement, isTraining);
    return placement.borrowed && !row.epoch ? Verdict::StoredAtEarlierStep : Verdict::Stored;
}

void RowPlacer::transfer(StateArchive& archive)
{
    archive(m_validation, m_ranks, m_states, m_leads, m_counts, m_axis, m_trainingStep, m_validatedAt, m_step,
            m_lastAxis, m_position, m_rows, m_sawRankZero, m_ledByMeasure, m_ledWithoutInnerCounter,
            m_describedRunningOn, m_sawEarlyValidation, m_sawValidationLabel, m_sawTestLabel);
    for (const auto& [key, count] : m_counts)
        m_training = archive.value(m_training == &count) ? &count : m_training;
}

/// The row's rank. A number named `rank` counts only once it has been 0, since it could be a setting or a result.
std::optional<Step> RowPlacer::rankOf(const Row& row)
{
    if (row.rank || !m_names.rankName() || !(row.counter || row.epoch))
        return row.rank;
    const auto named = std::ranges::find(row.values, *m_names.rankName(), &std::pair<NameId, double>::first);
    const auto rank = named == row.values.end() ? std::nullopt : wholeStep(named->second);
    m_sawRankZero = m_sawRankZero || rank == 0;
    return m_sawRankZero ? rank : std::nullopt;
}

/// The first result in the row, training's before validation's; or else its first number.
RowPlacer::Value RowPlacer::leadingValue(const Row& row) const
{
    std::optional<Value> heldOut;
    for (const auto& [name, number] : row.values) {
        if (m_names[name].measured && !m_names[name].heldOut)
            return {name, number};
        if (m_names[name].measured && !heldOut)
            heldOut = {name, number};
    }
    return heldOut.value_or(row.values.empty() ? Value{row.epochName.value_or(0), 0}
                                               : Value{row.values.front().first, row.values.front().second});
}

std::optional<NameId> RowPlacer::nameThatTrainingLacks(const Row& row) const
{
    const auto found =
        std::ranges::find_if(row.values, [&](const auto& item) { return !m_states[item.first].ofTraining; });
    return found == row.values.end() ? std::nullopt : std::optional(found->first);
}

bool RowPlacer::hasStepCounter(const Row& row) const
{
    // With one bar per epoch, a log may hold only each bar's last drawing, which is then that epoch's summary.
    return row.counter && !(row.counter->isBar && row.counter->count == row.counter->total && wholeEpochOf(row) &&
                            !m_plan.hasCounter && m_training == nullptr && m_plan.epochIsStep);
}

bool RowPlacer::isValidation(const Row& row, Value lead) const
{
    if (row.label != Split::Unknown)
        return isHeldOut(row.label);
    if (m_names[lead.name].heldOut)
        return true;
    if (!row.counter || m_training == nullptr)
        return false;
    if (const auto total = row.counter->total, trained = m_training->last().total; total && trained && total != trained)
        return m_plan.validationTotals.contains(*total) || (row.epoch && wholeEpochOf(row) == m_training->epoch());
    if (row.epoch || row.counter->count >= m_training->last().count)
        return false;
    const auto kind = nameThatTrainingLacks(row);
    return kind && (countsEpochs(row, *m_training) || m_validation.hasOwnCounter(*kind));
}

/// Whether this is the first line of its shape, such as a closing summary, and would move all the rows before it to
/// another axis. A second such line does move them.
bool RowPlacer::isStray(const Row& row, Value lead, bool counted) const
{
    if (!row.isFirstOfShape || m_rows < settlingRows || m_plan.hasCounter)
        return false;
    return m_axis == Axis::None ? m_sawEarlyValidation && !m_plan.hasTraining
                                : counted && m_axis != Axis::Counter && m_ledByMeasure && m_names[lead.name].measured;
}

RowPlacer::Lead& RowPlacer::lastLike(const Row& row, Value lead)
{
    return m_leads[{lead.name, isHeldOut(row.label) ? row.label : Split::Unknown}];
}

/// Whether the previous row with this leading name was a different record at the same step.
bool RowPlacer::repeats(const Row& row, Value lead, Axis axis, Step step)
{
    Lead& last = lastLike(row, lead);
    const bool sameStep = last.axis == axis && last.step == step;
    const bool isSame = isSameRecord(last.values, row.values);
    last.hasChanged = last.hasChanged || !isSame;
    last.copies = sameStep ? last.copies + 1 : 0;
    // Equal lines are copies of one record, unless the next epoch's are equal too: then the curve is flat.
    const bool isFlat = axis == Axis::Epoch && !last.hasChanged && last.steps > 1 && last.copies > 1;
    const bool repeated = sameStep && (!isSame || last.epoch != row.epoch || (isFlat && m_origin == Origin::Console));
    last.axis = axis;
    last.step = step;
    last.values = row.values;
    last.epoch = row.epoch;
    last.steps += sameStep ? 0 : 1;
    last.repeats += repeated ? 1 : 0;
    return repeated;
}

std::string_view RowPlacer::validationPrefix(Split label)
{
    m_sawValidationLabel = m_sawValidationLabel || label == Split::Validation;
    if (label == Split::Validation && m_sawTestLabel)
        m_plan.revise(m_plan.testIsApart, true);
    const bool apart = label == Split::Test && (m_plan.testIsApart || m_sawValidationLabel);
    m_sawTestLabel = m_sawTestLabel || (label == Split::Test && !apart);
    return apart ? "test/" : "val/";
}

RowPlacer::Placement RowPlacer::placeValidation(const Row& row, Value lead)
{
    const bool labelled = isHeldOut(row.label);
    const std::string_view prefix = validationPrefix(row.label);
    const auto epoch = wholeEpochOf(row);
    const Placement atLastStep{m_trainingStep, m_axis == Axis::None ? Axis::Counter : m_axis, Clash::All, prefix};
    if (m_axis == Axis::Epoch && epoch && (labelled || !row.counter || row.counter->total))
        return {*epoch, Axis::Epoch, labelled || m_origin == Origin::Console ? Clash::All : Clash::None, prefix};
    if (row.counter) {
        const NameId kind = nameThatTrainingLacks(row).value_or(row.counter->name);
        // Before training, `Test: [0/9]` counts batches, while `step:0/3000 val_loss:9` gives the step.
        const bool own = m_training != nullptr ? m_validation.countsItself(row, kind, *m_training, m_trainingStep)
                                               : (row.counter->total && (labelled || row.counter->isBar)) ||
                                                     m_validation.isKnownToCountItself(kind);
        if (own)
            return atLastStep;
        const Step step = m_training != nullptr ? m_training->stepOf(row.counter->count, epoch) : row.counter->count;
        m_validatedAt = step;
        // A table's validation rows repeat columns such as the learning rate.
        const Clash clash = !labelled ? Clash::None : m_origin == Origin::Table ? Clash::Measured : Clash::All;
        return {step, Axis::Counter, clash, prefix};
    }
    if (m_origin == Origin::Table && !labelled) {
        Placement placement = placeUncounted(row, lead);
        placement.clash = placement.clash == Clash::None ? Clash::Measured : placement.clash;
        placement.prefix = prefix;
        return placement;
    }
    const bool beforeTraining = m_axis == Axis::None && !m_plan.hasCounter;
    if (row.bar && m_plan.barIsStep && (m_axis == Axis::Bar || (beforeTraining && row.prefersBar)))
        return {row.bar->step, Axis::Bar, Clash::All, prefix};
    if (beforeTraining && epoch && m_plan.epochIsStep)
        return {*epoch, Axis::Epoch, Clash::All, prefix};
    // Evaluations may come more often than training logs, and then they need positions of their own.
    if (m_axis == Axis::Position && !row.isRedraw && repeats(row, lead, Axis::Position, m_trainingStep))
        m_position = lastLike(row, lead).step = m_trainingStep = m_position.value_or(0) + 1;
    return {std::max(m_trainingStep, m_validatedAt.value_or(m_trainingStep)), atLastStep.axis, Clash::All, prefix};
}

RowPlacer::Placement RowPlacer::placeCounted(const Row& row, Value lead)
{
    const Counter& counter = *row.counter;
    const std::string& name = m_names[counter.name].text;
    // One log may hold a `step` within the epoch, and another program's `step` that never restarts.
    const std::pair key(counter.name, m_origin == Origin::Console && row.epoch && !row.epochIsFromHeading);
    auto known = m_counts.find(key);
    if (known == m_counts.end())
        known = m_counts.emplace(key, RunningCount(m_plan.counters[name])).first;
    RunningCount& count = known->second;
    // Its steps may be higher than the earlier attempt's, so MetricTable would see no restart.
    if (m_states[lead.name].ofTraining && count.isOfAnotherAttempt(counter, wholeEpochOf(row))) {
        m_parsedRun.metrics.abandonFrom(Step{0});
        count = RunningCount(count.behaviour());
    }
    // Other names at the same count are the rest of one record, and no sign of another epoch.
    if (!m_states[lead.name].ofTraining && counter.count == count.last().count)
        count.assumeEpoch(wholeEpochOf(row));
    const Step step = count.advance(counter, wholeEpochOf(row));
    if (count.wasMisjudged())
        m_plan.revise(m_plan.counters[name], count.behaviour());
    if (m_plan.hasInnerCounter && !row.hasInnerCounter && key.second)
        return {step, Axis::Counter, Clash::All, "epoch/"};
    const bool measured = m_names[lead.name].measured;
    if ((measured || !m_ledByMeasure) && !isValidation(row, lead)) {
        if (row.hasInnerCounter && m_ledWithoutInnerCounter)
            m_plan.revise(m_plan.hasInnerCounter, true);
        m_plan.hasInnerCounter = m_plan.hasInnerCounter || row.hasInnerCounter;
        m_ledWithoutInnerCounter = key.second && !row.hasInnerCounter;
        m_training = &count;
    }
    return {step, Axis::Counter};
}

RowPlacer::Placement RowPlacer::placeUncounted(const Row& row, Value lead)
{
    if (const auto atBar = row.prefersBar ? placeAtBar(row, lead) : std::nullopt)
        return *atBar;
    if (m_plan.resultsFollowCounter == true && row.epoch) {
        if (repeats(row, lead, Axis::Counter, m_trainingStep))
            m_plan.revise(m_plan.resultsFollowCounter, std::optional(false));
        return {m_trainingStep, Axis::Counter, Clash::All, "epoch/"};
    }
    const bool followsCounter =
        m_axis == Axis::Counter ? m_ledByMeasure || m_origin == Origin::Table : m_plan.hasCounter;
    if (followsCounter) {
        const bool sumsUp = row.epoch && !row.epochIsFromHeading;
        if (m_origin == Origin::Table)
            return {m_step, Axis::Counter, sumsUp ? Clash::Measured : Clash::None, "epoch/", true};
        if (sumsUp ||
            (m_axis == Axis::Counter && row.epoch && !repeats(row, lead, Axis::Epoch, clampedStep(*row.epoch))))
            return {m_trainingStep, Axis::Counter, Clash::All, "epoch/"};
        // Without a prefix, a name that training also uses is skipped.
        const bool hasPlace = m_axis == Axis::Counter && !repeats(row, lead, Axis::Counter, m_trainingStep);
        return hasPlace ? Placement{m_trainingStep, Axis::Counter, Clash::All} : Placement();
    }
    if (const auto atEpoch = placeAtEpoch(row, lead))
        return *atEpoch;
    if (m_origin == Origin::Table && m_axis == Axis::Epoch)
        return {.step = m_step, .axis = Axis::Epoch, .borrowed = true};
    const auto atBar = row.prefersBar ? std::nullopt : placeAtBar(row, lead);
    return atBar ? *atBar : placeAtPosition(row, lead);
}

std::optional<RowPlacer::Placement> RowPlacer::placeAtEpoch(const Row& row, Value lead)
{
    // If such rows began without an epoch, then an epoch from a heading is only left over from that epoch's last line.
    if (!row.epoch || !m_plan.epochIsStep || (row.epochIsFromHeading && lastLike(row, lead).axis == Axis::Position))
        return std::nullopt;
    const auto epoch = wholeEpochOf(row);
    const bool repeated = epoch && !row.isRedraw && repeats(row, lead, Axis::Epoch, *epoch);
    // A resume may repeat one epoch. If most epochs repeat, the epoch is not the step.
    const Lead& seen = lastLike(row, lead);
    if (!epoch || (repeated && seen.repeats >= 2 && 2 * seen.repeats >= seen.steps)) {
        m_plan.revise(m_plan.epochIsStep, false);
        return std::nullopt;
    }
    return Placement{*epoch, Axis::Epoch};
}

std::optional<RowPlacer::Placement> RowPlacer::placeAtBar(const Row& row, Value lead)
{
    if (!row.bar || !m_plan.barIsStep)
        return std::nullopt;
    const bool samePass = std::exchange(lastLike(row, lead).barPass, row.bar->pass) == row.bar->pass;
    const bool beganWithoutBar = lastLike(row, lead).axis == Axis::Position;
    // Output that was buffered arrives in bursts, long after the bar has moved on.
    if (beganWithoutBar || (repeats(row, lead, Axis::Bar, row.bar->step) && samePass)) {
        m_plan.revise(m_plan.barIsStep, false);
        return std::nullopt;
    }
    return Placement{row.bar->step, Axis::Bar};
}

RowPlacer::Placement RowPlacer::placeAtPosition(const Row& row, Value lead)
{
    Lead& last = lastLike(row, lead);
    // A trainer may print one record on several lines, while a table's row is one by itself.
    const bool isNext = m_origin == Origin::Table || (last.axis == Axis::Position && last.step == m_position);
    m_position = last.step = m_position ? *m_position + (isNext ? 1 : 0) : 0;
    last.axis = Axis::Position;
    return {last.step, Axis::Position};
}

void RowPlacer::noteTraining(const Row& row, const Placement& placement, bool measured)
{
    if (m_sawEarlyValidation)
        m_plan.revise(m_plan.hasTraining, true);
    // The lines that hold the results set the axis, whatever else is printed between them.
    if (!measured && m_ledByMeasure && m_origin == Origin::Console) {
        // But not if that would put the run on two axes, as results by epoch between DeepSpeed's steps would.
        const bool countsPastEpochs = m_axis == Axis::Epoch && placement.axis == Axis::Counter && row.counter &&
                                      !row.counter->isBar && placement.step > m_trainingStep + 1;
        if (countsPastEpochs && !m_plan.resultsFollowCounter)
            m_plan.revise(m_plan.resultsFollowCounter, std::optional(true));
        return;
    }
    const bool outranksEarlierRows = m_axis != Axis::None && m_axis != Axis::Counter && (m_ledByMeasure || measured);
    if (m_origin == Origin::Console && row.counter && placement.axis == Axis::Counter && outranksEarlierRows)
        m_plan.revise(m_plan.hasCounter, true);
    m_ledByMeasure = m_ledByMeasure || measured;
    m_trainingStep = placement.step;
    m_validatedAt.reset();
    const bool runsOn = m_training != nullptr && m_training->hasRunOn();
    const bool isNews = m_axis != placement.axis || m_describedRunningOn != runsOn;
    m_axis = placement.axis;
    m_describedRunningOn = runsOn;
    // A stray line does not turn a curve of counted evaluations into positions.
    if (isNews && !(m_axis == Axis::Position && !m_sawEarlyValidation && !m_counts.empty()))
        m_parsedRun.step = meaningOf(row, m_axis);
}

StepMeaning RowPlacer::meaningOf(const Row& row, Axis axis) const
{
    using Unit = StepMeaning::Unit;
    const std::string_view noun = m_origin == Origin::Table ? "row" : "line";
    if (axis == Axis::Epoch)
        return {Unit::Epoch, fmt::format("the epoch, since each has one {} and there is no finer counter", noun)};
    if (axis == Axis::Bar || (axis == Axis::Counter && row.counter && row.counter->isBar))
        return {Unit::Step, m_describedRunningOn ? "the progress bar's count, plus the length of the earlier epochs"
                                                 : "the progress bar's count"};
    if (axis == Axis::Position || !row.counter)
        return {Unit::Position,
                fmt::format("the {}'s position, since {}", noun,
                            !m_plan.barIsStep     ? "the lines are out of step with the progress bar"
                            : !m_plan.epochIsStep ? "the epoch is shared or fractional, and nothing else counts"
                                                  : "nothing counts steps or epochs")};
    const std::string& name = m_names[row.counter->name].text;
    const std::string counter = m_origin == Origin::Table ? fmt::format("the column '{}'", name)
                                : name.empty()            ? "the unnamed counter on each line"
                                                          : fmt::format("the number after '{}'", name);
    return {Unit::Step,
            counter + (m_describedRunningOn ? ", plus the length of the earlier epochs, since it restarts with each"
                                            : ", which counts through the whole run")};
}

bool RowPlacer::isTrainings(NameId name) const
{
    return m_states[name].ofTraining || m_plan.trainingNames.contains(m_names[name].text);
}

/// Training has the first claim to a name without a prefix, and validation the second.
bool RowPlacer::claimBareName(NameId name, bool isTest)
{
    NameState& state = m_states[name];
    if (isTrainings(name) || (isTest && (state.ofValidation || m_plan.validationNames.contains(m_names[name].text))))
        return false;
    state.takenByOthers = true;
    state.takenByTest = state.takenByTest || isTest;
    if (!isTest && !state.ofValidation && state.takenByTest)
        m_plan.reviseToHold(m_plan.validationNames, m_names[name].text);
    state.ofValidation = state.ofValidation || !isTest;
    return true;
}

void RowPlacer::store(const Row& row, const Placement& placement, bool isTraining)
{
    MetricTable& metrics = m_parsedRun.metrics;
    metrics.setIndexed(placement.axis == Axis::Position);
    const bool isRedraw = row.isRedraw || (row.counter && row.counter->isBar);
    const auto storeAs = [&](MetricTable::Id metric, double number) {
        if (placement.borrowed && metric != MetricTable::refused && !metrics.isPastLastStep(metric, placement.step) &&
            !sameValue(metrics.pointAt(metric, placement.step).value_or(Point{0, number}).value, number))
            metrics.supersede(metric, {placement.step, number, row.time});
        else if (isRedraw)
            metrics.redraw(metric, {placement.step, number, row.time});
        else
            metrics.add(metric, {placement.step, number, row.time});
        if (row.ownPosition && metric != MetricTable::refused)
            metrics.setOwnClock(metric, m_axis != Axis::None && m_axis != Axis::Position);
    };
    const auto storeBare = [&](NameId name, double number) {
        std::optional<MetricTable::Id>& metric = m_states[name].metric;
        if (!metric)
            metric = metrics.idOf(m_names[name].text);
        storeAs(*metric, number);
    };
    for (const auto& [name, number] : row.values) {
        NameState& state = m_states[name];
        if (isTraining) [[likely]] {
            if (!state.ofTraining && state.takenByOthers)
                m_plan.reviseToHold(m_plan.trainingNames, m_names[name].text);
            state.ofTraining = true;
        } else if (placement.clash == Clash::All || (placement.clash == Clash::Measured && m_names[name].measured)) {
            // A name that is held out already needs a prefix only on a test's line.
            const bool isHeldOutName = m_names[name].heldOut && placement.prefix == "val/";
            const std::string_view prefix = isHeldOutName ? "test/" : placement.prefix;
            const bool isOwn =
                isHeldOutName && (row.label != Split::Test || splitNamedIn(m_names[name].text) == Split::Test);
            if (!claimBareName(name, placement.prefix == "test/") && !isOwn) {
                storeAs(metrics.idOf(std::string(prefix) + m_names[name].text), number);
                continue;
            }
        }
        storeBare(name, number);
    }
    if (row.epochName && row.epoch && placement.axis != Axis::Epoch && !row.ownPosition)
        storeBare(*row.epochName, *row.epoch);
}

} // namespace stepwatch
