#pragma once

#include "stepwatch/model/media.h"
#include "stepwatch/model/media_content.h"

#include <bit>
#include <mutex>
#include <span>
#include <unordered_map>

namespace stepwatch {

/// A histogram cut down to what a chart needs, so that thousands can be held.
class Distribution {
public:
    static constexpr std::array<double, 5> percents{5, 25, 50, 75, 95};

    explicit Distribution(const Histogram& histogram);

    bool empty() const { return m_knots.empty(); }

    double min() const { return m_min; }

    double max() const { return m_max; }

    /// The value at `percents[which]`, computed from the whole histogram.
    double percentile(std::size_t which) const { return m_percentiles.at(which); }

    /// The share of all values that lies in each of `count` equal parts of a range.
    std::vector<double> shares(double low, double high, int count) const;

private:
    struct Knot {
        float offset = 0; ///< The distance from the median.
        float shareBelow = 0;
    };

    std::array<double, percents.size()> m_percentiles{};
    double m_min = 0;
    double m_max = 0;
    std::vector<Knot> m_knots;
};

/// The histograms that one chart has had read. Thread-safe.
class DistributionCache {
public:
    struct Entry {
        std::shared_ptr<const Distribution> distribution; ///< Null if it could not be read.
        std::string remark;                               ///< Then why not, and otherwise its caption.
        double readAt = 0;
    };

    /// Null for one that has not been read.
    std::shared_ptr<const Entry> find(const MediaItem& item) const;

    /// Waits for the files.
    void read(MediaReader reader, std::span<const MediaItem> items);

    /// Forgets the others, once they are many.
    void keepOnly(std::span<const MediaItem> items);

private:
    static std::uint64_t keyOf(const MediaItem& item) { return std::rotl(item.offset, 32) ^ item.checksum; }

    mutable std::mutex m_mutex;
    std::unordered_map<std::uint64_t, std::shared_ptr<const Entry>> m_entries;
};

} // namespace stepwatch
