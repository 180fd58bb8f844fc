#include "stepwatch/analysis/sweep/importance.h"

#include <numeric>

namespace stepwatch {
namespace {

/// A partition of the runs into a few bins.
struct Factor {
    std::vector<std::size_t> keys; ///< Indices into the columns. These keys share the factor's importance.
    std::vector<std::uint32_t> binOf = {};
    std::size_t bins = 0;
};

/// Bins are numbered in order of first use, so that two keys which split the runs alike give equal lists.
Factor factorFrom(std::vector<std::size_t> keys, std::span<const std::size_t> codes)
{
    Factor factor{std::move(keys)};
    std::vector<std::uint32_t> binOfCode(std::ranges::max(codes) + 1);
    factor.binOf.reserve(codes.size());
    for (const std::size_t code : codes) {
        if (binOfCode[code] == 0)
            binOfCode[code] = static_cast<std::uint32_t>(++factor.bins);
        factor.binOf.push_back(binOfCode[code] - 1);
    }
    return factor;
}

/// Many different numbers, as a random search has, are cut into ranges.
Factor factorOf(const ConfigColumn& column, std::size_t place)
{
    const std::size_t runs = column.levelOf.size();
    const std::size_t levels = column.levels.size();
    std::vector<std::size_t> codes = column.levelOf;
    if (column.isNumeric() && (levels > 12 || 2 * levels > runs)) {
        const std::size_t ranges = std::clamp<std::size_t>(runs / 4, 2, 8);
        for (std::size_t& code : codes)
            code = code * ranges / levels;
    }
    return factorFrom({place}, codes);
}

Factor jointFactor(const Factor& a, const Factor& b)
{
    std::vector<std::size_t> codes(a.binOf.size());
    for (std::size_t run = 0; run < codes.size(); ++run)
        codes[run] = a.binOf[run] * b.bins + b.binOf[run];
    std::vector<std::size_t> keys = a.keys;
    keys.insert(keys.end(), b.keys.begin(), b.keys.end());
    return factorFrom(std::move(keys), codes);
}

/// The ranks of `values`, minus the mean rank. Ties get the same rank.
std::vector<double> centredRanks(std::span<const double> values)
{
    std::vector sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    std::vector<double> ranks;
    for (const double value : values) {
        const auto equal = std::ranges::equal_range(sorted, value);
        ranks.push_back(static_cast<double>((equal.begin() - sorted.begin()) - (sorted.end() - equal.end())) / 2);
    }
    return ranks;
}

/// An analysis of variance that takes one factor at a time.
class Explainer {
public:
    explicit Explainer(std::span<const double> badness)
        : m_left(centredRanks(badness)), m_total(squares()), m_freedom(static_cast<double>(badness.size()) - 1)
    {}

    /// Repeatedly takes the best of `factors` while it is significant, and credits its keys.
    void takeFrom(std::vector<Factor> factors, std::span<KeyImportance> keys)
    {
        const double needed = std::sqrt(2 * std::log(2 * static_cast<double>(factors.size())));
        while (!factors.empty()) {
            const double left = squares();
            const std::vector effects =
                transformed(factors, [&](const Factor& factor) { return effectOf(factor, left); });
            const auto best = std::ranges::max_element(
                effects, {}, [&](const Effect& effect) { return effect.sigmas > needed ? effect.gain : 0; });
            if (!(best->sigmas > needed) || left <= 1e-9 * m_total)
                return;
            const auto factor = factors.begin() + (best - effects.begin());
            for (const std::size_t key : factor->keys)
                keys[key].share += best->gain / m_total / static_cast<double>(factor->keys.size());
            for (std::size_t run = 0; run < m_left.size(); ++run)
                m_left[run] -= best->means[factor->binOf[run]];
            m_freedom -= static_cast<double>(factor->bins - 1);
            factors.erase(factor);
        }
    }

private:
    struct Effect {
        std::vector<double> means;
        double gain = 0;   ///< The sum of squares that the factor explains, less what chance would.
        double sigmas = 0; ///< The factor's F ratio as a normal deviate.
    };

    double squares() const { return std::inner_product(m_left.begin(), m_left.end(), m_left.begin(), 0.0); }

    Effect effectOf(const Factor& factor, double left) const
    {
        Effect effect{std::vector<double>(factor.bins)};
        std::vector<double> counts(factor.bins);
        for (std::size_t run = 0; run < m_left.size(); ++run) {
            effect.means[factor.binOf[run]] += m_left[run];
            counts[factor.binOf[run]] += 1;
        }
        double between = 0;
        for (std::size_t bin = 0; bin < factor.bins; ++bin) {
            effect.means[bin] /= counts[bin];
            between += counts[bin] * effect.means[bin] * effect.means[bin];
        }
        const auto used = static_cast<double>(factor.bins) - 1;
        const double spare = m_freedom - used;
        if (used < 1 || spare < 1)
            return effect;
        const double noise = std::max(left - between, 1e-12 * m_total) / spare;
        effect.gain = between - used * noise;
        // Paulson's approximation.
        const double root = std::cbrt(between / used / noise);
        const double a = 2 / (9 * used);
        const double b = 2 / (9 * spare);
        effect.sigmas = effect.gain > 0 ? ((1 - b) * root - (1 - a)) / std::sqrt(a + b * root * root) : 0;
        return effect;
    }

    std::vector<double> m_left;
    double m_total;
    double m_freedom;
};

std::vector<Factor> factorsOfSettings(std::span<const ConfigColumn> columns, std::span<KeyImportance> keys)
{
    std::vector<Factor> factors;
    for (std::size_t place = 0; place < columns.size(); ++place) {
        if (const ConfigColumn::Role role = columns[place].role; role != ConfigColumn::Role::Setting) {
            keys[place].remark = role == ConfigColumn::Role::Seed ? "a seed" : "only tells the runs apart";
            continue;
        }
        Factor factor = factorOf(columns[place], place);
        const auto twin = std::ranges::find(factors, factor.binOf, &Factor::binOf);
        if (twin == factors.end()) {
            factors.push_back(std::move(factor));
            continue;
        }
        keys[place].remark = "changes only together with " + columns[twin->keys.front()].key;
        keys[twin->keys.front()].remark = "changes only together with " + columns[place].key;
        twin->keys.push_back(place);
    }
    return factors;
}

} // namespace

std::vector<KeyImportance> importanceOf(std::span<const ConfigColumn> columns, std::span<const double> badness)
{
    constexpr std::size_t mostPaired = 12;
    std::vector<KeyImportance> keys;
    for (const ConfigColumn& column : columns)
        keys.push_back({column.key});
    if (badness.empty())
        return keys;
    std::vector<Factor> factors = factorsOfSettings(columns, keys);
    Explainer explainer(badness);
    explainer.takeFrom(factors, keys);

    std::ranges::stable_sort(factors, std::greater(),
                             [&](const Factor& factor) { return keys[factor.keys.front()].share; });
    std::vector<Factor> pairs;
    for (std::size_t a = 0; a < std::min(factors.size(), mostPaired); ++a) {
        for (std::size_t b = 0; b < a; ++b)
            pairs.push_back(jointFactor(factors[a], factors[b]));
    }
    explainer.takeFrom(std::move(pairs), keys);
    std::ranges::stable_sort(keys, std::greater(), &KeyImportance::share);
    return keys;
}

} // namespace stepwatch
