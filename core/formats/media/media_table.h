#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/model/media.h"

#include <map>

namespace stepwatch {

/// Makes an item that refers to `bytes` at `offset` in a log, with their checksum.
MediaItem itemInLog(MediaItem::Form form, std::uint64_t offset, std::string_view bytes);

/// The media of one file, while it is being read. Not thread-safe.
class MediaTable {
public:
    using Id = std::size_t;
    static constexpr Id refused = std::numeric_limits<Id>::max();

    /// Returns the id of a series, or `refused` past a limit; items added under `refused` are ignored. If another kind
    /// of media has the name already, this kind's name is appended to it. `log` is the path for items that have no
    /// place.
    Id idOf(std::string_view name, MediaKind kind, const std::string& log = {});

    /// Adds an item. A step may have any number of items. Going back to a lower step abandons the items from that step
    /// on.
    void add(Id id, MediaItem item, double time = notANumber);

    /// Call for a writer that uses step 0 to mean "no step". Step 0 then begins a resume only if the next step is low
    /// too.
    void takeZeroForNoStep() { m_zeroMayBeNoStep = true; }

    void setCounting(Id id, MediaSeries::Counting counting);
    void abandonFrom(Step step);

    /// Counts logged values of a kind that no card can show. `noun` is in the singular.
    void noteUnshown(std::string_view noun, std::size_t count = 1);

    bool empty() const { return m_entries.empty(); }

    /// Describes the media that were refused or cannot be shown; empty if there are none.
    std::string omissions() const;

    /// Returns immutable copies of all series. A series that has not changed keeps its pointer.
    std::vector<MediaPtr> snapshot();

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_entries, m_idBySpelling, m_idByName, m_unshown, m_zeroMayBeNoStep, m_hasRefused);
    }

private:
    struct Entry {
        MediaSeries series;
        std::shared_ptr<const MediaPlace> place;
        MediaItems strayZeros = {}; ///< Items at step 0 since the last item that had a real step.
        Step lastStep = std::numeric_limits<Step>::min();
        MediaPtr published = {}; ///< The last snapshot of `series`; null once that is out of date.

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(series, place, strayZeros, lastStep);
        }
    };

    std::vector<Entry> m_entries;
    std::array<TextMap<Id>, mediaKindNames.size()> m_idBySpelling;
    TextMap<Id> m_idByName;
    std::map<std::string, std::size_t, std::less<>> m_unshown;
    bool m_zeroMayBeNoStep = false;
    bool m_hasRefused = false;
};

} // namespace stepwatch
