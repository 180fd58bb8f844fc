#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Reads the kernel's small text files. A file that is missing or unreadable reads as empty, since processes come and
/// go, and not every system has /proc.
namespace stepwatch::machine {

std::string textOf(const std::string& path);
std::string targetOf(const std::string& link);

struct Entry {
    std::string name;
    std::uint64_t inode = 0;
    bool isFolder = false;
};

std::vector<Entry> entriesOf(const std::string& folder);

/// The parts of `text` between runs of white space.
std::vector<std::string_view> wordsOf(std::string_view text);

/// The number that a file such as `memory.max` holds; nullopt for `max`.
std::optional<double> numberIn(const std::string& path);

/// The rest of the line that starts with `key` and white space.
std::string_view lineAfter(std::string_view text, std::string_view key);

/// The number on that line. One that is followed by `kB` is converted to bytes.
std::optional<double> numberAfter(std::string_view text, std::string_view key);

} // namespace stepwatch::machine
