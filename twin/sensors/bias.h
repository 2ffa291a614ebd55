/* A Kalman filter that explains why a sensor disagrees with the twin:
 *
 *   reading - prediction = offset + gain (prediction - first prediction) + (power + drift) s
 *
 * where s is the prediction's sensitivity to the logarithm of the absorbed power. Only `drift`
 * changes with time. A declared sensor has no offset or gain left, so `power` is a calibration. */
#pragma once

#include <stdbool.h>

enum { BIAS_OFFSET, BIAS_GAIN, BIAS_POWER, BIAS_DRIFT, BIAS_TERMS };

struct bias {
    double first_prediction;
    double term[BIAS_TERMS], covariance[BIAS_TERMS][BIAS_TERMS];
};

struct operating_point {
    double prediction, sensitivity;
};

struct estimate {
    double value, variance;
};

struct bias bias_begin(double first_prediction, bool is_declared);

/* The disagreement that is to be expected. */
struct estimate bias_expected(const struct bias *bias, struct operating_point at);

void bias_learn(struct bias *bias, struct operating_point at, struct estimate disagreement);
void bias_let_drift(struct bias *bias, double elapsed_s);

/* The sensitivity holds only near the twin's own power. While a correction is moving that, what was
 * learned before must count for less. */
void bias_loosen_power(struct bias *bias, double log_change, double elapsed_s);

/* The logarithm of the power that is really absorbed, over what the model assumes. */
struct estimate bias_log_power(const struct bias *bias);
