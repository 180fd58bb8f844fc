#include "stepwatch/formats/media/picture_names.h"

#include "stepwatch/base/text/text.h"

namespace stepwatch {
namespace {

using PictureCounting = MediaSeries::Counting;

/// A run of letters or of digits.
struct NamePiece {
    std::string_view text;
    std::size_t component = 0; ///< The index of the path component that holds the piece.
    bool isInHash = false;
    bool isGlued = false; ///< No separator precedes the piece.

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
            word.remove_prefix(
                pieces.emplace_back(NamePiece{{word.begin(), end}, component, false, pieces.size() > first})
                    .text.size());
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
    if (isOneOf(lower, {"step", "steps", "gs", "globalstep", "it", "itr", "iter", "iters", "iteration", "update"}))
        return 2;
    return isOneOf(lower, {"epoch", "epochs", "ep"}) ? 1 : 0;
}

/// The pieces of one path, and what its numbers stand for.
class NumberedPath {
public:
    explicit NumberedPath(std::string_view stem) : m_stem(stem), m_pieces(piecesOfPath(stem))
    {
        for (std::size_t i = 1; i < m_pieces.size(); ++i) {
            if (const int rank = rankOfCounter(m_pieces[i - 1].text);
                isCount(i) && sharesComponent(i - 1, i) && rank > m_rank) {
                m_rank = rank;
                m_labelled = i;
            }
        }
    }

    bool namesItsCount() const { return m_rank > 0; }

    std::optional<PictureName> name(bool takesBareNumber) const
    {
        std::vector<Step> numbers;
        for (std::size_t i = 0; i < m_pieces.size(); ++i) {
            const bool isBeforeCounter = sharesComponent(i, i + 1) && rankOfCounter(m_pieces[i + 1].text) > 0;
            if (namesItsCount() ? i == m_labelled : isCount(i) && (takesBareNumber || isBeforeCounter))
                numbers.push_back(parseInteger(m_pieces[i].text).value_or(0) * (isThousands(i + 1) ? 1000 : 1));
        }
        if (numbers.empty())
            return std::nullopt;
        return PictureName{series(), std::move(numbers),
                           m_rank == 2 ? PictureCounting::Steps : PictureCounting::Unsure};
    }

private:
    bool sharesComponent(std::size_t a, std::size_t b) const
    {
        return b < m_pieces.size() && m_pieces[a].component == m_pieces[b].component;
    }

    bool isThousands(std::size_t i) const
    {
        return i < m_pieces.size() && m_pieces[i].isGlued && isOneOf(m_pieces[i].text, {"k", "K"});
    }

    /// Whether piece `i` is a count, rather than a time or a digit in a word such as `f1_score`.
    bool isCount(std::size_t i) const
    {
        constexpr Step leastTime = 1'000'000'000;
        const NamePiece& piece = m_pieces[i];
        const bool isPartOfWord = piece.isGlued && piece.text.size() < 3 && rankOfCounter(m_pieces[i - 1].text) == 0 &&
                                  !suggestsPictures(m_pieces[i - 1].text);
        return piece.isNumber() && !isPartOfWord && parseInteger(piece.text).value_or(leastTime) < leastTime;
    }

    /// The series' name: the path without its numbers and their counter words. Folders above a named count are kept
    /// unchanged.
    std::string series() const
    {
        const std::size_t component = namesItsCount() ? m_pieces[m_labelled].component : 0;
        const std::vector<std::string_view> parts = split(m_stem, '/');
        std::string series = joined(
            std::vector<std::string>(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(component)), "/");
        std::optional<std::size_t> lastKept;
        for (std::size_t i = 0; i < m_pieces.size(); ++i) {
            const NamePiece& piece = m_pieces[i];
            const bool isLoneLetter = i > 0 && m_pieces[i - 1].isNumber() && piece.text.size() == 1;
            const bool isKept =
                piece.isNumber()
                    ? piece.isGlued && !isCount(i) && lastKept == i - 1 && piece.text.size() < 3
                    : !piece.isInHash && !isLoneLetter && rankOfCounter(piece.text) == 0 && piece.text != "global";
            if (!isKept || piece.component < component)
                continue;
            const bool goesOn = lastKept && sharesComponent(*lastKept, i);
            series.append(series.empty() || (piece.isGlued && lastKept == i - 1) ? ""
                          : goesOn                                               ? "_"
                                                                                 : "/")
                .append(piece.text);
            lastKept = i;
        }
        return series.empty() ? "pictures" : series;
    }

    std::string_view m_stem;
    std::vector<NamePiece> m_pieces;
    int m_rank = 0;
    std::size_t m_labelled = 0;
};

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
    return step ? std::optional(PictureName{series, {*step}}) : std::nullopt;
}

} // namespace

bool hasPictureExtension(std::string_view name)
{
    const bool mayBeOne = !name.empty() && contains("gGfFpP", name.substr(name.size() - 1));
    return mayBeOne && isOneOf(extensionOf(name), {"png", "jpg", "jpeg", "gif", "bmp", "webp"});
}

bool suggestsPictures(std::string_view name)
{
    return containsAny(lowerCase(name),
                       {"sample", "image", "img", "vis", "viz", "fig", "plot", "pic", "pred", "recon", "generat",
                        "render", "preview", "fake", "snapshot", "valid", "eval", "testset"}) ||
           NumberedPath(name).namesItsCount();
}

std::optional<PictureName> PictureName::of(std::string_view path)
{
    if (!hasPictureExtension(path) || fileNameOf(path).starts_with('.'))
        return std::nullopt;
    std::string_view stem = path.substr(0, path.rfind('.'));
    if (!skipPrefix(stem, "artifacts/"))
        return NumberedPath(stem).name(suggestsPictures(stem));
    if (stem.ends_with("compressed") && contains(stem, "timestamp"))
        return std::nullopt;
    for (const std::optional<PictureName>& name : {mlflowImageName(stem, '%'), mlflowImageName(stem, '+'),
                                                   NumberedPath(stem).name(suggestsPictures(fileNameOf(stem)))}) {
        if (name)
            return name;
    }
    return PictureName{std::string(stem), {0}, PictureCounting::None};
}

std::size_t stepAmong(std::span<const PictureName* const> names)
{
    std::size_t best = 0;
    std::pair<bool, Step> bestMerit;
    for (std::size_t place = 0; place < names.front()->numbers.size(); ++place) {
        StepRange range;
        for (const PictureName* const name : names)
            range.include({name->numbers[place], name->numbers[place]});
        if (const std::pair merit(range.first < range.last, range.last); merit > bestMerit) {
            best = place;
            bestMerit = merit;
        }
    }
    return best;
}

} // namespace stepwatch
