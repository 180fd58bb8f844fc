#include "stepwatch/formats/console/printed_words.h"

#include "stepwatch/base/text/text.h"

namespace stepwatch {

CounterWord counterWord(std::string_view word)
{
    using enum CounterWord;
    const std::string lower = lowerCase(word.substr(0, 32));
    if (isOneOf(lower, {"step", "iter", "iteration", "itr", "train_step", "iter.", "up."}))
        return Step;
    if (isOneOf(lower, {"epoch", "epochs", "ep", "ep."}))
        return Epoch;
    if (isOneOf(lower, {"it", "steps", "iters", "iterations", "batch", "batches", "batch_idx", "batch_id", "minibatch",
                        "update", "updates", "round", "episode", "generation", "timestep"}))
        return OpeningStep;
    const bool isGlobal = isOneOf(
        lower, {"global_step", "global_steps", "globalstep", "num_updates", "total_timesteps", "num_timesteps"});
    return isGlobal || lower.ends_with("_num_updates") ? GlobalStep : None;
}

bool mayNameSetting(std::string_view word)
{
    return isOneOf(lowerCase(word),
                   {"epochs", "steps", "iters", "iterations", "batch", "batches", "minibatch", "updates", "timestep"});
}

bool surelyNamesTraining(std::string_view word)
{
    return isOneOf(lowerCase(word), {"fold", "kfold", "k-fold", "seed", "trial"});
}

bool namesTraining(std::string_view word)
{
    return surelyNamesTraining(word) || mayNameSubject(word) ||
           isOneOf(lowerCase(word), {"run", "repeat", "repetition", "experiment", "model", "config", "configuration",
                                     "subject", "patient", "client"});
}

bool mayNameSubject(std::string_view word)
{
    return isOneOf(lowerCase(word), {"split", "stage", "phase", "task", "dataset"});
}

bool takesNumber(std::string_view word)
{
    return counterWord(word) != CounterWord::None || isOneOf(lowerCase(word), {"fold", "seed", "trial", "rank", "gpu"});
}

bool isProseWord(std::string_view word)
{
    return isOneOf(lowerCase(word), {"a",    "after", "an",      "and",      "are",  "as",    "at",    "by",     "for",
                                     "from", "has",   "improve", "improved", "in",   "into",  "not",   "of",     "on",
                                     "over", "than",  "the",     "to",       "took", "until", "using", "will",   "with",
                                     "used", "got",   "be",      "have",     "out",  "found", "since", "reached"});
}

bool isRemarkWord(std::string_view word)
{
    const std::string lower = lowerCase(word);
    return isOneOf(lower,
                   {"best", "save", "saving", "saved", "load", "loading", "loaded", "improved", "improve", "improving",
                    "decreased", "increased", "previous", "stopping", "reducing", "earlystopping", "reached"}) ||
           lower.starts_with("resum") || lower.starts_with("restor");
}

} // namespace stepwatch
