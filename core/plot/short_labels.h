#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// Removes the words that all `texts` have in the same position: `gpt-small-lr0.1-s0` becomes `lr0.1-s0`. With
/// `keepsKeys`, a shared word stays if it names the differing value after it, as in `lr = 0.1` or `seed-3`.
std::vector<std::string> differingWords(std::span<const std::string> texts, bool keepsKeys);

/// Shortens labels that are shown together so that they still differ. `elide` cuts one text to the room that there is,
/// and returns it unchanged if it fits. What the labels share is given up before anything is cut.
std::vector<std::string> shortenedApart(std::span<const std::string> labels,
                                        const std::function<std::string(const std::string&)>& elide);

/// Keeps about `room` bytes of the two ends of `label`, with `…` between them. It takes the cut that leaves it like the
/// fewest of `others`, then one that splits no number, and then the one nearest to the middle.
std::string elidedApart(std::string_view label, std::span<const std::string_view> others, std::size_t room);

} // namespace stepwatch
