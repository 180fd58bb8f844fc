#pragma once

#include "stepwatch/base/result.h"

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

/// The law e + a · x^(−alpha). If `a` is negative, it rises to a ceiling, as an accuracy does.
struct PowerLaw {
    double e = 0;
    double a = 0;
    double alpha = 0;

    /// Formats the law: "1.69 + 406 · x^−0.34".
    std::string formula() const;
};

/// A value with its 95% interval.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;

    /// Formats the estimate: "2.31 (2.28 to 2.35)".
    std::string text() const;
};

/// A power law through some points, by least squares with Huber's loss.
class PowerLawFit {
public:
    struct Datum {
        double x = 0; ///< Must be positive.
        double y = 0;
        std::string name = {};
        double weight = 1; ///< Is set by the fit.
        bool isOutlier = false;
    };

    /// Fits the data. Fails for too few points, and for points that follow no power law. `areSuccessive` means that
    /// they lie along one curve, so that their errors are not independent.
    static Result<PowerLawFit> through(std::vector<Datum> data, bool areSuccessive);

    const PowerLaw& law() const { return m_law; }

    /// The fitted points, in rising order of x.
    const std::vector<Datum>& data() const { return m_data; }

    /// Reasons not to trust the fit.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    Estimate alpha() const;

    /// Predicts a new point at `x`. The interval covers every law that the profile of the sum of squares does not rule
    /// out, plus the scatter of a single point.
    Estimate predict(double x) const;

    /// A warning if `x` is further beyond the points than their own span; otherwise empty.
    std::string warningFor(double x) const;

private:
    /// The best law for one fixed exponent. It is a straight line in the coordinate that `placeOf` gives.
    struct Line {
        double alpha = 0;
        double middle = 0; ///< The mean of `placeOf` over the points.
        double level = 0;  ///< The line's value at `middle`.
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
    double m_drift = 0; ///< The likely extrapolation error for each factor of e beyond the points.
    std::vector<std::string> m_warnings;
};

} // namespace stepwatch
