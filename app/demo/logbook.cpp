#include "app/demo/logbook.h"

#include <initializer_list>
#include <random>

namespace stepwatch::demo {

std::string writeLogbook(std::size_t bytes, unsigned seed)
{
    std::mt19937 random(seed);
    std::string text;
    const auto oneOf = [&](std::initializer_list<const char*> phrases) {
        text += phrases.begin()[random() % phrases.size()];
    };
    while (text.size() < bytes) {
        oneOf({"At dawn", "Before noon", "Late in the day", "Soon after dark", "Around midnight", "On the ebb tide",
               "During the second watch", "While the kettle boiled"});
        oneOf({" the wind", " a thin rain", " the fog", " a long swell", " the first snow", " a bank of cloud"});
        oneOf({" came in from", " drew off to", " hung over", " gathered in", " swept across"});
        oneOf({" the north. ", " the south. ", " the outer reef. ", " the harbour mouth. ", " the empty bay. "});

        oneOf({"I", "The mate", "My sister", "The relief keeper", "Our visitor"});
        oneOf({" polished", " mended", " painted", " inspected", " could not find", " complained about"});
        oneOf({" the great lens", " the brass rail", " the fog bell", " the oil store", " the landing ladder",
               " the weather vane", " the spare wick"});
        oneOf({" and then slept. ", " before supper. ", " for an hour. ", " once again. ", " by candlelight. "});

        oneOf({"Two", "Three", "Five", "Seven", "A dozen", "No"});
        oneOf({" trawlers", " grey seals", " colliers", " gannets", " small yachts", " porpoises"});
        oneOf({" passed", " waited off", " circled", " sheltered behind", " kept clear of"});
        oneOf({" the rock", " the point", " the red buoy", " the old wreck"});
        oneOf({", and all is well.\n", ", and the lamp burned clear.\n", ", but the mail has not come.\n", ".\n"});
    }
    return text;
}

} // namespace stepwatch::demo
