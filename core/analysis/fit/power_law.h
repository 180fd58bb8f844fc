#pragma once

#include "stepwatch/base/result.h"

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

/// e + a · x^(−alpha). With a below 0 it rises to a ceiling, as an accuracy does.
struct PowerLaw {
    double e = 0;
    double a = 0;
    double alpha = 0;

    /// "1.69 + 406 · x^−0.34"
    std::string formula() const;
};

/// A value with its 95% interval.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;

    /// "2.31 (2.28 to 2.35)"
    std::string text() const;
};

/// A power law through some points, by least squares with Huber's loss.
class PowerLawFit {
public:
    struct Datum {
        double x = 0; ///< Above 0.
        double y = 0;
        std::string name = {};
        double weight = 1; ///< Is set by the fit.
        bool isOutlier = false;
    };

    /// Refuses too few points, and points that follow no such law. `areSuccessive` says that they lie along one curve,
    /// and so do not err independently.
    static Result<PowerLawFit> through(std::vector<Datum> data, bool areSuccessive);

    const PowerLaw& law() const { return m_law; }

    /// In rising order of x.
    const std::vector<Datum>& data() const { return m_data; }

    /// The reasons not to trust it.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    Estimate alpha() const;

    /// Where one more point would lie. The interval covers every law that the points do not rule out, by the profile
    /// of the squares, and the point's own scatter.
    Estimate predict(double x) const;

    /// Empty unless `x` lies further beyond the points than they span.
    std::string warningFor(double x) const;

private:
    /// The best law with one given exponent, which is a straight line in `placeOf`.
    struct Line {
        double alpha = 0;
        double middle = 0; ///< The mean place.
        double level = 0;  ///< Its value there.
        double slope = 0;
        double weights = 0;
        double spread = 0;
        double squares = 0;
    };

    double placeOf(double x, double alpha) const;
    Line lineWith(double alpha) const;
    double valueOf(const Line& line, double x) const;
    Line bestLine();
    void findPlausibleLines(bool areSuccessive);
    void judge(bool areSuccessive);

    std::vector<Datum> m_data;
    double m_unit = 1; ///< The middle of the xs on a logarithmic scale.
    bool m_errsInProportion = false;
    Line m_best;
    PowerLaw m_law;
    double m_mostSquares = 0;
    std::vector<Line> m_plausible;
    double m_drift = 0; ///< How far off it is likely to be for each e-fold beyond the points.
    std::vector<std::string> m_warnings;
};

} // namespace stepwatch
