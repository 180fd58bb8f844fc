#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/json_slips.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace stepwatch {
namespace {

constexpr std::string_view stateFileName = "trainer_state.json";

std::optional<Step> countMember(const Json& object, std::string_view key)
{
    const auto count = integerMember(object, key);
    return count ? count : parseInteger(trimmed(textMember(object, key)));
}

void readHistoryEntry(const Json& entry, ParsedRun& parsedRun)
{
    const auto step = countMember(entry, "step");
    if (!step) {
        for (const auto& item : entry.items()) {
            if (const auto value = numberEvenIfQuoted(item.value()); value && item.key() != "step")
                parsedRun.tally.leaveOutValue("their entry has no whole number for a step", item.key(), *value);
        }
        return;
    }
    // The closing entry sums up the run: its `train_loss` is a mean, not a last point. When tokens are counted, every
    // entry has a `train_runtime`.
    const bool closing =
        entry.contains("train_runtime") && !entry.contains("loss") &&
        (entry.contains("train_loss") || entry.contains("total_flos") || !entry.contains("num_input_tokens_seen"));
    if (closing || entry.contains("loss"))
        parsedRun.clearFinalValues();
    parsedRun.editDetails().outcome =
        closing || (parsedRun.details().outcome == Outcome::Finished && !entry.contains("loss"))
            ? Outcome::Finished
            : std::optional<Outcome>();
    for (const auto& [name, cell] : entry.get_ref<const Json::object_t&>()) {
        const auto value = numberEvenIfQuoted(cell);
        if (value && name != "step" && closing)
            parsedRun.setFinalValue(name, *value);
        else if (value && name != "step")
            parsedRun.metrics.add(name, {*step, *value});
    }
}

/// An older state names no callbacks, and early stopping shows only in the best checkpoint that it needs.
bool hasStoppedEarly(const Json& state)
{
    const Json& callbacks = member(state, "stateful_callbacks");
    if (callbacks.is_null())
        return !textMember(state, "best_model_checkpoint").empty();
    const Json& attributes = member(member(callbacks, "EarlyStoppingCallback"), "attributes");
    return integerMember(attributes, "early_stopping_patience_counter") > 0;
}

void judgeEnding(const Json& state, RunDetails& details)
{
    const std::optional<Step> reached = countMember(state, "global_step");
    if (!reached || !details.totalSteps)
        return;
    // With gradient accumulation, `max_steps` can be a little more than the epochs have.
    const bool isShort =
        static_cast<double>(*reached) < 0.98 * static_cast<double>(*details.totalSteps) &&
        numberMember(state, "epoch").value_or(0) + 0.02 < numberMember(state, "num_train_epochs").value_or(infinity);
    if (reached == details.totalSteps) {
        details.outcome = Outcome::Finished;
    } else if (details.outcome == Outcome::Finished && isShort) {
        details.stoppedEarlyOnPurpose = hasStoppedEarly(state);
        if (details.stoppedEarlyOnPurpose)
            return;
        details.outcome = Outcome::Stopped;
        details.outcomeReason =
            fmt::format("it closed after step {} of {}", groupedNumber(*reached), groupedNumber(*details.totalSteps));
    }
}

Result<void> parseTrainerState(const std::string& text, Contents& contents)
{
    const auto state = parseEditedJson(text);
    if (!state)
        return failure(state.error());
    const Json& history = member(*state, "log_history");
    if (!history.is_array())
        return failure("log_history: missing, or not a list");
    ParsedRun& parsedRun = contents.parsedRun();
    for (const Json& entry : history)
        readHistoryEntry(entry, parsedRun);
    Json config = Json::object();
    for (const char* key : {"max_steps", "num_train_epochs", "train_batch_size", "logging_steps", "eval_steps",
                            "save_steps", "trial_name", "trial_params"}) {
        if (const Json& value = member(*state, key); !value.is_null())
            config[key] = value;
    }
    parsedRun.setConfig(std::move(config));
    parsedRun.editDetails().totalSteps = countMember(*state, "max_steps");
    judgeEnding(*state, parsedRun.editDetails());
    return {};
}

Step lastStepIn(Contents& contents)
{
    MetricTable& metrics = contents.parsedRun().metrics;
    metrics.snapshot();
    return metrics.steps().last;
}

/// Every copy of the state holds the whole history, so only the furthest readable one is kept.
class TrainerStateSource : public Source {
public:
    explicit TrainerStateSource(std::string folder)
        : Source(joinPath(folder, stateFileName)), m_folder(std::move(folder))
    {}

    Contents& contents() override { return m_shown ? m_shown->contents() : m_nothing; }

