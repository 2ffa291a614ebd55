#include "cli/report/layers.h"

#include "base/memory.h"

/* Past these, spots are thinned and further layers join the last. */
enum { MOST_SPOTS = 40000, MOST_LAYERS_SHOWN = 4000 };

static const double first_spacing_mm = 0.3;

static struct layer *layer_at(struct layers *layers, double z_mm)
{
    struct layer *last = layers->count ? &layers->at[layers->count - 1] : NULL;
    if (last && (fabs(z_mm - last->first_z_mm) < greater(0.6 * layers->layer_mm, 0.05) ||
                 layers->count == MOST_LAYERS_SHOWN))
        return last;
    layers->at = make_room(layers->at, &layers->capacity, layers->count + 1, sizeof *layers->at);
    struct layer *layer = &layers->at[layers->count++];
    *layer = (struct layer){z_mm, EMPTY_RANGE};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        layer->outputs[i].range = EMPTY_RANGE;
    return layer;
}

/* Of each pair it keeps the one that is out of band, so that no excursion vanishes from a map. */
static void thin_spots(struct layers *layers)
{
    layers->spot_total = 0;
    layers->thinnings++;
    for (struct layer *layer = layers->at; layer < layers->at + layers->count; layer++) {
        size_t kept = 0;
        for (size_t i = 0; i < layer->spot_count; i += 2)
            layer->spots[kept++] =
                layer->spots[i + (i + 1 < layer->spot_count && layer->spots[i + 1].is_out_of_band)];
        layers->spot_total += layer->spot_count = kept;
    }
}

static void add_spot(struct layers *layers, struct layer *layer, struct spot spot)
{
    struct spot *last = layer->spot_count ? &layer->spots[layer->spot_count - 1] : NULL;
    if (last && hypotf(spot.x_mm - last->x_mm, spot.y_mm - last->y_mm) <
                    ldexp(first_spacing_mm, layers->thinnings)) {
        last->is_out_of_band |= spot.is_out_of_band;
        return;
    }
    layer->spots =
        make_room(layer->spots, &layer->spot_capacity, layer->spot_count + 1, sizeof spot);
    layer->spots[layer->spot_count++] = spot;
    if (++layers->spot_total > MOST_SPOTS)
        thin_spots(layers);
}

static void add_settled(struct layers *layers, struct layer *layer, const struct row *row,
                        double elapsed_s)
{
    bool is_out = false;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct statistics *statistics = &layer->outputs[i];
        double value = row->output[i];
        if (isnan(value))
            continue;
        statistics->seconds += elapsed_s;
        statistics->sum += value * elapsed_s;
        range_include(&statistics->range, value);
        is_out |= value < layers->band[i].low || value > layers->band[i].high;
    }
    layer->out_of_band_s += is_out ? elapsed_s : 0;
    const double *input = row->sample.input;
    add_spot(layers, layer, (struct spot){(float)input[X_MM], (float)input[Y_MM], is_out});
}

void layers_add(struct layers *layers, const struct row *row, enum quality quality)
{
    const double *input = row->sample.input;
    if (!layers->has_begun)
        layers->x_mm = layers->y_mm = layers->t_s = EMPTY_RANGE;
    double elapsed_s = layers->power_w > 0 ? greater(input[T_S] - layers->t_s.high, 0) : 0;
    if (elapsed_s > 0) {
        struct layer *last = &layers->at[layers->count - 1];
        last->lit_s += elapsed_s;
        last->energy_j += layers->power_w * elapsed_s;
        last->doubtful_s += quality == QUALITY_GOOD ? 0 : elapsed_s;
    }
    layers->lit_s = layers->power_w > 0 ? layers->lit_s + elapsed_s : 0;
    layers->has_begun = true;
    layers->power_w = input[POWER_W];
    range_include(&layers->t_s, input[T_S]);
    if (input[POWER_W] == 0)
        return;

    struct layer *layer = layer_at(layers, input[Z_MM]);
    range_include(&layer->t_s, input[T_S]);
    range_include(&layers->x_mm, input[X_MM]);
    range_include(&layers->y_mm, input[Y_MM]);
    if (layers_are_settled(layers))
        add_settled(layers, layer, row, elapsed_s);
}

void layers_release(struct layers *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        free(layers->at[i].spots);
    free(layers->at);
}
