#include "stepwatch/formats/console/counter_words.h"

#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

namespace stepwatch {

CounterWord counterWord(std::string_view word)
{
    using enum CounterWord;
    // Most words are metrics' names, and this check avoids copying them.
    if (word.empty() || word.size() > 20 || std::string_view("esitbmurgnv").find(char(word.front() | 0x20)) > 10)
        return None;
    std::array<char, 20> letters{};
    std::ranges::transform(word, letters.begin(), [](char c) { return isLetter(c) ? char(c | 0x20) : c; });
    const std::string_view lower(letters.data(), word.size());
    static const auto kinds = [] {
        std::unordered_map<std::string_view, CounterWord> all;
        const auto add = [&](CounterWord kind, std::initializer_list<std::string_view> words) {
            for (const std::string_view each : words)
                all[each] = kind;
        };
        add(Step, {"step", "iter", "iteration", "itr", "train_step", "iter.", "up."});
        add(Epoch, {"epoch", "epochs", "ep", "ep."});
        add(OpeningStep, {"it", "steps", "iters", "iterations", "batch", "batches", "batch_idx", "batch_id",
                          "minibatch", "update", "updates", "round", "episode"});
        add(GlobalStep,
            {"global_step", "global_steps", "globalstep", "num_updates", "total_timesteps", "num_timesteps"});
        return all;
    }();
    const auto found = kinds.find(lower);
    return found != kinds.end() ? found->second : lower.ends_with("_num_updates") ? GlobalStep : None;
}

bool isProseWord(std::string_view word)
{
    static const std::unordered_set<std::string_view> words{
        "a",        "after", "an",   "and",  "are", "as", "at",   "by",   "for",   "from",  "has",    "improve",
        "improved", "in",    "into", "not",  "of",  "on", "over", "than", "the",   "to",    "took",   "until",
        "using",    "will",  "with", "used", "got", "be", "have", "out",  "found", "since", "reached"};
    return words.contains(lowerCase(word));
}

bool isRemarkWord(std::string_view word)
{
    const std::string lower = lowerCase(word);
    return isOneOf(lower, {"best", "save", "saving", "saved", "load", "loading", "loaded", "improved", "improve",
                           "decreased", "increased", "previous", "stopping", "reducing", "earlystopping", "reached"}) ||
           lower.starts_with("resum") || lower.starts_with("restor");
}

} // namespace stepwatch
