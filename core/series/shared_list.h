#pragma once

#include <algorithm>
#include <memory>
#include <utility>

namespace stepwatch {

/// An append-only list whose copies are snapshots that cost one pointer.
///
/// Copies share a buffer. Only the original may append; it writes past the end of every copy, so other threads may
/// read theirs meanwhile.
template <typename T>
class SharedList {
public:
    std::size_t size() const { return m_size; }

    const T& operator[](std::size_t index) const { return m_items.get()[index]; }

    /// Returns the first `count` items, as a list that may be appended to instead of this one.
    SharedList first(std::size_t count) const
    {
        SharedList start = *this;
        // Other copies still read the items past the new end, so the next append must reallocate.
        if (count < m_size)
            start.m_size = start.m_capacity = count;
        return start;
    }

    void append(T item)
    {
        if (m_size == m_capacity) {
            m_capacity = std::max<std::size_t>(4, 2 * m_capacity);
            auto larger = std::make_shared<T[]>(m_capacity);
            std::copy_n(m_items.get(), m_size, larger.get());
            m_items = std::move(larger);
        }
        m_items.get()[m_size++] = std::move(item);
    }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        std::size_t size = m_size;
        archive(size);
        if (Archive::is_loading::value) {
            m_size = m_capacity = size;
            m_items = size == 0 ? nullptr : std::make_shared<T[]>(size);
        }
        for (std::size_t i = 0; i < size; ++i)
            archive(m_items.get()[i]);
    }

private:
    std::shared_ptr<T[]> m_items;
    std::size_t m_size = 0;
    std::size_t m_capacity = 0;
};

} // namespace stepwatch
