#include "profile/diff/welch.h"

#include <math.h>

#define BISECTIONS 40
// Beyond this the distribution hardly narrows, and each degree costs time.
#define MOST_FREEDOM 200

struct series series_of(const double *values, unsigned count)
{
	struct series series = { .count = count };
	for (unsigned i = 0; i < count; i++)
		series.mean += values[i];
	series.mean /= count;
	for (unsigned i = 0; count > 1 && i < count; i++)
		series.variance += pow(values[i] - series.mean, 2) / (count - 1);
	return series;
}

// The chance that |t| < sqrt(freedom) * tan(angle). For whole degrees of freedom that is a finite
// sum of powers of the cosine.
static double chance_within(unsigned freedom, double angle)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_quantile(unsigned freedom, double risk)
{
	double low = 0, high = M_PI_2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;
		if (1 - chance_within(freedom, middle) > risk)
			low = middle;
		else
			high = middle;
	}
	return sqrt(freedom) * tan(high);
}

double welch_margin(struct series a, struct series b, double risk)
{
	double of_a = a.variance / a.count, of_b = b.variance / b.count;
	if (of_a + of_b == 0)
		return 0;
	double freedom =
		pow(of_a + of_b, 2) / (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1));
	// Rounding down errs on the wide side.
	unsigned whole = (unsigned)fmin(freedom + 1e-9, MOST_FREEDOM);
	return student_quantile(whole, risk) * sqrt(of_a + of_b);
}
