#pragma once

#include "stepwatch/series/column_file.h"
#include "stepwatch/series/shared_list.h"

namespace stepwatch {

/// A SharedList whose first items may be stored in a ColumnFile, in pages. `base` is that file's mapping.
template <typename T>
class StoredList {
public:
    std::size_t size() const { return m_stored + m_held.size(); }

    /// The items from `index` on that are contiguous in memory; at least one.
    std::span<const T> from(const char* base, std::size_t index) const
    {
        if (index >= m_stored)
            return {&m_held[index - m_stored], size() - index};
        const auto* const page = reinterpret_cast<const T*>(base + m_pages[index / pageSize]);
        return {page + index % pageSize, std::min(pageSize - index % pageSize, m_stored - index)};
    }

    const T& at(const char* base, std::size_t index) const { return from(base, index).front(); }

    void append(const T& item) { m_held.append(item); }

    /// Writes out the full pages, or with `all` the last one too. Until the batch has finished, they cannot be read.
    void store(ColumnFile::Batch& batch, const char* base, bool all)
    {
        const std::size_t end = all ? size() : size() / pageSize * pageSize;
        if (end <= m_stored)
            return;
        // A last page that was not full is written again.
        StoredList moved;
        moved.m_pages = m_pages.first(m_stored / pageSize);
        moved.m_stored = end;
        for (std::size_t index = m_stored / pageSize * pageSize; index < end;) {
            if (index % pageSize == 0)
                moved.m_pages.append(batch.offset());
            const std::span<const T> items = from(base, index);
            const std::size_t count = std::min({items.size(), end - index, pageSize - index % pageSize});
            batch.add(items.first(count));
            index += count;
        }
        for (std::size_t index = end; index < size(); ++index)
            moved.append(at(base, index));
        *this = std::move(moved);
    }

    /// Saves or restores the list. All items must have been stored in the file first.
    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_pages, m_stored);
    }

private:
    static constexpr std::size_t pageSize = 128;

    SharedList<std::uint64_t> m_pages;
    std::size_t m_stored = 0;
    SharedList<T> m_held;
};

} // namespace stepwatch
