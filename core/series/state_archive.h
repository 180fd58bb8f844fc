#pragma once

#include "stepwatch/base/types.h"
#include "stepwatch/series/column_file.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

namespace stepwatch {

/// Saves a reader's state for a later process of the same build, or restores it; one function does both.
///
/// Plain values implement cereal's `serialize`. Types that hold points, JSON or references implement
/// `transfer(StateArchive&)`. Throws `std::runtime_error` for a state that cannot be saved, or does not fit on loading.
class StateArchive {
public:
    explicit StateArchive(std::ostream& bytes) : m_output(bytes) {}

    /// Makes an archive for loading. `columns` is the mapped file that holds the points.
    StateArchive(std::istream& bytes, ColumnFile::Mapping columns) : m_input(bytes), m_columns(std::move(columns)) {}

    bool isLoading() const { return m_input.has_value(); }

    const ColumnFile::Mapping& columns() const { return m_columns; }

    template <typename... Items>
    void operator()(Items&... items)
    {
        (transfer(items), ...);
    }

    /// Saves and returns `present`; when loading, returns the saved value instead.
    template <typename T>
    T value(T present)
    {
        transfer(present);
        return present;
    }

    /// Saves `present`; when loading, throws if it differs from the saved value.
    template <typename T>
    void requireSame(const T& present)
    {
        if (value(present) != present)
            throw std::runtime_error("the file is now read in another way");
    }

    /// Saves or restores each item of a list. Loading reuses the items that the list has already.
    template <typename List, typename Transfer>
    void each(List& list, const Transfer& transferOne)
    {
        list.resize(value(list.size()));
        for (auto& item : list)
            transferOne(item);
    }

    void json(Json& value);
    void json(std::shared_ptr<const Json>& value);

private:
    template <typename T>
    void transfer(T& item)
    {
        if constexpr (requires { item.transfer(*this); })
            item.transfer(*this);
        else if (m_input)
            (*m_input)(item);
        else if (m_output)
            (*m_output)(item);
    }

    std::optional<cereal::BinaryInputArchive> m_input;
    std::optional<cereal::BinaryOutputArchive> m_output;
    ColumnFile::Mapping m_columns;
};

} // namespace stepwatch
