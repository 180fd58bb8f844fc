#include "tests/support/files.h"

#include "stepwatch/base/text/text.h"

#include <QProcess>

#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace stepwatch::testing {
namespace {

void put(const std::string& path, std::string_view bytes, std::ios::openmode mode)
{
    std::filesystem::create_directories(folderOf(path));
    std::ofstream(path, mode | std::ios::binary) << bytes;
}

} // namespace

std::string ScratchFolder::path(std::string_view name) const
{
    return joinPath(m_folder.path().toStdString(), name);
}

bool ScratchFolder::linkAsAnotherUser(std::string_view name, std::string_view target) const
{
    constexpr uid_t nobody = 65534;
    std::filesystem::create_directories(folderOf(path(name)));
    std::filesystem::create_symlink(path(target), path(name));
    return ::geteuid() == 0 && ::lchown(path(name).c_str(), nobody, nobody) == 0;
}

void ScratchFolder::write(std::string_view name, std::string_view bytes) const
{
    put(path(name), bytes, std::ios::trunc);
}

void ScratchFolder::append(std::string_view name, std::string_view bytes) const
{
    put(path(name), bytes, std::ios::app);
}

std::string ScratchFolder::read(std::string_view name) const
{
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

bool ScratchFolder::has(std::string_view name) const
{
    return std::filesystem::exists(path(name));
}

CommandResult runCommand(const std::string& program, const std::vector<std::string>& arguments, std::string_view input)
{
    QStringList words;
    for (const std::string& argument : arguments)
        words << QString::fromStdString(argument);
    QProcess process;
    process.start(QString::fromStdString(program), words);
    process.write(input.data(), static_cast<qint64>(input.size()));
    process.closeWriteChannel();
    const bool exited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

} // namespace stepwatch::testing
