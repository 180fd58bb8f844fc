#include "stepwatch/query/kernels.h"

#include <functional>

namespace stepwatch {
namespace {

template <typename Apply>
void mapValues(Values x, std::span<double> out, Apply apply)
{
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = apply(x[i]);
}

template <typename Apply>
void combineValues(Values x, Values y, std::span<double> out, Apply apply)
{
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = apply(x[i], y[i]);
}

template <typename Apply>
void foldValues(std::span<const Values> inputs, std::span<double> out, Apply apply)
{
    std::ranges::copy(inputs.front(), out.begin());
    for (const Values input : inputs.subspan(1))
        combineValues(out, input, out, apply);
}

void takeMeans(std::span<const Values> inputs, std::span<double> out)
{
    foldValues(inputs, out, std::plus());
    mapValues(out, out, [count = static_cast<double>(inputs.size())](double sum) { return sum / count; });
}

void takeDeviations(std::span<const Values> inputs, std::span<double> out)
{
    std::vector<double> means(out.size());
    takeMeans(inputs, means);
    std::ranges::fill(out, 0);
    for (const Values input : inputs) {
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] += (input[i] - means[i]) * (input[i] - means[i]);
    }
    mapValues(out, out, [count = static_cast<double>(inputs.size())](double sum) { return std::sqrt(sum / count); });
}

void takeMedians(std::span<const Values> inputs, std::span<double> out)
{
    std::vector<double> row(inputs.size());
    const auto middle = row.begin() + std::ssize(row) / 2;
    for (std::size_t i = 0; i < out.size(); ++i) {
        std::ranges::transform(inputs, row.begin(), [i](Values input) { return input[i]; });
        if (std::ranges::any_of(row, [](double value) { return std::isnan(value); })) {
            out[i] = notANumber;
            continue;
        }
        std::ranges::nth_element(row, middle);
        out[i] = row.size() % 2 == 1 ? *middle : *std::max_element(row.begin(), middle) / 2 + *middle / 2;
    }
}

} // namespace

void applyToEachPoint(Operation operation, std::span<const Values> inputs, std::span<double> out)
{
    const auto map = [&](auto apply) { mapValues(inputs[0], out, apply); };
    const auto combine = [&](auto apply) { combineValues(inputs[0], inputs[1], out, apply); };
    using enum Operation;
    switch (operation) {
    case Negate:
        return map(std::negate());
    case Add:
        return combine(std::plus());
    case Subtract:
        return combine(std::minus());
    case Multiply:
        return combine(std::multiplies());
    case Divide:
        return combine(std::divides());
    // pow makes 1 of NaN ^ 0.
    case Power:
        return combine([](double x, double y) {
            return std::isunordered(x, y) ? notANumber : y == 2 ? x * x : std::pow(x, y);
        });
    case Less:
        return combine(std::less());
    case LessOrEqual:
        return combine(std::less_equal());
    case Greater:
        return combine(std::greater());
    case GreaterOrEqual:
        return combine(std::greater_equal());
    case Equal:
        return combine(std::equal_to());
    case NotEqual:
        return combine(std::not_equal_to());
    case Not:
        return map([](double x) { return !isTrue(x); });
    case And:
        return combine([](double x, double y) { return isTrue(x) && isTrue(y); });
    case Or:
        return combine([](double x, double y) { return isTrue(x) || isTrue(y); });
    case Exp:
        return map([](double x) { return std::exp(x); });
    case Log:
        return map([](double x) { return std::log(x); });
    case Log2:
        return map([](double x) { return std::log2(x); });
    case Log10:
        return map([](double x) { return std::log10(x); });
    case Sqrt:
        return map([](double x) { return std::sqrt(x); });
    case Abs:
        return map([](double x) { return std::abs(x); });
    case Mean:
        return takeMeans(inputs, out);
    case Median:
        return takeMedians(inputs, out);
    case Min:
        return foldValues(inputs, out, [](double x, double y) { return x < y || std::isnan(x) ? x : y; });
    case Max:
        return foldValues(inputs, out, [](double x, double y) { return x > y || std::isnan(x) ? x : y; });
    case Sum:
        return foldValues(inputs, out, std::plus());
    case Std:
        return takeDeviations(inputs, out);
    default:
        return;
    }
}