    void takeFiles(std::vector<FolderEntry>& files, bool /*complete*/) override
    {
        std::erase_if(files, [&](const FolderEntry& entry) {
            if (fileNameOf(entry.name) != stateFileName)
                return false;
            std::shared_ptr<Source>& copy = m_copies[checkpointStep(folderOf(entry.name)).value_or(atTheTop)];
            if (!copy)
                copy = followDocument(joinPath(m_folder, entry.name), limits::documentBytes, parseTrainerState);
            return true;
        });
    }

    ReadReport read(const ReadContext& context) override
    {
        ReadReport report;
        std::shared_ptr<Source> best;
        std::vector<Problem> problems;
        for (auto item = m_copies.rbegin(); item != m_copies.rend(); ++item) {
            const auto& [step, copy] = *item;
            // The copy at the top is left from an earlier launch if a checkpoint has got further.
            if (best && lastStepIn(best->contents()) >= step)
                break;
            const FileInfo before = copy->info();
            const ReadReport one = copy->read(context);
            const bool touched = copy->info().version != before.version;
            report.change = std::max(report.change, one.change);
            if (copy->info().kind != FileKind::File)
                continue;
            const bool beingWritten = m_shown && !context.oneOff && context.now - m_lastChange < settleSeconds;
            m_lastChange = touched ? context.now : m_lastChange;
            if (copy->readError() && (beingWritten || (m_shown && touched)))
                report.unfinished = true;
            else if (copy->readError())
                problems.push_back({copy->path(), copy->readError()->message});
            report.unfinished = report.unfinished || one.unfinished;
            if (copy->contents().hasMetrics() || !copy->readError()) {
                best = copy;
                if (step != atTheTop)
                    break;
            }
        }
        show(best, std::move(problems), report);
        return report;
    }

private:
    static constexpr Step atTheTop = std::numeric_limits<Step>::max();

    void show(const std::shared_ptr<Source>& best, std::vector<Problem> problems, ReadReport& report)
    {
        if (best && best != m_shown) {
            // The copy shown until now would otherwise keep a second history in memory.
            for (auto& [step, copy] : m_copies) {
                if (copy == m_shown && step != atTheTop)
                    copy = followDocument(copy->path(), limits::documentBytes, parseTrainerState);
            }
            m_shown = best;
            m_path = best->path();
            report.change = ReadReport::Change::Replaced;
        }
        m_info = best ? best->info()
                      : FileInfo{.kind = problems.empty() && !report.unfinished ? FileKind::Missing : FileKind::File};
        if (contents().problems != problems) {
            contents().problems = problems;
            report.change = ReadReport::Change::Replaced;
        }
    }

    std::string m_folder;
    std::map<Step, std::shared_ptr<Source>> m_copies;
    std::shared_ptr<Source> m_shown;
    Contents m_nothing;
    double m_lastChange = 0;
};

std::unique_ptr<Source> openTrainerState(Candidate& file)
{
    if (fileNameOf(file.name()) == stateFileName)
        return std::make_unique<TrainerStateSource>(file.folder());
    // The key must be in the first object: JSON Lines may close with a row that repeats the whole history.
    const std::string_view first = file.text().substr(0, bracketedLength(file.text()).value_or(std::string_view::npos));
    if (!file.isNested() && first.starts_with('{') && contains(first, "\"log_history\""))
        return followDocument(file.path(), limits::documentBytes, parseTrainerState);
    return nullptr;
}

/// The Trainer keeps its event files in `runs/Jan05_10-00-00_host`, one folder a launch.
std::vector<std::string> trainersEventFolders(const Storage& storage, const std::string& folder,
                                              std::span<const FolderEntry> listing)
{
    const auto isTrainers = [](const FolderEntry& entry) {
        return entry.name == stateFileName || (entry.name.starts_with("checkpoint-") && checkpointStep(entry.name));
    };
    if (std::ranges::find(listing, "runs", &FolderEntry::name) == listing.end() ||
        std::ranges::none_of(listing, isTrainers))
        return {};
    std::vector<std::string> folders{"runs"};
    for (const FolderEntry& entry : storage.listNames(joinPath(folder, "runs")).value_or(std::vector<FolderEntry>())) {
        const std::string& name = entry.name;
        if (name.starts_with('.'))
            continue;
        if (name.size() < 15 || name[5] != '_' || name[8] != '-' || name[11] != '-' || name[14] != '_')
            return {};
        folders.push_back("runs/" + name);
    }
    return folders;
}

} // namespace

Format trainerStateFormat()
{
    return {.name = "trainer-state",
            .role = FormatRole::Anchor,
            .authority = Authority::TrainerState,
            .open = openTrainerState,
            .step = "each entry's 'step', which is the Trainer's global step",
            .helperFolders = trainersEventFolders};
}

} // namespace stepwatch
