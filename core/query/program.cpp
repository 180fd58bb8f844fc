#include "stepwatch/query/program.h"

#include <map>

namespace stepwatch {
namespace {

std::size_t copyWithInputs(const Program& whole, std::size_t place, Program& part,
                           std::map<std::size_t, std::size_t>& copied)
{
    if (const auto known = copied.find(place); known != copied.end())
        return known->second;
    Instruction instruction = whole[place];
    for (std::size_t& input : instruction.inputs)
        input = copyWithInputs(whole, input, part, copied);
    part.push_back(std::move(instruction));
    return copied[place] = part.size() - 1;
}

/// Picks from `values`, which are at the steps `from`, those at the steps `wanted`.
void gather(std::span<const Step> from, Values values, std::span<const Step> wanted, std::vector<double>& out)
{
    out.resize(values.empty() ? 0 : wanted.size());
    for (std::size_t i = 0, source = 0; i < out.size(); ++i) {
        while (from[source] < wanted[i])
            ++source;
        out[i] = values[source];
    }
}

} // namespace

Program programFor(const Program& whole, std::size_t result)
{
    Program part;
    std::map<std::size_t, std::size_t> copied;
    copyWithInputs(whole, result, part, copied);
    return part;
}

Gaps gapsOf(const Program& program, std::size_t column)
{
    Gaps gaps;
    for (const Instruction& instruction : programFor(program, column)) {
        for (const StepRange gap : instruction.metric ? instruction.metric->gaps : Gaps()) {
            if (std::ranges::find(gaps, gap) == gaps.end())
                gaps.push_back(gap);
        }
    }
    return gaps;
}

bool ProgramRunner::goesOnWith(const Program& program) const
{
    if (!m_provisional || program.size() != m_program.size())
        return false;
    for (std::size_t i = 0; i < program.size(); ++i) {
        const Instruction& now = program[i];
        const Instruction& before = m_program[i];
        if (now.kind != before.kind || now.operation != before.operation || now.inputs != before.inputs ||
            !sameValue(now.number, before.number))
            return false;
        if (now.metric == before.metric)
            continue;
        const Series& points = now.metric->points;
        const std::size_t consumed = m_columns[i].consumed;
        if (points.sharedPrefix(before.metric->points) < consumed || points.lowerBound(*m_provisional) != consumed ||
            consumed == points.size() ||
            !std::ranges::equal(now.metric->gaps, before.metric->gaps, {}, &StepRange::first, &StepRange::first))
            return false;
    }
    return true;
}

void ProgramRunner::startAgain()
{
    m_result = {};
    // The file never shrinks, so each new start costs it a whole result.
    if (std::exchange(m_hasMoved, false))
        m_updatesBeforeMoving *= 2;
    m_columns = std::vector<Column>(m_program.size());
    for (std::size_t i = 0; i < m_program.size(); ++i) {
        if (m_program[i].kind == Instruction::Kind::Apply && goesAlongSteps(m_program[i].operation))
            m_columns[i].running.emplace(m_program[i].operation, m_program[i].number);
    }
}

Series ProgramRunner::update(Program program)
{
    const bool goesOn = goesOnWith(program);
    Step start = goesOn ? *m_provisional : std::numeric_limits<Step>::min();
    m_program = std::move(program);
    // Clear this until the end, so that a failure on the way leaves nothing that counts as done.
    m_provisional.reset();
    m_updatesInARow = goesOn ? m_updatesInARow + 1 : 0;
    if (!goesOn)
        startAgain();
    for (std::size_t i = 0; i < m_program.size(); ++i) {
        if (m_columns[i].running)
            m_columns[i].gaps = gapsOf(m_program, i);
    }

    // A result lies at steps that every metric has, so none lies past the end of the shortest.
    Step last = std::numeric_limits<Step>::max();
    for (const Instruction& instruction : m_program) {
        if (instruction.metric && instruction.metric->points.empty())
            return {};
        last = instruction.metric ? std::min(last, instruction.metric->points.back().step) : last;
    }

    while (start < last) {
        start = endOfBatch(start, last);
        runUpTo(start - 1, false);
    }
    runUpTo(last, true);
    m_provisional = last;
    for (Column& column : m_columns)
        column.own = {};
    m_gathered.clear();
    return m_result.snapshot().points;
}

/// A batch stays in the processor's cache, and spans no gap.
Step ProgramRunner::endOfBatch(Step start, Step last) const
{
    const std::size_t batch = std::clamp<std::size_t>(500'000 / m_program.size(), 4, 1024);
    Step end = last;
    for (std::size_t i = 0; i < m_program.size(); ++i) {
        const std::size_t next = m_columns[i].consumed + batch;
        if (m_program[i].metric && next < m_program[i].metric->points.size())
            end = std::min(end, m_program[i].metric->points.step(next));
        for (const StepRange gap : m_columns[i].gaps)
            end = gap.first > start ? std::min(end, gap.first) : end;
    }
    return end;
}

void ProgramRunner::moveTo(ColumnFile& file)
{
    if (PointLog* const log = &m_result.log(); log->heldInFullChunks() > 0 && m_updatesInARow >= m_updatesBeforeMoving)
        m_hasMoved = PointLog::moveTo(file, {&log, 1}, false);
}

void ProgramRunner::runUpTo(Step last, bool isProvisional)
{
    for (std::size_t i = 0; i < m_program.size(); ++i) {
        Column& column = m_columns[i];
        if (const MetricPtr& metric = m_program[i].metric) {
            const std::size_t end = metric->points.upperBound(last);
            metric->points.copyTo(column.own, column.consumed, end);
            column.places = &column.own;
            column.consumed = isProvisional ? column.consumed : end;
        } else if (m_program[i].kind != Instruction::Kind::Constant) {
            execute(m_program[i], column, isProvisional);
        }
    }
    const Column& result = m_columns.back();
    m_result.add(result.places->steps, result.own.values, result.places->times);
}

void ProgramRunner::execute(const Instruction& instruction, Column& column, bool isProvisional)
{
    const std::vector<Values> inputs = join(instruction, column);
    const PointColumns& places = *column.places;
    if (column.running) {
        if (!places.steps.empty()) {
            if (column.lastStep && hasGapBetween(*column.lastStep, places.steps.front(), column.gaps))
                column.running->passGap();
            column.lastStep = isProvisional ? column.lastStep : places.steps.back();
        }
        column.running->advance(places, inputs.front(), isProvisional, column.own);
        column.places = column.running->dropsPoints() ? &column.own : &places;
        return;
    }
    std::vector<double>& values = column.own.values;
    values.resize(places.size());
    if (instruction.kind == Instruction::Kind::Apply) {
        applyToEachPoint(instruction.operation, inputs, values);
    } else if (instruction.kind == Instruction::Kind::StepsOf) {
        std::ranges::transform(places.steps, values.begin(), [](Step step) { return static_cast<double>(step); });
    } else {
        std::ranges::fill(values, notANumber);
        std::ranges::transform(places.times, values.begin(), [&](double time) { return time - instruction.number; });
    }
}

/// Gives `result` the steps that all its inputs have, and returns their values there.
std::vector<Values> ProgramRunner::join(const Instruction& instruction, Column& result)
{
    const PointColumns* timed = nullptr;
    result.places = nullptr;
    for (const std::size_t input : instruction.inputs) {
        const PointColumns* const places = m_columns[input].places;
        if (places == nullptr)
            continue;
        timed = timed == nullptr || timed->times.empty() ? places : timed;
        if (result.places == nullptr) {
            result.places = places;
        } else if (places != result.places && places->steps != result.places->steps) {
            std::vector<Step> shared;
            std::ranges::set_intersection(result.places->steps, places->steps, std::back_inserter(shared));
            result.own.steps = std::move(shared);
            result.places = &result.own;
        }
    }
    if (result.places == &result.own)
        gather(timed->steps, timed->times, result.own.steps, result.own.times);
    else
        result.places = timed;

    const std::vector<Step>& steps = result.places->steps;
    std::vector<Values> inputs;
    m_gathered.resize(std::max(m_gathered.size(), instruction.inputs.size()));
    for (const std::size_t input : instruction.inputs) {
        Column& column = m_columns[input];
        if (column.places == nullptr)
            column.own.values.resize(steps.size(), m_program[input].number);
        if (column.own.values.size() == steps.size()) {
            inputs.emplace_back(column.own.values);
        } else {
            gather(column.places->steps, column.own.values, steps, m_gathered[inputs.size()]);
            inputs.emplace_back(m_gathered[inputs.size()]);
        }
    }
    return inputs;
}

} // namespace stepwatch
