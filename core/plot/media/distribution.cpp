#include "stepwatch/plot/media/distribution.h"

#include "stepwatch/base/os/clock.h"

namespace stepwatch {

Distribution::Distribution(const Histogram& histogram) : m_min(histogram.quantile(0)), m_max(histogram.quantile(1))
{
    const double total = histogram.total();
    std::ranges::transform(percents, m_percentiles.begin(),
                           [&](double percent) { return histogram.quantile(percent / 100); });
    if (!(total > 0))
        return;
    // An edge is kept if the next would lie too far from the last kept, in value or in share.
    constexpr double finest = 1.0 / 64;
    constexpr double largest = std::numeric_limits<float>::max();
    const std::vector<double>& edges = histogram.edges;
    double below = 0;
    double keptEdge = 0;
    double keptBelow = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        const bool isEnd = i == 0 || i + 1 == edges.size();
        const double share = i + 1 < edges.size() ? histogram.counts[i] / total : 0;
        if (isEnd || below + share - keptBelow > finest || edges[i + 1] - keptEdge > finest * (m_max - m_min)) {
            m_knots.push_back({static_cast<float>(std::clamp(edges[i] - percentile(2), -largest, largest)),
                               static_cast<float>(below)});
            keptEdge = edges[i];
            keptBelow = below;
        }
        below += share;
    }
}

std::vector<double> Distribution::shares(double low, double high, int count) const
{
    std::vector<double> shares;
    auto next = m_knots.begin();
    double before = 0;
    for (int i = 0; i <= count && !empty(); ++i) {
        const double offset = low + (high - low) * i / count - percentile(2);
        next = std::find_if(next, m_knots.end(), [&](const Knot& knot) { return knot.offset >= offset; });
        double below = next == m_knots.end() ? 1 : 0;
        if (next != m_knots.end() && next != m_knots.begin()) {
            const Knot& last = *std::prev(next);
            below = last.shareBelow + (next->shareBelow - last.shareBelow) * (offset - last.offset) /
                                          (static_cast<double>(next->offset) - last.offset);
        }
        if (i > 0)
            shares.push_back(std::max(0.0, below - before));
        before = below;
    }
    shares.resize(static_cast<std::size_t>(count));
    return shares;
}

std::shared_ptr<const DistributionCache::Entry> DistributionCache::find(const MediaItem& item) const
{
    const std::scoped_lock lock(m_mutex);
    const auto found = m_entries.find(keyOf(item));
    return found == m_entries.end() ? nullptr : found->second;
}

void DistributionCache::read(MediaReader reader, std::span<const MediaItem> items)
{
    const MediaItem* item = items.data();
    for (const Result<MediaContent>& content : reader(MediaKind::Histogram, items)) {
        auto entry = std::make_shared<const Entry>(
            Entry{content ? std::make_shared<const Distribution>(content->histogram) : nullptr,
                  content ? content->caption : content.error().message, Clock::system().steady()});
        const std::scoped_lock lock(m_mutex);
        m_entries[keyOf(*item++)] = std::move(entry);
    }
}

void DistributionCache::keepOnly(std::span<const MediaItem> items)
{
    const std::scoped_lock lock(m_mutex);
    if (m_entries.size() <= 2 * items.size() + 10'000)
        return;
    auto all = std::exchange(m_entries, {});
    for (const MediaItem& item : items)
        m_entries.insert(all.extract(keyOf(item)));
}

} // namespace stepwatch
