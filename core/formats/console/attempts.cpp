#include "stepwatch/formats/console/attempts.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/headings.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/series/state_archive.h"

#include <fmt/format.h>

#include <cereal/types/deque.hpp>

namespace stepwatch {
namespace {

constexpr std::size_t mostUndecided = 16;
constexpr std::string_view byAttempt = "attempt";

} // namespace

Attempts::Attempts(Contents& contents, StepPlan& plan, const NameBook& names, std::string splitBy)
    : m_contents(contents), m_plan(plan), m_names(names), m_splitBy(std::move(splitBy))
{
    begin(m_splitBy == byAttempt ? "attempt-1" : "phase-1");
}

void Attempts::begin(std::string name)
{
    if (m_runs.size() == limits::runsPerFile) {
        if (m_said.insert("runs").second)
            m_contents.complain(
                fmt::format("more than {} runs in one file, which is the limit; the last one takes the rest",
                            groupedNumber(limits::runsPerFile)));
        m_runs[m_current].labels = m_labels;
        return;
    }
    m_current = m_runs.size();
    m_runs.push_back({{RowPlacer::Origin::Console, m_contents.parsedRuns.emplace_back(), m_plan, m_names}});
    rename(std::move(name));
    m_undecided.reset();
    ++m_attempt;
}

void Attempts::rename(std::string name)
{
    std::ranges::replace(name, '/', '-');
    m_timesNamed.erase(parsedRun().part);
    if (const std::size_t times = ++m_timesNamed[name]; times > 1)
        name += fmt::format(" ({})", times);
    parsedRun().part = asUtf8(name);
}

bool Attempts::noteClosingLabel(std::string_view key, std::string_view value)
{
    Run& run = m_runs[m_current];
    if (!surelyNamesTraining(key) || m_labels.contains(lowerCase(key)) || !m_firstOpening)
        return false;
    if (!run.closingName.empty())
        return true;
    run.closingName = fmt::format("{}-{}", lowerCase(key), value.substr(0, 80));
    if (m_current > 0 && !m_runs[m_current - 1].closingName.empty() && run.heading.empty())
        rename(run.closingName);
    return true;
}

void Attempts::noteOpeningLine(std::string_view text)
{
    constexpr std::size_t longest = 160;
    constexpr std::size_t mostLines = 40;
    if (text.size() > longest)
        return;
    if (m_opening.size() == mostLines)
        m_opening.pop_front();
    m_opening.emplace_back(text);
}

bool Attempts::noteLabel(std::string_view key, std::string_view value)
{
    const bool isChosen = !m_splitBy.empty() && m_plan.hasChosenSplit;
    if (isChosen ? key != m_splitBy : !namesTraining(key))
        return false;
    std::string& known = m_labels[lowerCase(key)];
    value = value.substr(0, 80);
    return std::exchange(known, value) != value;
}

bool Attempts::differs(const Labels& earlier) const
{
    return std::ranges::any_of(m_labels, [&](const auto& label) {
        const auto known = earlier.find(label.first);
        return known == earlier.end() ? surelyNamesTraining(label.first) : known->second != label.second;
    });
}

std::string Attempts::nameBy(const Labels& labels) const
{
    std::vector<std::string> parts;
    for (const auto& [key, value] : labels) {
        if (m_varyingKeys.contains(key))
            parts.push_back(key == "model" && !isDigit(value[0]) ? value : key + "-" + value);
    }
    return parts.empty() ? "phase-1" : joined(parts, " ");
}

/// Returns whether the labels decided the run.
bool Attempts::followLabels(const ShapeState& shape, bool startsAgain, bool hasOwnLabel)
{
    const std::optional<Labels>& own = m_runs[m_current].labels;
    if (!own || !differs(*own))
        return false;
    // Trainings may take turns, as those of a parallel sweep do.
    for (std::size_t run = m_runs.size(); run-- > 0;) {
        const Run& known = m_runs[run];
        if (!known.labels || known.labels->empty() || differs(*known.labels))
            continue;
        if (!hasOwnLabel && !m_plan.hasChosenSplit && shape.last <= known.place)
            break;
        m_current = run;
        return true;
    }
    if (!startsAgain && !m_plan.hasChosenSplit)
        return false;
    std::set<std::string> keys;
    for (const auto& [key, value] : m_labels) {
        if (!own->contains(key) ? surelyNamesTraining(key) : own->at(key) != value)
            keys.insert(key);
    }
    // Lines at one step that differ only in their task are about one training.
    if (hasOwnLabel && !m_plan.hasChosenSplit && shape.motion == ShapeState::Motion::Same &&
        std::ranges::all_of(keys, mayNameSubject))
        return false;
    m_varyingKeys.merge(keys);
    if (m_runs.size() == 1)
        rename(nameBy(*own));
    begin(nameBy(m_labels));
    return true;
}

/// Returns whether a stage decided the run.
bool Attempts::followStages(const Row& row, const ShapeState& shape, std::string_view words, bool startsAgain)
{
    const Run& current = m_runs[m_current];
    if (shape.motion == ShapeState::Motion::Forward && shape.run != m_current && shape.run < m_runs.size() &&
        !(current.stage.empty() && m_runs[shape.run].stage.empty())) {
        m_current = shape.run;
        return true;
    }
    // Lines with new words count the training's own names from the beginning.
    const bool isNewStage = shape.motion == ShapeState::Motion::New && !words.empty() && row.counter &&
                            !row.counter->isBar && shape.last.first == current.place.first &&
                            shape.last.second <= current.place.second / 2 && current.place.second > 0 &&
                            hasStored(row.values.front().first);
    const std::string stage = isNewStage ? lowerCase(words) : startsAgain ? m_stage : "";
    if (stage.empty())
        return false;
    if (m_runs.size() == 1)
        rename("training");
    begin(stage);
    m_runs[m_current].stage = stage;
    return true;
}

/// The count starts again. Returns whether the lines between the attempts have made this one a run.
bool Attempts::followHeadings(bool isAnotherPass)
{
    const Run& run = m_runs[m_current];
    const auto [first, next] = m_firstOpening && !m_opening.empty()
                                   ? tellOpeningsApart(*m_firstOpening, m_opening, isAnotherPass)
                                   : std::pair<std::string, std::string>();
    if (next != run.heading && !(isAnotherPass && next.empty())) {
        if (m_runs.size() == 1)
            rename(first);
        begin(next.empty() ? m_contents.parsedRun().part : next);
        m_runs[m_current].heading = next;
        return true;
    }
    if (run.closingName.empty() || isAnotherPass)
        return false;
    if (m_runs.size() == 1)
        rename(run.closingName);
    begin(fmt::format("phase-{}", m_runs.size() + 1));
    return true;
}

/// The count starts again, and no label tells the attempts apart.
void Attempts::noteRestart()
{
    ++m_attempt;
    if (m_said.emplace(byAttempt).second)
        m_contents.alternatives.splits.emplace_back(byAttempt);
    if (m_splitBy == byAttempt)
        return begin(fmt::format("attempt-{}", m_runs.size() + 1));
    const std::optional<Progress>& reached = m_runs[m_current].progress;
    const RunDetails& details = parsedRun().details();
    const bool wasComplete = (reached && reached->total && reached->count >= *reached->total - 1) ||
                             details.stoppedEarlyOnPurpose || details.outcome;
    if (wasComplete && m_said.insert("complete").second)
        m_contents.complain("a training ran to its end, and was abandoned when another started from the beginning; "
                            "--split-by attempt makes a run of each");
    parsedRun().editDetails().stoppedEarlyOnPurpose = false;
}

std::optional<Attempts::Progress> Attempts::progressOf(const Row& row, std::optional<Step> epochTotal) const
{
    if (isHeldOut(row.label))
        return std::nullopt;
    // Beside an epoch, a counter's total is mostly that epoch's length.
    if (row.epoch && !row.epochName)
        return epochTotal ? std::optional(Progress{clampedStep(*row.epoch), epochTotal, true}) : std::nullopt;
    if (!row.counter || (row.counter->total && m_plan.validationTotals.contains(*row.counter->total)))
        return std::nullopt;
    return Progress{row.counter->count, row.counter->total};
}

bool Attempts::beginsPhase(const Row& row, const Progress& progress) const
{
    const std::optional<Progress>& reached = m_runs[m_current].progress;
    if (!reached || progress.count >= reached->count || progress.total == reached->total ||
        progress.isEpoch != reached->isEpoch)
        return false;
    // A resume may well plan for more epochs than the first launch did.
    if (progress.isEpoch)
        return progress.count <= 1;
    // Another library's lines may lag a little behind the trainer's.
    return progress.total || progress.count <= reached->count / 2 || hasStored(row.values.front().first);
}

void Attempts::followPhases(const Row& row, const Progress& progress)
{
    const std::optional<Progress> earlier =
        m_undecided && m_current > 0 ? m_runs[m_current - 1].progress : std::nullopt;
    const std::optional<Progress> own = m_runs[m_current].progress;
    const bool returns =
        earlier && progress.total && progress.total == earlier->total && m_current + 1 == m_runs.size();
    if (returns && !(own && own->total) && m_undecided->size() < mostUndecided) {
        // Only an evaluation line, which prints no total, made this look like a new phase. It is a resume.
        m_timesNamed.erase(parsedRun().part);
        m_runs.pop_back();
        m_contents.parsedRuns.pop_back();
        --m_current;
        const std::vector<Row> rows = std::exchange(m_undecided, std::nullopt).value();
        for (const Row& early : rows)
            m_runs[m_current].placer.add(early);
    } else if (returns && own && own->total && !progress.isEpoch && progress.count > earlier->count) {
        // The earlier count goes on, so what came between was a loop inside it.
        m_plan.reviseToHold(m_plan.validationTotals, *own->total);
    } else if (beginsPhase(row, progress)) {
        begin(fmt::format("phase-{}", m_runs.size() + 1));
        m_undecided.emplace();
    }
    if (m_undecided && !progress.total && m_undecided->size() < mostUndecided)
        m_undecided->push_back(row);
}

bool Attempts::choose(const Row& row, ShapeState& shape, std::string_view words, bool hasOwnLabel,
                      std::optional<Step> epochTotal)
{
    using enum ShapeState::Motion;
    const std::size_t runsBefore = m_runs.size();
    m_progress = row.ownPosition ? std::nullopt : progressOf(row, epochTotal);
    const bool hasPlace = shape.motion != None && !row.ownPosition;
    // An evaluation may count its own batches, so its count shows nothing.
    const bool trains = hasPlace && !(isHeldOut(row.label) && row.counter);
    const bool wasHere = trains && shape.attempt == m_attempt;
    const bool restarts = wasHere && shape.motion == ToStart;
    const bool startsAgain = restarts || (wasHere && shape.motion == Same && shape.last == shape.first);
    // Within one epoch, or on a bar, a count that starts again is mostly another pass over the data.
    const bool isAnotherPass =
        row.counter && (row.epoch ? row.epoch == m_runs[m_current].place.first : row.counter->isBar);
    const bool isDecided =
        ((hasPlace || m_plan.hasChosenSplit) && followLabels(shape, startsAgain, hasOwnLabel)) ||
        (trains && !isHeldOut(row.label) && followStages(row, shape, words, restarts)) ||
        (restarts && !isHeldOut(row.label) && m_splitBy != byAttempt && followHeadings(isAnotherPass));
    if (!isDecided && m_progress)
        followPhases(row, *m_progress);
    if (!isDecided && restarts && !isAnotherPass && m_runs.size() == runsBefore)
        noteRestart();
    Run& run = m_runs[m_current];
    if (!run.labels && (hasPlace || (m_plan.hasChosenSplit && !m_labels.empty())))
        run.labels = m_labels;
    if (trains && !isHeldOut(row.label)) {
        run.place = shape.last;
        m_stage.clear();
        if (!m_firstOpening)
            m_firstOpening = m_opening;
        m_opening.clear();
    }
    // Trainings that take turns share their steps, which says nothing against the counter.
    if (hasOwnLabel && shape.run != m_current)
        shape.step.reset();
    shape.attempt = m_attempt;
    shape.run = m_current;
    return m_runs.size() > runsBefore;
}

RowPlacer::Verdict Attempts::add(const Row& row)
{
    Run& run = m_runs[m_current];
    const RowPlacer::Verdict verdict = run.placer.add(row);
    if (run.placer.ranksDiffer() && m_said.insert("ranks").second)
        m_contents.complain(fmt::format("step {}: {}", run.placer.step(), RankFilter::remark));
    if (verdict == RowPlacer::Verdict::OfAnotherRank || !m_progress)
        return verdict;
    const auto [count, total, isEpoch] = *m_progress;
    run.progress = {count, total || !run.progress ? total : run.progress->total, isEpoch};
    ParsedRun& parsed = parsedRun();
    const bool isInSteps = count == run.placer.step() && isEpoch == (parsed.step.unit == StepMeaning::Unit::Epoch);
    if (const auto plan = isInSteps ? total : std::nullopt; total && plan != parsed.details().totalSteps)
        parsed.editDetails().totalSteps = plan;
    return verdict;
}

const RowPlacer* Attempts::settledPlacer() const
{
    const Run& run = m_runs[m_current];
    const bool isTentative = m_undecided && m_undecided->size() < mostUndecided && !(m_progress && m_progress->total);
    return isTentative || (m_runs.size() > 1 && run.labels && differs(*run.labels)) ? nullptr : &run.placer;
}

void Attempts::transfer(StateArchive& archive)
{
    archive(m_current, m_attempt, m_labels, m_varyingKeys, m_timesNamed, m_stage, m_opening, m_firstOpening,
            m_undecided, m_said);
    for (std::size_t i = 0; i < m_contents.parsedRuns.size(); ++i) {
        if (i == m_runs.size())
            m_runs.push_back({{RowPlacer::Origin::Console, m_contents.parsedRuns[i], m_plan, m_names}});
        archive(m_runs[i].placer, m_runs[i].labels, m_runs[i].stage, m_runs[i].heading, m_runs[i].closingName,
                m_runs[i].place, m_runs[i].progress);
    }
}

} // namespace stepwatch
