#include "app/cli/view_input.h"

#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/details_tree.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/workspace/kept_views.h"
#include "stepwatch/workspace/known_runs.h"
#include "stepwatch/workspace/note_keeper.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

namespace {

/// Replaces a workspace among the paths by its roots.
Result<std::optional<Workspace>> takeWorkspace(RunInput& input, bool connects)
{
    const auto isOne = [](const std::string& path) { return isWorkspaceFile(Location::named(path).path()); };
    const auto path = std::ranges::find_if(input.paths, isOne);
    if (path == input.paths.end())
        return std::nullopt;
    if (std::ranges::count_if(input.paths, isOne) > 1)
        return failure("name one workspace at a time");
    Result<Workspace> workspace = loadWorkspace(*path);
    if (!workspace)
        return failure(workspace.error());
    // A workspace may come from anybody, and connecting hands a host this user's name and keys to try.
    if (const std::vector<std::string> origins = originsOf(workspace->roots); !origins.empty() && !connects)
        return failure(*path + " has runs on " + joined(origins, ", ") + "; pass --connect to read them");
    if (workspace->roots.empty() && input.paths.size() == 1)
        return failure(*path + " names no runs");
    input.paths.insert(input.paths.erase(path), workspace->roots.begin(), workspace->roots.end());
    input.patterns.insert(input.patterns.begin(), workspace->patterns.begin(), workspace->patterns.end());
    if (const auto compiled = LinePatterns::compile(input.patterns); !compiled)
        return failure(compiled.error());
    return std::move(*workspace);
}

/// The workspace's notes with the edits that this user has made since it was saved, as the window would show them.
Notebook newestNotes(const Workspace& workspace, const OpenRuns& runs)
{
    const Result<std::optional<Workspace>> kept = KeptViews::load(KeptViews::ofUser().notesPath());
    if (!kept)
        printWarning(kept.error().message + "; only the workspace's own notes are shown");
    NoteKeeper notes(runs);
    notes.merge(mergedRecords(kept && *kept ? (*kept)->notes : NoteRecords(), workspace.notes));
    notes.match(true);
    return notes.notebook();
}

} // namespace

void ViewInput::addTo(CLI::App& command)
{
    input.addTo(command);
    command.get_option("PATH")->description("Folders or files that hold runs, or a saved workspace");
    addListOption(command, "-m,--metric", request.metrics,
                  "The metrics or media to draw, a chart each, or a layer map such as grad/layer_N; may be repeated. "
                  "By default a workspace's own, or an overview");
    command.add_flag("--together", request.together, "Draw all the metrics of each glob on one chart");
    addListOption(command, "--run", request.runs, "The runs to draw; may be repeated");
    command.add_option("--x", request.axis, "step, elapsed, time, or a rising metric")->type_name("METRIC");
    const auto takeSmoothing = [this](const std::string& text) {
        const double amount = parseTypedNumber(text).value_or(-1);
        if (!(amount >= 0 && amount < infinity))
            throw CLI::ValidationError("--smooth", "use a number from 0 up, not '" + text + "'");
        request.smoothing = amount > 0 && amount < 1 ? Smoothing::exponential(amount)
                                                     : Smoothing::mean(std::max<Step>(1, clampedStep(amount)));
    };
    command
        .add_option_function<std::string>(
            "--smooth", takeSmoothing, "A window in steps, or below 1 the weight of TensorBoard's exponential average")
        ->type_name("W");
    command.add_flag("--log-x", request.logX, "A logarithmic x axis");
    command.add_flag("--log-y", request.logY, "A logarithmic y axis");
    command.add_flag("--expected-end", request.showsExpectedEnd,
                     "Draw where each run that has steps to go is likely to end");
    addStepOption(command, "--step", request.step, "Show the media nearest to this step, and not the newest");
    addGroupOption(command, request.groupBy);
    addChoiceOption(
        command, "--centre,--center", GroupStyle::centreNames,
        [this](std::size_t place) { request.centre = static_cast<GroupStyle::Centre>(place); }, "A group's line");
    addChoiceOption(
        command, "--band", GroupStyle::bandNames,
        [this](std::size_t place) { request.band = static_cast<GroupStyle::Band>(place); },
        "A group's band: standard deviation, standard error, or least to greatest");
    command.add_flag("--connect", connects, "Read the remote roots that a workspace names");
}

ViewInput::Loaded ViewInput::load(const Smoothing& smoothing) const
{
    RunInput whole = input;
    whole.findsIncidents = true;
    Result<std::optional<Workspace>> workspace = takeWorkspace(whole, connects);
    if (!workspace) {
        printError(workspace.error().message);
        return {};
    }
    Notebook notes;
    if (std::optional<Workspace>& saved = *workspace) {
        whole.shape = [&](std::span<const RunPtr> runs) {
            OpenRuns byId;
            for (const RunPtr& run : runs)
                byId[run->id] = run;
            saved = withPresentIds(*saved, byId);
            notes = newestNotes(*saved, byId);
            return shapedBy(*saved, notes, runs, printWarning);
        };
    }
    Loaded loaded{whole.load()};
    if (loaded.input.runs.empty())
        return loaded;
    for (const RunPtr& run : loaded.input.runs) {
        if (run->metrics.empty() && run->media.empty())
            printWarning(run->name + " has no curves. " + whyNoCurves(*run));
    }
    ViewRequest wanted = request;
    if (!*workspace)
        wanted.smoothing = request.smoothing.value_or(smoothing);
    if (const Result<Presentation> presentation = Presentation::of(loaded.input.runs, *workspace, notes, wanted)) {
        std::ranges::for_each(presentation->warnings, printWarning);
        loaded.presentation = *presentation;
    } else {
        printError(presentation.error().message);
    }
    return loaded;
}

} // namespace stepwatch::cli
