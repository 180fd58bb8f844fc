#include "stepwatch/storage/disk_reserve.h"

#include "stepwatch/base/limits.h"

#include <algorithm>

#include <sys/statvfs.h>

namespace stepwatch {
namespace {

using DiskStatus = struct statvfs;

bool leavesReserve(const DiskStatus& disk, std::uint64_t bytes)
{
    // A margin for rounding a write up to whole blocks, and for what other threads are writing meanwhile.
    constexpr std::uint64_t margin = limits::mebibyte;
    const std::uint64_t blockBytes = disk.f_frsize;
    const std::uint64_t reserve = std::min<std::uint64_t>(disk.f_blocks * blockBytes / 20, 2048 * limits::mebibyte);
    return (disk.f_blocks == 0 || disk.f_bavail * blockBytes >= reserve + margin + bytes) &&
           (disk.f_files == 0 || disk.f_favail > std::min<std::uint64_t>(disk.f_files / 20, 100'000));
}

} // namespace

bool diskHasRoomFor(int descriptor, std::uint64_t bytes)
{
    DiskStatus disk{};
    return ::fstatvfs(descriptor, &disk) != 0 || leavesReserve(disk, bytes);
}

bool diskHasRoomFor(const std::string& path, std::uint64_t bytes)
{
    DiskStatus disk{};
    return ::statvfs(path.c_str(), &disk) != 0 || leavesReserve(disk, bytes);
}

} // namespace stepwatch
