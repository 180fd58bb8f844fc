#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/model/media.h"

#include <map>

namespace stepwatch {

/// Notes where some bytes lie in a log, with their checksum.
MediaItem itemInLog(MediaItem::Form form, std::uint64_t offset, std::string_view bytes);

/// The media of one file, while it is being read. Not thread-safe.
class MediaTable {
public:
    using Id = std::size_t;
    static constexpr Id refused = std::numeric_limits<Id>::max();

    /// Gives `refused`, which takes no items, past a limit. A name that another kind has already gets this kind's
    /// added. `log` is the path for items that come with no place of their own.
    Id idOf(std::string_view name, MediaKind kind, const std::string& log = {});

    /// A step may have any number of items. A lower one abandons those at and after it.
    void add(Id id, MediaItem item, double time = notANumber);

    /// For a writer that puts step 0 where it was given none: that begins a resume only if the next step goes back too.
    void takeZeroForNoStep() { m_zeroMayBeNoStep = true; }

    void setCounting(Id id, MediaSeries::Counting counting);
    void abandonFrom(Step step);

    /// Counts something that no card can show. `noun` is in the singular.
    void noteUnshown(std::string_view noun, std::size_t count = 1);

    bool empty() const { return m_entries.empty(); }

    /// Of what was refused or cannot be shown; empty if there is none.
    std::string omissions() const;

    /// A series that did not change keeps its pointer.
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
        MediaItems strayZeros = {}; ///< Since the last item that had a step.
        Step lastStep = std::numeric_limits<Step>::min();
        MediaPtr published = {}; ///< Null while it is out of date.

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
