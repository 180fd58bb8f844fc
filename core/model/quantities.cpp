#include "stepwatch/model/quantities.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/model/metric_names.h"

#include <map>

namespace stepwatch {
namespace {

constexpr std::string_view nameSeparators = " _-./:";

/// The parts of a name between separators and before capitals: `val`, `Top1` and `acc` for `valTop1_acc`.
std::vector<std::string_view> partsOfName(std::string_view name)
{
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= name.size(); ++at) {
        const bool isSeparator = at == name.size() || nameSeparators.find(name[at]) != std::string_view::npos;
        if (!isSeparator && !(at > 0 && name[at] >= 'A' && name[at] <= 'Z' && name[at - 1] >= 'a'))
            continue;
        if (at > start)
            parts.push_back(name.substr(start, at - start));
        start = isSeparator ? at + 1 : at;
    }
    return parts;
}

/// The part of `name` that is a split's word and nothing else; empty if there is none.
std::string_view splitWordIn(std::string_view name)
{
    for (const std::string_view part : partsOfName(name)) {
        if (std::ranges::all_of(part, isLetter) && splitNamedIn(part) != Split::Unknown)
            return part;
    }
    return {};
}

/// Lightning logs one value as both `NAME_step` and `NAME_epoch`.
std::string_view withoutLightningSuffix(std::string_view name)
{
    return name.ends_with("_step") || name.ends_with("_epoch") ? name.substr(0, name.rfind('_')) : name;
}

/// How unlikely it is that `training` is the counterpart of `heldOut`, which measures the same quantity.
int distanceOfCounterpart(const std::string& training, const std::string& heldOut)
{
    // Transformers logs `loss` beside `eval_loss`, and its `train_loss` is the mean of the whole run.
    if (heldOut == "eval_" + training)
        return 0;
    const std::string_view word = splitWordIn(heldOut);
    const std::string twin = std::string(heldOut).replace(static_cast<std::size_t>(word.data() - heldOut.data()),
                                                          word.size(), splitWordIn(training));
    if (training == twin)
        return 1;
    if (training == twin + "_step")
        return 2;
    return training == SplitName::of(heldOut).quantity ? 3 : 4;
}

} // namespace

SplitName SplitName::of(std::string_view name)
{
    const std::string_view word = splitWordIn(name);
    if (word.empty())
        return {std::string(name), {}};
    std::string_view before = name.substr(0, static_cast<std::size_t>(word.data() - name.data()));
    std::string_view after = name.substr(before.size() + word.size());
    after.remove_prefix(std::min(after.find_first_not_of(nameSeparators), after.size()));
    if (after.empty())
        before = before.substr(0, before.find_last_not_of(nameSeparators) + 1);
    return {std::string(before).append(after), std::string(word)};
}

std::string quantityKey(std::string_view name)
{
    const std::string quantity = SplitName::of(name).quantity;
    std::string key;
    for (const std::string_view part : partsOfName(quantity)) {
        // `1.5` is not `15`.
        if (!key.empty() && isDigit(key.back()) && isDigit(part.front()))
            key += '.';
        key += lowerCase(part);
    }
    for (const auto& [full, brief] : {std::pair<std::string_view, std::string_view>("accuracy", "acc"),
                                      {"learningrate", "lr"},
                                      {"perplexity", "ppl"}}) {
        if (const std::size_t at = key.find(full); at != std::string::npos)
            key.replace(at, full.size(), brief);
    }
    return key;
}

std::vector<std::vector<std::string>> splitsAmong(std::span<const std::string> names)
{
    const auto keyOf = [](const std::string& name) { return quantityKey(withoutLightningSuffix(name)); };
    std::vector<const std::string*> training;
    std::multimap<Split, const std::string*> heldOut;
    for (const std::string& name : names) {
        if (const Split split = splitNamedIn(name); !isHeldOut(split))
            training.push_back(&name);
        else if (isHeldOut(splitNamedIn(splitWordIn(name))))
            heldOut.emplace(split, &name);
    }
    if (heldOut.empty())
        return {};
    TextMap<std::vector<std::string>> trainingByKey;
    for (const std::string* const name : training)
        trainingByKey[keyOf(*name)].push_back(*name);
    trainingByKey.erase("");

    std::vector<std::vector<std::string>> lists;
    TextMap<std::size_t> places;
    for (const auto& item : heldOut) {
        const std::string& name = *item.second;
        const auto candidates = trainingByKey.find(keyOf(name));
        if (candidates == trainingByKey.end())
            continue;
        const std::string& counterpart = *std::ranges::min_element(
            candidates->second, {}, [&](const std::string& other) { return distanceOfCounterpart(other, name); });
        const auto [place, isNew] = places.try_emplace(counterpart, lists.size());
        if (isNew)
            lists.push_back({counterpart});
        lists[place->second].push_back(name);
    }
    return lists;
}

bool isCounterName(std::string_view name)
{
    std::string noun;
    bool isTotal = false;
    for (const std::string_view part : partsOfName(fileNameOf(name))) {
        const std::string word = lowerCase(part);
        if (isOneOf(word, {"total", "global", "consumed", "seen", "cumulative", "elapsed"}))
            isTotal = true;
        else if (isOneOf(word, {"train", "training", "trainer", "current", "num", "n", "idx", "input", "env", "micro"}))
            continue;
        else if (!std::exchange(noun, word).empty())
            return false;
    }
    // `steps` may be the length of an episode, and `samples` the size of a batch.
    const bool countsAlone =
        isOneOf(noun, {"epoch", "epochs", "step", "iter", "iters", "iteration", "iterations", "update", "updates",
                       "episode", "timestep", "timesteps", "batch", "tokens"});
    const bool countsInTotal =
        isOneOf(noun, {"steps", "episodes", "batches", "samples", "examples", "frames", "flops", "petaflops"});
    if (!countsAlone && !(isTotal && countsInTotal))
        return false;
    // `loss/epoch` is a loss, and `time/step` a duration.
    const std::string folder = lowerCase(SplitName::of(folderOf(name)).quantity);
    return isOneOf(folder, {"", "trainer", "progress", "counters"}) || (isTotal && noun != "epoch") ||
           (folder == "time" && noun.ends_with('s'));
}

bool mayMeasureProgress(std::string_view name)
{
    if (isCounterName(name))
        return true;
    const MetricRole role = roleByName(name);
    const bool isTotal = hasWord(name, {"total", "cumulative"});
    // The few durations of a run's evaluations often rise by chance.
    if (isHeldOut(splitNamedIn(name)) && role == MetricRole::Duration && !isTotal)
        return false;
    return (role == MetricRole::Unknown || role == MetricRole::Duration ||
            (role == MetricRole::Throughput && isTotal)) &&
           !hasWord(name, {"norm",     "norms", "rms",    "std",     "var",      "mean",       "avg",   "min",
                           "max",      "ratio", "scale",  "entropy", "kl",       "length",     "len",   "memory",
                           "mem",      "grad",  "weight", "weights", "layer",    "layers",     "block", "blocks",
                           "momentum", "beta",  "alpha",  "decay",   "sparsity", "temperature"});
}

} // namespace stepwatch
