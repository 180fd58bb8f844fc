#include "stepwatch/formats/arrays/array_curves.h"

#include "stepwatch/formats/arrays/array_files.h"
#include "stepwatch/formats/steps/column_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

namespace stepwatch {
namespace {

/// A table with more columns than this is not drawn a column at a time.
constexpr std::uint64_t mostArrayColumns = 10;

bool namesData(std::string_view name)
{
    return hasWord(name,
                   {"weight",      "weights", "bias",   "kernel", "embedding", "embeddings", "emb",       "feature",
                    "features",    "feat",    "feats",  "label",  "labels",    "logits",     "pred",      "preds",
                    "predictions", "probs",   "mask",   "masks",  "indices",   "idx",        "ids",       "targets",
                    "image",       "images",  "tokens", "sample", "samples",   "matrix",     "landscape", "surface",
                    "roc",         "pr",      "mel",    "logmel"}) ||
           isOneOf(lowerCase(name), {"x_train", "y_train", "x_test", "y_test"});
}

/// Beside these, `rewards` is a column of a data set.
bool namesTransitions(std::string_view name)
{
    return isOneOf(name, {"obs", "observation", "observations", "action", "actions", "state", "states"});
}

bool namesHistory(std::string_view name)
{
    return hasWord(name, {"history", "histories", "hist", "curve", "curves", "log", "logs", "metrics", "progress"});
}

bool namesArrayAxis(std::string_view name)
{
    if (const std::size_t end = name.find_first_of("_/"); splitNamedIn(name.substr(0, end)) != Split::Unknown)
        name.remove_prefix(std::min(end, name.size() - 1) + 1);
    return isAxisColumn(name) || isOneOf(lowerCase(name), {"epochs", "iterations", "iters", "timesteps", "episodes"});
}

bool namesCurve(std::string_view name)
{
    using enum MetricRole;
    const MetricRole role = roleByName(name);
    const std::string lower = lowerCase(name);
    const bool isResult = role == Loss || role == Error || role == Score || role == Reward || role == GradientNorm ||
                          hasWord(name, {"accs", "costs", "lr", "lrs"}) ||
                          containsAny(lower, {"trainacc", "valacc", "testacc"});
    // By themselves, precision and recall have a value for each threshold.
    const bool isByThreshold = isOneOf(lower, {"precision", "precisions", "recall", "recalls"});
    return isResult && !isByThreshold && !namesData(name);
}

/// Whether the array is a score or an error for each sample, whose neighbours are unrelated, unlike a curve's.
bool isPerSample(std::string_view name, std::span<const double> values)
{
    if (values.size() < 2 || contains(lowerCase(name), "loss") || namesHistory(name) ||
        !hasWord(name, {"score", "scores", "error", "errors", "err", "cost", "costs"}))
        return false;
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    double variance = 0;
    double covariance = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        variance += (values[i] - mean) * (values[i] - mean);
        covariance += i == 0 ? 0 : (values[i] - mean) * (values[i - 1] - mean);
    }
    return covariance < 0.2 * variance;
}

std::string_view arrayFileStem(std::string_view path)
{
    const std::string_view name = fileNameOf(path);
    return name.substr(0, name.rfind('.'));
}

/// The name that Stable-Baselines3 logs for the mean of an array in `evaluations.npz`; empty for any other array.
std::string_view meanNameOf(std::string_view array)
{
    return array == "results"      ? "eval/mean_reward"
           : array == "ep_lengths" ? "eval/mean_ep_length"
           : array == "successes"  ? "eval/success_rate"
                                   : "";
}

/// Replaces each row with its mean. `rows` is needed since the shape has lost its dimensions of length 1.
void averageRows(NamedArray& array, std::size_t rows, Tally& tally)
{
    const std::size_t episodes = array.values.size() / rows;
    std::vector<double> means;
    for (auto row = array.values.begin(); means.size() < rows; row += static_cast<std::ptrdiff_t>(episodes))
        means.push_back(std::reduce(row, row + static_cast<std::ptrdiff_t>(episodes)) / static_cast<double>(episodes));
    tally.leaveOut("only the mean of an evaluation's episodes is drawn", array.name, array.values.size() - rows);
    array = {std::string(meanNameOf(array.name)), {rows}, std::move(means)};
}

/// Why an array cannot be drawn; empty if it can.
std::string faultOfArray(const ArrayHeader& header, bool isAveraged, std::uint64_t room)
{
    if (header.kind == ArrayHeader::objects)
        return "holds pickled Python objects, which are never opened since that can run code; save plain arrays, "
               "as in np.savez(path, **history)";
    if (!header.holdsNumbers())
        return "does not hold plain numbers; save an array of floats for each metric";
    if (header.count() > room)
        return fmt::format("is past the limit of {} values in a file", groupedNumber(mostArrayValues));
    const std::vector<std::uint64_t>& shape = header.shape;
    if (shape.size() > 2 || (shape.size() == 2 && !isAveraged && std::min(shape[0], shape[1]) > mostArrayColumns))
        return fmt::format("has the shape ({}), which does not say where the curves are; save each curve by itself",
                           fmt::join(shape, ", "));
    return {};
}

/// The values as steps, if they are whole and rise.
std::optional<std::vector<Step>> risingSteps(std::span<const double> values)
{
    std::vector<Step> steps;
    for (const double value : values) {
        const std::optional<Step> step = wholeStep(value);
        if (!step || (!steps.empty() && *step <= steps.back()))
            return std::nullopt;
        steps.push_back(*step);
    }
    return steps;
}

/// With no `steps`, the curve goes by position.
void addArrayCurve(MetricTable& metrics, std::string_view name, std::span<const double> values,
                   std::span<const Step> steps)
{
    metrics.setIndexed(steps.empty());
    const MetricTable::Id id = metrics.idOf(name);
    for (std::size_t i = 0; i < values.size(); ++i)
        metrics.add(id, {steps.empty() ? static_cast<Step>(i) : steps[i], values[i], notANumber});
}

/// The curves of a table, which run along its longer side.
std::vector<std::vector<double>> curvesOfTable(const NamedArray& array)
{
    const std::size_t columns = array.shape[1];
    const bool areColumns = array.shape[0] >= columns;
    std::vector<std::vector<double>> curves(std::min<std::size_t>(array.shape[0], columns));
    for (std::size_t i = 0; i < array.values.size(); ++i)
        curves[areColumns ? i % columns : i / columns].push_back(array.values[i]);
    return curves;
}

struct ArrayAxis {
    const NamedArray* array = nullptr;
    std::vector<Step> steps;
};

/// The axis for each length of curve.
std::map<std::size_t, ArrayAxis> axesAmong(std::span<const NamedArray* const> arrays, const ReadingChoice& choice,
                                           ReadingAlternatives& alternatives)
{
    const auto preference = [&](const NamedArray* array) {
        return array->name == choice.stepFrom ? 2 : hasWord(array->name, {"epoch", "epochs", "episodes"}) ? 0 : 1;
    };
    std::map<std::size_t, ArrayAxis> axes;
    for (const NamedArray* const array : arrays) {
        auto steps = array->shape.size() == 1 ? risingSteps(array->values) : std::nullopt;
        if (!steps || steps->empty())
            continue;
        alternatives.steps.push_back(array->name);
        if (choice.stepFrom == ReadingChoice::byPosition ||
            !(array->name == choice.stepFrom || namesArrayAxis(array->name)))
            continue;
        if (ArrayAxis& axis = axes[steps->size()]; axis.array == nullptr || preference(array) > preference(axis.array))
            axis = {array, std::move(*steps)};
    }
    alternatives.steps.emplace_back(ReadingChoice::byPosition);
    return axes;
}

} // namespace

