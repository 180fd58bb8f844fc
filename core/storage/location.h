#pragma once

#include "stepwatch/storage/storage.h"

#include <memory>

namespace stepwatch {

/// A path, with the storage that it lies in. No two storages that are open at once spell a path alike, so the path
/// alone tells roots and runs apart.
class Location {
public:
    Location(std::shared_ptr<Storage> storage, std::string path)
        : m_storage(std::move(storage)), m_path(std::move(path))
    {}

    /// What a person means by `text`: a URL, `HOST:PATH` unless this machine has such a path, or else a path on this
    /// machine, made absolute. It makes no connection. Every call on the storage of a malformed address fails.
    static Location named(std::string_view text);

    /// Fails for a malformed address, and says why.
    static Result<void> check(std::string_view text);

    Storage& storage() const { return *m_storage; }

    const std::string& path() const { return m_path; }

    /// For reading a few files once, by way of their copies if it is remote. It never waits through an outage.
    std::shared_ptr<const Storage> forGlance() const;

    /// Another path in the same storage.
    Location at(std::string path) const { return {m_storage, std::move(path)}; }

private:
    std::shared_ptr<Storage> m_storage;
    std::string m_path;
};

} // namespace stepwatch
