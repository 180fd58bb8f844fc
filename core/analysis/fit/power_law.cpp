#include "stepwatch/analysis/fit/power_law.h"

#include "stepwatch/analysis/fit/least_squares.h"
#include "stepwatch/analysis/statistics.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/series/summary.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

namespace stepwatch {
namespace {

constexpr std::size_t lawParameters = 3;
constexpr double leastAlpha = 1e-3;
constexpr double greatestAlpha = 4;

} // namespace

std::string PowerLaw::formula() const
{
    return fmt::format("{} {} {:.4g} · x^−{}", shortNumber(e, 4), a < 0 ? "−" : "+", std::abs(a),
                       shortNumber(alpha, 4));
}

std::string Estimate::text() const
{
    // Enough digits to tell the ends apart, and no more.
    const int digits = static_cast<int>(std::clamp(std::log10(std::abs(value) / (high - low) + 1) + 2.5, 3.0, 6.0));
    return fmt::format("{} ({} to {})", shortNumber(value, digits), shortNumber(low, digits),
                       shortNumber(high, digits));
}

/// The transformed x, which tends to the logarithm as alpha tends to 0, so that nothing blows up there.
double PowerLawFit::placeOf(double x, double alpha) const
{
    return -std::expm1(-alpha * std::log(x / m_unit)) / alpha;
}

double PowerLawFit::valueOf(const Line& line, double x) const
{
    return line.level + line.slope * (placeOf(x, line.alpha) - line.middle);
}

PowerLawFit::Line PowerLawFit::lineWith(double alpha) const
{
    Line line{alpha};
    std::vector<double> places;
    for (const Datum& datum : m_data) {
        line.weights += datum.weight;
        line.middle += datum.weight * places.emplace_back(placeOf(datum.x, alpha));
        line.level += datum.weight * datum.y;
    }
    line.middle /= line.weights;
    line.level /= line.weights;
    for (std::size_t i = 0; i < places.size(); ++i) {
        places[i] -= line.middle;
        line.spread += m_data[i].weight * places[i] * places[i];
        line.slope += m_data[i].weight * places[i] * (m_data[i].y - line.level);
    }
    line.slope /= line.spread;
    for (std::size_t i = 0; i < places.size(); ++i)
        line.squares += m_data[i].weight * std::pow(m_data[i].y - line.level - line.slope * places[i], 2);
    return line;
}

/// Finds the best line, and lowers the weights of outliers as it goes.
PowerLawFit::Line PowerLawFit::bestLine()
{
    Line start = lineWith(leastAlpha);
    for (double alpha = 0.01; alpha < greatestAlpha; alpha *= 1.5)
        start = std::ranges::min(start, lineWith(alpha), {}, &Line::squares);
    const auto lineOf = [](std::span<const double> parameters) {
        return Line{std::clamp(parameters[0], leastAlpha, greatestAlpha), 0, parameters[1], parameters[2]};
    };
    const auto residuals = [&](std::span<const double> parameters, std::span<double> out) {
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = (m_data[i].y - valueOf(lineOf(parameters), m_data[i].x)) * std::sqrt(m_data[i].weight);
    };
    std::vector parameters{start.alpha, start.level - start.slope * start.middle, start.slope};
    std::vector<double> misses(m_data.size());
    double knee = infinity;
    // An outlier inflates the first guess of the scatter, so the knee is found in a few rounds.
    for (int round = 0; round < 6; ++round) {
        parameters = minimiseHuberLoss(residuals, m_data.size(), std::move(parameters), knee);
        residuals(parameters, misses);
        std::ranges::transform(misses, misses.begin(), [](double miss) { return std::abs(miss); });
        std::vector<double> sorted = misses;
        std::ranges::sort(sorted);
        // The law can pass exactly through three points, so the three smallest residuals say nothing about the scatter.
        const double scatter = 1.4826 * medianOf({sorted.begin() + lawParameters, sorted.end()});
        knee = std::max(2 * scatter, 1e-9 * std::abs(start.level) * std::sqrt(m_data.back().weight));
    }
    for (std::size_t i = 0; i < m_data.size(); ++i) {
        m_data[i].weight *= misses[i] > knee ? knee / misses[i] : 1;
        m_data[i].isOutlier = misses[i] > 2.5 * knee;
    }
    return lineWith(lineOf(parameters).alpha);
}

void PowerLawFit::findPlausibleLines(bool areSuccessive)
{
    double together = 0;
    for (std::size_t i = 1; areSuccessive && i < m_data.size(); ++i) {
        const auto missAt = [&](const Datum& datum) {
            return (datum.y - valueOf(m_best, datum.x)) * std::sqrt(datum.weight);
        };
        together += missAt(m_data[i - 1]) * missAt(m_data[i]);
    }
    // Points with correlated errors count as fewer points.
    const double correlation = together > 0 ? std::min(together / m_best.squares, 0.9) : 0;
    const std::size_t freedom = m_data.size() - lawParameters;
    const double allowance =
        std::pow(reachOf95Percent(freedom), 2) / static_cast<double>(freedom) * (1 + correlation) / (1 - correlation);
    m_mostSquares = m_best.squares * (1 + allowance);

    const auto furthestTowards = [&](double limit) {
        double inside = m_best.alpha;
        for (int round = 0; round < 30 && lineWith(limit).squares > m_mostSquares; ++round) {
            const double middle = std::midpoint(inside, limit);
            if (lineWith(middle).squares > m_mostSquares)
                limit = middle;
            else
                inside = middle;
        }
        return limit;
    };
    constexpr int stepsAside = 12;
    const double low = furthestTowards(leastAlpha);
    const double high = furthestTowards(greatestAlpha);
    for (int i = -stepsAside; i <= stepsAside; ++i)
        m_plausible.push_back(lineWith(
            std::lerp(m_best.alpha, i < 0 ? low : high, std::sin(std::abs(i) * std::numbers::pi / 2 / stepsAside))));
}

void PowerLawFit::judge(bool areSuccessive)
{
    if (m_data.size() == lawParameters + 1)
        m_warnings.emplace_back("4 points leave only one to judge the scatter by");
    const bool isPositive = std::ranges::all_of(m_data, [](const Datum& datum) { return datum.y > 0; });
    if (m_plausible.front().alpha <= leastAlpha)
        m_warnings.emplace_back("the points do not bend enough to show a floor, so e and alpha are not settled");
    else if (isPositive && m_law.a > 0 && m_law.e < 0)
        m_warnings.emplace_back("its floor is below 0, so it cannot hold far beyond the points");
    std::vector<std::string> outliers;
    for (const Datum& datum : m_data) {
        if (datum.isOutlier && !areSuccessive)
            outliers.push_back(datum.name);
    }
    if (!outliers.empty())
        m_warnings.push_back("far from the law, and given less weight: " + joined(outliers, ", "));
}

Result<PowerLawFit> PowerLawFit::through(std::vector<Datum> data, bool areSuccessive)
{
    std::ranges::stable_sort(data, {}, &Datum::x);
    std::size_t places = 0;
    Summary ys;
    for (std::size_t i = 0; i < data.size(); ++i) {
        // Seeds of one size may end a step or two apart.
        places += i == 0 || data[i].x > data[i - 1].x * 1.02 ? 1 : 0;
        ys.add(data[i].y);
    }
    if (places <= lawParameters)
        return failure(fmt::format("a power law with a floor needs points at 4 values of x or more, and there {} {}",
                                   places == 1 ? "is" : "are", places));
    if (ys.min == ys.max)
        return failure("every point has the same value");

    PowerLawFit fit;
    fit.m_unit = std::sqrt(data.front().x) * std::sqrt(data.back().x);
    fit.m_errsInProportion = ys.min > 0 && ys.max > 10 * ys.min;
    for (Datum& datum : data)
        datum.weight *= fit.m_errsInProportion ? 1 / (datum.y * datum.y) : 1;
    fit.m_data = std::move(data);
    const Line best = fit.m_best = fit.bestLine();
    const double explained = 1 - best.squares / (best.squares + best.slope * best.slope * best.spread);
    if (!(explained >= 0.8))
        return failure(fmt::format("the points follow no power law: the best explains only {:.0f}% of their variation",
                                   100 * std::fmax(explained, 0)));
    if (best.alpha >= greatestAlpha)
        return failure("the points follow no power law: they drop at once and then lie level");
    fit.m_law = {best.level + best.slope * (1 / best.alpha - best.middle),
                 -best.slope / best.alpha * std::pow(fit.m_unit, best.alpha), best.alpha};
    if (explained < 0.98)
        fit.m_warnings.push_back(
            fmt::format("a poor fit: it explains only {:.0f}% of the variation", std::floor(100 * explained)));
    fit.findPlausibleLines(areSuccessive);
    fit.judge(areSuccessive);

    // A curve may drift from the law. Estimate the drift by how far a fit to its first two thirds misses its end.
    if (const std::vector earlier(fit.m_data.begin(), fit.m_data.begin() + std::ssize(fit.m_data) * 2 / 3);
        areSuccessive && earlier.size() > lawParameters) {
        PowerLawFit trial = fit;
        trial.m_data = earlier;
        const double end = fit.m_data.back().x;
        // Doubled, since this is only one sample of that error.
        fit.m_drift = 2 * std::abs(fit.valueOf(trial.bestLine(), end) - fit.valueOf(best, end)) /
                      std::log(end / earlier.back().x);
    }
    return fit;
}

Estimate PowerLawFit::alpha() const
{
    return {m_law.alpha, m_plausible.front().alpha, m_plausible.back().alpha};
}

Estimate PowerLawFit::predict(double x) const
{
    const double value = valueOf(m_best, x);
    Estimate estimate{value, value, value};
    const double drift = m_drift * std::max(0.0, std::log(x / m_data.back().x));
    for (const Line& line : m_plausible) {
        const double away = placeOf(x, line.alpha) - line.middle;
        const double variance = (m_errsInProportion ? value * value : 1) + 1 / line.weights + away * away / line.spread;
        const double reach = std::sqrt(std::max(0.0, m_mostSquares - line.squares) * variance) + drift;
        estimate.low = std::min(estimate.low, valueOf(line, x) - reach);
        estimate.high = std::max(estimate.high, valueOf(line, x) + reach);
    }
    return estimate;
}

std::string PowerLawFit::warningFor(double x) const
{
    const double beyond = std::max(x / m_data.back().x, m_data.front().x / x);
    const double span = m_data.back().x / m_data.front().x;
    return beyond <= span ? ""
                          : fmt::format("{} lies a factor of {} beyond the points, which span only {}",
                                        shortNumber(x, 3), shortNumber(beyond, 2), shortNumber(span, 2));
}

} // namespace stepwatch