void RunningValue::advance(const PointColumns& places, Values values, bool isProvisional, PointColumns& out)
{
    if (dropsPoints())
        return takeDifferences(places, values, isProvisional, out);
    out.values.resize(values.size());
    if (m_operation == Operation::Rolling)
        return roll(values, isProvisional, out.values);

    double running = m_running;
    Tally tally = m_tally;
    const auto run = [&](auto next) {
        mapValues(values, out.values,
                  [&](double value) { return running = std::isnan(value) ? running : next(value); });
    };
    if (m_operation == Operation::CumMin)
        run([&](double value) { return running <= value ? running : value; });
    else if (m_operation == Operation::CumMax)
        run([&](double value) { return running >= value ? running : value; });
    else if (m_operation == Operation::CumSum)
        run([&](double value) { return tally.sum += value; });
    else
        run([&, weight = m_parameter](double value) {
            // As in TensorBoard, an infinity is skipped too, since it would never fade from the average.
            if (std::isinf(value))
                return running;
            tally = {tally.sum * weight + value, tally.count * weight + 1};
            return tally.sum / tally.count;
        });
    if (!isProvisional) {
        m_running = running;
        m_tally = tally;
    }
}

void RunningValue::roll(Values values, bool isProvisional, std::span<double> out)
{
    const auto length = static_cast<std::size_t>(m_parameter);
    const auto with = [](Tally tally, double value) {
        return std::isnan(value) ? tally : Tally{tally.sum + value, tally.count + 1};
    };
    while (!values.empty()) {
        const std::size_t held = m_block.size();
        const std::size_t count = std::min(values.size(), length - held);
        Tally head = m_tally;
        for (std::size_t i = 0; i < count; ++i) {
            head = with(head, values[i]);
            const Tally tail = m_tails.empty() ? Tally() : m_tails[held + i];
            out[i] = (head.sum + tail.sum) / (head.count + tail.count);
        }
        if (isProvisional)
            return;
        m_tally = head;
        m_block.insert(m_block.end(), values.data(), values.data() + count);
        values = values.subspan(count);
        out = out.subspan(count);
        if (m_block.size() < length)
            return;
        m_tails.resize(length);
        Tally tail;
        for (std::size_t i = length; i-- > 0; tail = with(tail, m_block[i]))
            m_tails[i] = tail;
        m_block.clear();
        m_tally = {};
    }
}

void RunningValue::takeDifferences(const PointColumns& places, Values values, bool isProvisional, PointColumns& out)
{
    const bool isRate = m_operation == Operation::Rate;
    std::optional<Point> previous = m_previous;
    out.steps.resize(values.size());
    out.values.resize(values.size());
    out.times.resize(places.times.size());
    std::size_t kept = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Point point{places.steps[i], values[i], places.times.empty() ? notANumber : places.times[i]};
        // Clocks in whole seconds give many points one time, and a rate runs from the first of those.
        if (isRate && (std::isnan(point.time) || (previous && point.time == previous->time)))
            continue;
        if (previous && (!isRate || point.time > previous->time)) {
            const double change = point.value - previous->value;
            out.steps[kept] = point.step;
            out.values[kept] = isRate ? change / (point.time - previous->time) : change;
            if (!out.times.empty())
                out.times[kept] = point.time;
            ++kept;
        }
        previous = point;
    }
    out.steps.resize(kept);
    out.values.resize(kept);
    out.times.resize(std::min(kept, out.times.size()));
    if (!isProvisional)
        m_previous = previous;
}

} // namespace stepwatch
