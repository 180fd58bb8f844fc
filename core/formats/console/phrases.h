#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/line_template.h"

/// How the general grammar cuts a shape into words, and makes names of them.
namespace stepwatch {

/// The most bytes that are searched for the end of a token.
inline constexpr std::size_t lookAhead = 80;

inline bool endsWord(char c)
{
    return static_cast<unsigned char>(c) <= ' ' || std::string_view(":=|,;{}()[]\"").find(c) != std::string_view::npos;
}

inline bool startsWithMark(std::string_view text)
{
    return text.starts_with(':') || text.starts_with('=');
}

/// The length up to and including the bracket that closes the first one; zero if it is never closed.
inline std::size_t lengthInBrackets(std::string_view text)
{
    const char closing = text.front() == '(' ? ')' : ']';
    for (std::size_t at = 0, depth = 0; at < std::min(text.size(), lookAhead); ++at) {
        depth += text[at] == text.front() ? 1 : 0;
        if (text[at] == closing && --depth == 0)
            return at + 1;
    }
    return 0;
}

inline std::size_t wordLength(std::string_view text)
{
    std::size_t length = 0;
    while (length < text.size() && !endsWord(text[length])) {
        ++length;
        // `mAP50(B)` and `Epoch(train)` are one word, while `Epoch[3]` and `Loss(0.5)` are not.
        const char next = length + 2 < text.size() ? text[length] : ' ';
        if ((next == '(' || next == '[') && (isLetter(text[length + 1]) || text[length + 1] == '%'))
            length += lengthInBrackets(text.substr(length));
    }
    return length;
}

/// The words since the last number or separator, which may turn out to be a name.
struct Phrase {
    std::vector<std::string_view> words;

    std::string_view text() const
    {
        return words.empty() ? std::string_view()
                             : std::string_view(words.front().data(), words.back().data() + words.back().size());
    }

    /// The last word, or one further back; empty if there are fewer.
    std::string_view last(std::size_t back = 0) const
    {
        return back < words.size() ? words[words.size() - 1 - back] : std::string_view();
    }

    bool has(bool (*test)(std::string_view)) const { return std::ranges::any_of(words, test); }
};

/// Adds the values of one line to its template, each under a name of its own.
class ValueNames {
public:
    ValueNames(const SlotFinder& blanks, LineTemplate& form) : heading(form.words), m_blanks(blanks), m_form(form) {}

    static std::string groupOf(Split split)
    {
        return split == Split::Test ? "test" : split == Split::Validation ? "val" : "";
    }

    /// In `train loss 1, acc 2, val loss 3, acc 4`, the second `acc` is validation's.
    void add(std::string_view name, LineTemplate::Value value)
    {
        const bool isNew = ++m_copies[std::string(name)] == 1;
        const Split split = splitNamedIn(name);
        if (split != Split::Unknown)
            m_groupOfLastName = groupOf(split);
        value.name = m_blanks.textOf(name);
        value.name.text =
            joinPath(!isNew && group.empty() && split == Split::Unknown ? m_groupOfLastName : group, name);
        m_form.values.push_back(std::move(value));
        m_headings.push_back(heading);
    }

    /// `G: loss 3 | D: loss 1` has `G/loss` and `D/loss`. Without such headings, the later ones are numbered.
    void tellRepeatsApart()
    {
        TextMap<std::vector<std::size_t>> places;
        for (std::size_t i = 0; i < m_form.values.size(); ++i) {
            if (m_form.values[i].name.firstSlot == noSlot)
                places[m_form.values[i].name.text].push_back(i);
        }
        for (const auto& [name, same] : places) {
            const bool hasHeadings = m_headings[same.front()] != m_headings[same.back()];
            TextMap<int> copies;
            for (const std::size_t i : same) {
                std::string& text = m_form.values[i].name.text = joinPath(hasHeadings ? m_headings[i] : "", name);
                if (const int copy = ++copies[text]; copy > 1)
                    text += " (" + std::to_string(copy) + ")";
            }
        }
    }

    std::string group;   ///< A prefix for the next names: the key of a nested dictionary, or a mid-line `Val:`.
    std::string heading; ///< The last word that is no name, such as `D` in `D: loss 1`.

private:
    const SlotFinder& m_blanks;
    LineTemplate& m_form;
    std::string m_groupOfLastName;
    std::vector<std::string> m_headings; ///< The heading of each value.
    TextMap<int> m_copies;
};

} // namespace stepwatch
