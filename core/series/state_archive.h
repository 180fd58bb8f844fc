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

/// Writes a reader's state for a later process of the same build, or reads it back: one function does both.
///
/// Plain values have cereal's `serialize`. What holds points, JSON or references has `transfer(StateArchive&)`.
/// Throws `std::runtime_error` for a state that cannot be kept, or does not fit.
class StateArchive {
public:
    explicit StateArchive(std::ostream& bytes) : m_output(bytes) {}

    /// `columns` is where the points lie.
    StateArchive(std::istream& bytes, ColumnFile::Mapping columns) : m_input(bytes), m_columns(std::move(columns)) {}

    bool isLoading() const { return m_input.has_value(); }

    const ColumnFile::Mapping& columns() const { return m_columns; }

    template <typename... Items>
    void operator()(Items&... items)
    {
        (transfer(items), ...);
    }

    /// Returns what was saved.
    template <typename T>
    T value(T present)
    {
        transfer(present);
        return present;
    }

    /// For what the loading side has worked out for itself.
    template <typename T>
    void requireSame(const T& present)
    {
        if (value(present) != present)
            throw std::runtime_error("the file is now read in another way");
    }

    /// Items that are there already stay in their places.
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