bool mayHoldCurves(std::string_view fileName)
{
    const std::string_view stem = arrayFileStem(fileName);
    const std::ptrdiff_t digits = std::ranges::count_if(stem, isDigit);
    // This quick test spares the thousands of numbered files of a data set the slower ones below.
    if (digits > 3 &&
        !containsAny(lowerCase(stem), {"loss", "acc", "err", "rew", "return", "score", "psnr", "hist", "curve", "log",
                                       "metric", "result", "eval", "stats", "run", "seed", "exp"}))
        return false;
    if (namesCurve(stem) || namesArrayAxis(stem) || (namesHistory(stem) && !namesData(stem)))
        return true;
    // An archive's members have names of their own, but the archives of a data set are numbered.
    return fileName.ends_with(".npz") && !namesData(stem) &&
           (digits < 3 || hasWord(stem, {"result", "results", "evaluations", "stats", "run", "seed", "exp"}));
}

Result<FileArrays> readCurveArrays(const Storage& storage, const std::string& path, bool chosen)
{
    const Result<ArrayFile> file = ArrayFile::open(storage, path);
    if (!file)
        return failure(file.error());
    const std::vector<std::string>& members = file->names();
    const std::string stem(arrayFileStem(path));
    const auto has = [&](std::string_view name) { return std::ranges::find(members, name) != members.end(); };
    const auto liesBeside = [&](const char* name) {
        return storage.stat(joinPath(folderOf(path), name)).value_or(FileInfo{}).kind == FileKind::File;
    };
    const bool isEvaluations = has("timesteps") && has("results");
    const bool isDataSet = has("") ? roleByName(stem) == MetricRole::Reward && liesBeside("actions.npy")
                                   : std::ranges::any_of(members, namesTransitions);
    const bool isNamedSo = namesCurve(stem) || namesHistory(stem);
    const auto isCurve = [&](const std::string& member) {
        return (chosen || isNamedSo || namesCurve(member) || isEvaluations) &&
               !namesData(member.empty() ? stem : member);
    };
    FileArrays found;
    if ((isDataSet && !chosen) || (std::ranges::none_of(members, isCurve) && !namesArrayAxis(stem)))
        return found;
    if (members.size() > mostArrays)
        return failure(fmt::format("more than {} arrays, which is the limit", groupedNumber(mostArrays)));

    std::vector<Result<ArrayHeader>> headers;
    std::set<std::vector<std::uint64_t>> curveShapes{{}};
    std::size_t evaluations = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const Result<ArrayHeader>& header = headers.emplace_back(file->header(i));
        if (!header && (isCurve(members[i]) || members[i].empty()))
            return failure(header.error().prefixed(members[i].empty() ? "" : "'" + excerpt(members[i]) + "': "));
        if (header && header->shape.size() == 1 && isCurve(members[i]))
            curveShapes.insert(header->shape);
        if (header && isEvaluations && members[i] == "timesteps")
            evaluations = header->count();
    }
    const bool isBesideLoss = std::ranges::any_of(members, isLossOrGradientNorm);
    std::uint64_t room = mostArrayValues;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const std::string& member = members[i];
        const Result<ArrayHeader>& header = headers[i];
        const bool goesWithCurves =
            header && header->holdsNumbers() && !namesData(member) &&
            (curveShapes.contains(header->shape) || namesArrayAxis(member.empty() ? stem : member));
        if (!isCurve(member) && !goesWithCurves)
            continue;
        // In `loss.npz`, the members `train` and `val` are losses.
        const bool isWholeFile = member.empty() || (members.size() == 1 && member == "arr_0");
        const bool needsStem = namesCurve(stem) && !namesCurve(member) && !namesArrayAxis(member) && !isEvaluations;
        const std::string name = isWholeFile ? stem : needsStem ? joinPath(stem, member) : member;
        const bool isAveraged = evaluations > 0 && !meanNameOf(member).empty() && header->count() >= evaluations &&
                                header->count() % evaluations == 0;
        if (const std::string fault = faultOfArray(*header, isAveraged, room); !fault.empty()) {
            if (chosen || isWholeFile || namesCurve(name) || isEvaluations || header->kind == ArrayHeader::objects)
                found.refusals.push_back(fmt::format("'{}' {}", excerpt(name), fault));
            if (header->holdsNumbers() && header->count() <= room)
                found.tally.leaveOut("their array is not shaped like curves", excerpt(name), header->count());
            continue;
        }
        Result<std::vector<double>> values = file->values(i, *header);
        if (!values)
            return failure(values.error().prefixed(member.empty() ? "" : "'" + excerpt(member) + "': "));
        room -= values->size();
        if (!chosen && !isEvaluations && !isBesideLoss && isPerSample(name, *values)) {
            found.tally.leaveOut("they seem to be one for each sample, and not a curve", name, values->size());
            continue;
        }
        NamedArray& array = found.arrays.emplace_back(NamedArray{name, header->shape, std::move(*values)});
        if (isAveraged)
            averageRows(array, evaluations, found.tally);
        else if (isEvaluations && member == "timesteps")
            array.shape = {evaluations};
    }
    return found;
}

