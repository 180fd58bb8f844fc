#include "stepwatch/record/machine/system_files.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <array>
#include <memory>

#include <dirent.h>
#include <fcntl.h>

namespace stepwatch::machine {

std::string textOf(const std::string& path)
{
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    std::array<char, 8192> buffer;
    while (file && text.size() < 4 * limits::mebibyte) {
        const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
        if (count <= 0)
            break;
        text.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return text;
}

std::string targetOf(const std::string& link)
{
    std::array<char, 512> buffer;
    const ssize_t count = ::readlink(link.c_str(), buffer.data(), buffer.size());
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::vector<Entry> entriesOf(const std::string& folder)
{
    std::vector<Entry> entries;
    const auto close = [](DIR* listing) { ::closedir(listing); };
    const std::unique_ptr<DIR, decltype(close)> listing(::opendir(folder.c_str()));
    while (const dirent* const entry = listing ? ::readdir(listing.get()) : nullptr) {
        if (entry->d_name[0] != '.')
            entries.push_back({entry->d_name, entry->d_ino, entry->d_type == DT_DIR});
    }
    return entries;
}

std::vector<std::string_view> wordsOf(std::string_view text)
{
    std::vector<std::string_view> words;
    while (!(text = trimmed(text)).empty()) {
        words.emplace_back(text.begin(), std::ranges::find_if(text, isSpace));
        text.remove_prefix(words.back().size());
    }
    return words;
}

std::optional<double> numberIn(const std::string& path)
{
    return parseDouble(trimmed(textOf(path)));
}

std::string_view lineAfter(std::string_view text, std::string_view key)
{
    for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
        const std::string_view rest = text.substr(at + key.size());
        if ((at == 0 || text[at - 1] == '\n') && !rest.empty() && isSpace(rest.front()))
            return trimmed(rest.substr(0, rest.find('\n')));
    }
    return {};
}

std::optional<double> numberAfter(std::string_view text, std::string_view key)
{
    const std::string_view line = lineAfter(text, key);
    const std::optional<double> number = parseDouble(line.substr(0, line.find(' ')));
    return number && line.ends_with("kB") ? *number * 1024 : number;
}

} // namespace stepwatch::machine
