#include "stepwatch/formats/media/picture_names.h"

#include "stepwatch/base/text/text.h"

namespace stepwatch {
namespace {

using PictureCounting = MediaSeries::Counting;

/// A run of letters or of digits.
struct NamePiece {
    std::string_view text;
    std::size_t component = 0; ///< Of the path.
    bool isInHash = false;

    bool isNumber() const { return isDigit(text.front()) && !isInHash; }
};

/// A word in which letters and digits take turns several times is a hash.
std::vector<NamePiece> piecesOfPath(std::string_view path)
{
    std::vector<NamePiece> pieces;
    std::size_t component = 0;
    while (!path.empty()) {
        std::string_view word = path.substr(0, path.find_first_of("/_-=. "));
        const bool endsComponent = path.substr(word.size()).starts_with('/');
        path.remove_prefix(std::min(word.size() + 1, path.size()));
        const bool isHexadecimal =
            word.size() >= 8 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
        const std::size_t first = pieces.size();
        while (!word.empty()) {
            const auto* const end =
                std::ranges::find_if(word, [&](char c) { return isDigit(c) != isDigit(word.front()); });
            word.remove_prefix(pieces.emplace_back(NamePiece{{word.begin(), end}, component}).text.size());
        }
        for (std::size_t i = first; isHexadecimal && pieces.size() > first + 1 && i < pieces.size(); ++i)
            pieces[i].isInHash = true;
        component += endsComponent ? 1 : 0;
    }
    return pieces;
}

/// 2 for a word that names the step, 1 for one that names another count, and otherwise 0.
int rankOfCounter(std::string_view word)
{
    const std::string lower = lowerCase(word);
    if (isOneOf(lower, {"step", "steps", "gs", "globalstep", "it", "iter", "iters", "iteration", "update"}))
        return 2;
    return isOneOf(lower, {"epoch", "epochs", "ep"}) ? 1 : 0;
}

/// The words that are left without the numbers and what they count.
std::string seriesOfPieces(std::span<const NamePiece> pieces)
{
    std::string series;
    std::size_t component = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const NamePiece& piece = pieces[i];
        const bool labelsNumber = i > 0 && pieces[i - 1].isNumber() && i + 1 < pieces.size() &&
                                  pieces[i + 1].isNumber() && piece.text.size() == 1;
        if (piece.isNumber() || piece.isInHash || labelsNumber || rankOfCounter(piece.text) > 0 ||
            piece.text == "global")
            continue;
        series.append(series.empty() ? "" : piece.component == component ? "_" : "/").append(piece.text);
        component = piece.component;
    }
    return series.empty() ? "pictures" : series;
}

/// `log_image` writes `images/KEY%step%N%timestamp%…`, with `#` for each slash and in some releases `+` for each `%`,
/// and a small copy beside it.
std::optional<PictureName> mlflowImageName(std::string_view stem, char mark)
{
    const std::string field = mark + std::string("step") + mark;
    if (!skipPrefix(stem, "images/") || !contains(stem, field))
        return std::nullopt;
    std::string series(stem.substr(0, stem.rfind(field)));
    const std::string_view rest = stem.substr(series.size() + field.size());
    std::ranges::replace(series, '#', '/');
    const auto step = parseInteger(rest.substr(0, rest.find(mark)));
    return step ? std::optional(PictureName{series, *step}) : std::nullopt;
}

std::optional<PictureName> numberedName(std::string_view stem, bool takesBareNumber)
{
    const std::vector<NamePiece> pieces = piecesOfPath(stem);
    std::optional<Step> best;
    int bestRank = takesBareNumber ? -1 : 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const auto isWordAt = [&](std::size_t other) {
            return other < pieces.size() && pieces[other].component == pieces[i].component;
        };
        const auto number = pieces[i].isNumber() ? parseInteger(pieces[i].text) : std::nullopt;
        const bool isLastNumber = i + 2 >= pieces.size() || !pieces[i + 2].isNumber();
        const int rank = std::max(isWordAt(i - 1) ? rankOfCounter(pieces[i - 1].text) : 0,
                                  isWordAt(i + 1) && isLastNumber ? rankOfCounter(pieces[i + 1].text) : 0);
        if (number && rank > bestRank) {
            best = number;
            bestRank = rank;
        }
    }
    if (!best)
        return std::nullopt;
    return PictureName{seriesOfPieces(pieces), *best, bestRank == 2 ? PictureCounting::Steps : PictureCounting::Unsure};
}

} // namespace

bool hasPictureExtension(std::string_view name)
{
    const bool mayBeOne = !name.empty() && contains("gGfFpP", name.substr(name.size() - 1));
    return mayBeOne && isOneOf(extensionOf(name), {"png", "jpg", "jpeg", "gif", "bmp", "webp"});
}

bool suggestsPictures(std::string_view name)
{
    return containsAny(lowerCase(name), {"sample", "image", "img", "vis", "viz", "fig", "plot", "pic", "pred", "recon",
                                         "generat", "render", "preview", "fake", "snapshot", "valid", "eval"});
}

std::optional<PictureName> PictureName::of(std::string_view path)
{
    if (!hasPictureExtension(path) || fileNameOf(path).starts_with('.'))
        return std::nullopt;
    std::string_view stem = path.substr(0, path.rfind('.'));
    if (!skipPrefix(stem, "artifacts/"))
        return numberedName(stem, suggestsPictures(stem));
    if (stem.ends_with("compressed") && contains(stem, "timestamp"))
        return std::nullopt;
    for (const std::optional<PictureName>& name :
         {mlflowImageName(stem, '%'), mlflowImageName(stem, '+'), numberedName(stem, false)}) {
        if (name)
            return name;
    }
    return PictureName{std::string(stem), 0, PictureCounting::None};
}

} // namespace stepwatch