void addCurves(std::span<const NamedArray* const> arrays, const ReadingChoice& choice, Contents& contents)
{
    const std::map<std::size_t, ArrayAxis> axes = axesAmong(arrays, choice, contents.alternatives);
    ParsedRun& parsedRun = contents.parsedRun();
    parsedRun.step = {StepMeaning::Unit::Position, "the position in the array, since no array gives the steps"};
    const auto stepsFor = [&](std::size_t length) -> std::span<const Step> {
        const auto axis = axes.find(length);
        if (axis == axes.end())
            return {};
        const std::string& name = axis->second.array->name;
        parsedRun.step = {hasWord(name, {"epoch", "epochs"}) ? StepMeaning::Unit::Epoch : StepMeaning::Unit::Step,
                          fmt::format("the array '{}', for each curve of its length", excerpt(name))};
        return axis->second.steps;
    };
    for (const NamedArray* const array : arrays) {
        const auto axis = axes.find(array->values.size());
        if (array->values.empty() || (axis != axes.end() && axis->second.array == array))
            continue;
        if (array->shape.empty()) {
            parsedRun.setFinalValue(array->name, array->values.front());
        } else if (array->shape.size() == 1 && namesArrayAxis(array->name) && axis == axes.end()) {
            parsedRun.tally.leaveOut("they are named as steps, and are not used as the steps", array->name,
                                     array->values.size());
        } else if (array->shape.size() == 1) {
            addArrayCurve(parsedRun.metrics, array->name, array->values, stepsFor(array->values.size()));
        } else {
            const std::vector<std::vector<double>> curves = curvesOfTable(*array);
            const auto own = choice.stepFrom == ReadingChoice::byPosition ? std::nullopt : risingSteps(curves.front());
            if (own)
                parsedRun.step = {StepMeaning::Unit::Step, "the array's first column, since it is whole and rises"};
            for (std::size_t i = own ? 1 : 0; i < curves.size(); ++i)
                addArrayCurve(parsedRun.metrics,
                              own && curves.size() == 2 ? array->name : fmt::format("{}/{}", array->name, i), curves[i],
                              own ? std::span<const Step>(*own) : stepsFor(curves[i].size()));
        }
    }
}

} // namespace stepwatch
