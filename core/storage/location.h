#pragma once

#include "stepwatch/storage/storage.h"

#include <memory>

namespace stepwatch {

/// A path together with its storage. No two open storages use the same path, so the path alone identifies a root or a
/// run.
class Location {
public:
    Location(std::shared_ptr<Storage> storage, std::string path)
        : m_storage(std::move(storage)), m_path(std::move(path))
    {}

    /// Interprets what a person typed: a URL; `HOST:PATH`, unless that exists locally; or else a local path, made
    /// absolute. It makes no connection. For a malformed address, every call on the storage fails.
    static Location named(std::string_view text);

    /// Fails for a malformed address, and says why.
    static Result<void> check(std::string_view text);

    Storage& storage() const { return *m_storage; }

    const std::string& path() const { return m_path; }

    /// A storage for reading a few files once, through the cache if they are remote. It never waits out an outage.
    std::shared_ptr<const Storage> forOneOffReads() const;

    /// Another path in the same storage.
    Location at(std::string path) const { return {m_storage, std::move(path)}; }

private:
    std::shared_ptr<Storage> m_storage;
    std::string m_path;
};

} // namespace stepwatch
