#pragma once

#include "stepwatch/model/gaps.h"
#include "stepwatch/series/shared_list.h"

#include <array>
#include <string>
#include <string_view>

namespace stepwatch {

enum class MediaKind { Image, Histogram, Text, Table, Audio, Curve };

/// As JSON spells them.
constexpr std::array<std::string_view, 6> mediaKindNames{"image", "histogram", "text", "table", "audio", "curve"};

inline std::string_view mediaKindName(MediaKind kind)
{
    return mediaKindNames.at(static_cast<std::size_t>(kind));
}

std::optional<MediaKind> mediaKindNamed(std::string_view name);

/// A log, and the name that an item has in it; or a folder, and the path of a file below that.
struct MediaPlace {
    std::string path;
    std::string key = {};

    bool operator==(const MediaPlace&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(path, key);
    }
};

/// Where one picture, text or the like lies. Its bytes are read only when somebody looks; see readItems.
struct MediaItem {
    enum class Form : std::uint8_t { File, EventValue, WandbItems, JournalLine, DiscoSamples };

    Step step = 0;
    std::shared_ptr<const MediaPlace> place = {};
    Form form = Form::File;
    std::uint32_t length = 0;
    std::uint64_t offset = 0;
    std::uint32_t checksum = 0; ///< Of those bytes, so that a rewritten log cannot pass others off for them.
    std::uint32_t part = 0;     ///< Among the items that those bytes hold.

    bool operator==(const MediaItem& other) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(step, place, form, length, offset, checksum, part);
    }
};

/// Items by step; a step may have several. A copy is a snapshot that shares them, and any thread may read it.
class MediaItems {
public:
    std::size_t size() const;

    bool empty() const { return m_stretches.empty(); }

    StepRange steps() const;

    /// Those from `first` to `last`, in the order of their steps, and then of their logging.
    std::vector<MediaItem> between(Step first, Step last) const;
    std::vector<MediaItem> all() const;

    /// The nearest steps that have an item.
    std::optional<Step> atOrBefore(Step step) const;
    std::optional<Step> atOrAfter(Step step) const;

    /// Never call it on a copy.
    void append(MediaItem item);
    /// Their steps may lie anywhere among those here.
    void add(const MediaItems& others);
    /// Removes and returns those at and after `step`.
    MediaItems takeFrom(Step step);
    /// The caller sees to it that no step overflows.
    MediaItems shifted(Step steps) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_stretches, m_isGrowing);
    }

private:
    /// Its steps never fall, and it is never empty.
    struct Stretch {
        SharedList<MediaItem> list;
        std::size_t from = 0;
        std::size_t to = 0;
        Step shift = 0;

        Step step(std::size_t index) const { return list[index].step + shift; }

        std::size_t lowerBound(Step wanted) const;
        std::size_t upperBound(Step wanted) const;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(list, from, to, shift);
        }
    };

    std::vector<Stretch> m_stretches;
    bool m_isGrowing = false; ///< The last stretch is this object's own, and ends where its list does.
};

/// All that one run has logged under one name that is no scalar.
struct MediaSeries {
    /// What the items' steps are.
    enum class Counting {
        Steps,   ///< The run's own.
        Numbers, ///< A count of their own, so they cannot be matched with the curves.
        None,    ///< They were given none.
        Unsure,  ///< Merging decides between the first two.
    };

    std::string name;
    MediaKind kind = MediaKind::Image;
    Counting counting = Counting::Steps;
    MediaItems items = {};
    MediaItems abandoned = {};
    double firstTime = notANumber; ///< In Unix seconds, as is the next.
    double lastTime = notANumber;
    Gaps gaps = {}; ///< Of the surviving items.

    void abandonFrom(Step step) { abandoned.add(items.takeFrom(step)); }

    StepRange stepsEver() const;

    /// "step 1,200", "no. 3", or nothing.
    std::string placeOf(Step step) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(name, kind, counting, items, abandoned, firstTime, lastTime);
    }
};

using MediaPtr = std::shared_ptr<const MediaSeries>;

/// What the series of several runs go by when they share a card.
struct MediaName {
    std::string name;
    MediaKind kind = MediaKind::Image;

    auto operator<=>(const MediaName&) const = default;
};

} // namespace stepwatch
