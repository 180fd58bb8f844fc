#pragma once

#include "stepwatch/storage/storage.h"

struct zip;

namespace stepwatch {

/// What the header of one array in NumPy's format says.
struct ArrayHeader {
    static constexpr char objects = 'O';

    char kind = 0; ///< As in a dtype: `f`, `i`, `u`, `b`, `O` and so on. Zero for an array of records.
    std::size_t width = 0;
    bool isBigEndian = false;
    bool isFortran = false;
    std::vector<std::uint64_t> shape; ///< Without the dimensions of length 1.
    std::size_t dataOffset = 0;

    bool holdsNumbers() const;

    /// The number of elements, or the largest integer if there are more.
    std::uint64_t count() const;
};

/// The array of a `.npy` file, or those of a `.npz` file. It reads only what it is asked for, and never a pickle.
class ArrayFile {
public:
    /// `storage` must outlive the file.
    static Result<ArrayFile> open(const Storage& storage, const std::string& path);

    /// The arrays' names. That of a `.npy` file's only array is empty.
    const std::vector<std::string>& names() const { return m_names; }

    Result<ArrayHeader> header(std::size_t index) const;

    /// The values of an array that `holdsNumbers` in two dimensions at most, row by row. The caller bounds its `count`.
    Result<std::vector<double>> values(std::size_t index, const ArrayHeader& header) const;

private:
    ArrayFile(const Storage& storage, std::string path) : m_storage(&storage), m_path(std::move(path)) {}

    Result<std::string> firstBytes(std::size_t index, std::size_t length) const;

    const Storage* m_storage;
    std::string m_path;
    std::shared_ptr<zip> m_archive; ///< Null for a `.npy` file.
    std::vector<std::string> m_names;
};

} // namespace stepwatch
