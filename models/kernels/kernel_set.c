/* Compiled once for each instruction set, which the compiler's flags select. */
#include "models/kernels/cells.h"
#include "models/kernels/conduction.h"
#include "models/kernels/packed.h"
#include "models/kernels/products.h"
#include "models/kernels/updates.h"

const struct kernels KERNEL_SET = {
    .name = KERNEL_SET_NAME,
    .panel_rows = PANEL_VECTORS * LANES,
    .heat_prepare = heat_prepare,
    .heat_conduct = heat_conduct,
    .bell_values = bell_values,
    .multiply_floats = multiply_floats,
    .multiply_shorts = multiply_shorts,
    .shorten = shorten,
    .gru_forward = gru_forward,
    .gru_backward = gru_backward,
    .lstm_forward = lstm_forward,
    .lstm_backward = lstm_backward,
    .radial_sum = radial_sum,
    .product = product,
    .adam = adam,
    .dropout_mask = dropout_mask,
    .scale_each = scale_each,
};
