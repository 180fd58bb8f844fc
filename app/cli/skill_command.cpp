#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "skill_text.h"
#include "stepwatch/base/os/atomic_file.h"

#include <CLI/CLI.hpp>

#include <filesystem>

namespace stepwatch::cli {
namespace {

struct SkillArguments {
    std::string folder;
    bool replaces = false;
};

int giveSkill(const SkillArguments& arguments)
{
    if (arguments.folder.empty())
        return printText(skillText);
    // Agents load a skill only from a folder that has its name.
    const std::string path = (std::filesystem::path(arguments.folder) / "stepwatch" / "SKILL.md").string();
    if (std::error_code ignored; !arguments.replaces && std::filesystem::exists(path, ignored))
        return fail(path + " exists; pass --force to replace it");
    const Result<void> written = writeFileAtomically(path, skillText, Durability::Synced);
    if (!written)
        return fail(written.error().message);
    printNote("wrote " + path);
    return Done;
}

} // namespace

Action defineSkill(CLI::App& command)
{
    const auto arguments = std::make_shared<SkillArguments>();
    command.add_option("FOLDER", arguments->folder, "Your agent's folder of skills; it gets stepwatch/SKILL.md")
        ->transform(localPlace());
    command.add_flag("--force", arguments->replaces, "Replace the file if it exists, as after an upgrade");
    command.footer("Without a folder, it prints the file.\n\n"
                   "Examples:\n  stepwatch skill\n  stepwatch skill .agents/skills");
    return [=] { return giveSkill(*arguments); };
}

} // namespace stepwatch::cli
