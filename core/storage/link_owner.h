#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/text/text.h"

#include <sys/stat.h>

namespace stepwatch {

inline Error refusedLink()
{
    return {"it is another user's link to what may be private, so it is not followed; open its target if you trust it",
            Error::Code::RefusedLink};
}

struct Permissions {
    std::uint32_t user = 0;
    std::uint32_t group = 0;
    std::uint32_t mode = 0;
};

/// Whether `viewer` may follow a link. Another user's is followed only to what that user could read too: otherwise a
/// link named `config.json` in a shared folder would put the viewer's private file into a report.
///
/// `target` is absolute, with no links in it. `permissionsOf` is asked about it and the folders above it.
template <typename Lookup>
bool mayFollowLink(std::uint32_t viewer, const Permissions& link, std::string_view target, const Lookup& permissionsOf)
{
    constexpr std::uint32_t root = 0;
    constexpr std::uint32_t read = 4;
    constexpr std::uint32_t search = 1;
    if (link.user == viewer || link.user == root)
        return true;
    const Permissions end = permissionsOf(std::string(target));
    if (end.user == link.user)
        return true;
    // The viewer's private files may lie anywhere below such a folder.
    if (S_ISDIR(end.mode) && (end.user == viewer || end.user == root))
        return false;
    for (std::string_view part = target; part.size() > 1; part = folderOf(part)) {
        const Permissions found = part == target ? end : permissionsOf(std::string(part));
        const std::uint32_t granted = found.mode >> (found.user == link.user     ? 6U
                                                     : found.group == link.group ? 3U
                                                                                 : 0U);
        if ((granted & (part == target ? read : search)) == 0)
            return false;
    }
    return true;
}

} // namespace stepwatch
