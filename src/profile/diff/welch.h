// Welch's interval for the difference of two means, whose variances may differ.
#pragma once

// Some measurements of one quantity.
struct series {
	unsigned count;
	double mean;
	double variance; // Of one measurement.
};

struct series series_of(const double *values, unsigned count);

// The t that Student's distribution exceeds, in either direction, with the chance `risk`.
double student_quantile(unsigned freedom, double risk);

// Half the width of the interval that misses the true difference with the chance `risk`. Each
// series needs two measurements.
double welch_margin(struct series a, struct series b, double risk);
