#include "cli/report/page.h"

#include "base/memory.h"
#include "cli/drawing/chart.h"
#include "proto/wire/json_body.h"

enum { MAP_PIXELS = 150, MOST_ALERTS_SHOWN = 2000 };

static const char style[] =
    "body{font:15px/1.45 sans-serif;color:#222;max-width:70rem;margin:2rem auto;padding:0 1rem}"
    "h1{font-size:1.5rem;overflow-wrap:anywhere}h2{font-size:1.1rem;margin-top:2rem}"
    "table{border-collapse:collapse}th,td{padding:.3rem .7rem;border-bottom:1px solid "
    "#ddd;text-align:left;vertical-align:middle}"
    ".n{text-align:right;font-variant-numeric:tabular-nums}.bad{color:#b71c1c;font-weight:bold}"
    "small{color:#666}"
    "svg{max-width:100%;height:auto}td svg{display:block;max-width:none;background:#f6f6f6}";

static const char normal_colour[] = "#44586b", abnormal_colour[] = "#d32f2f";

static bool has_output(const struct layers *layers, int output)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->at[i].outputs[output].seconds > 0)
            return true;
    return false;
}

static void write_facts(FILE *file, const struct page *page)
{
    const struct layers *layers = page->layers;
    double lit_s = 0;
    double out_of_band_s = 0;
    for (size_t i = 0; i < layers->count; i++) {
        lit_s += layers->at[i].lit_s;
        out_of_band_s += layers->at[i].out_of_band_s;
    }
    const char *name = NULL;
    json_t *text = NULL;
    fputs("<table>\n", file);
    json_object_foreach (page->facts, name, text) {
        fprintf(file, "<tr><th>%s<td>", name);
        put_escaped(file, json_string_value(text));
    }
    fprintf(file, "\n<tr><th>Duration<td>%.1f s, lit for %.1f s, in %zu layers\n<tr><th>Bands<td>",
            greater(layers->t_s.high - layers->t_s.low, 0), lit_s, layers->count);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(layers->band[i].low) && has_output(layers, i))
            fprintf(file, "%s from %g to %g<br>", output_quantities[i].name, layers->band[i].low,
                    layers->band[i].high);
    fprintf(file, "\n<tr><th>Out of band<td%s>%.2f s</table>\n",
            out_of_band_s > 0 ? " class=bad" : "", out_of_band_s);
}

static void draw_trend(FILE *file, const struct layers *layers, int output)
{
    struct point {
        double layer, mean, low, high;
    } *points = allocate(layers->count, sizeof *points);
    struct chart chart = {file, {1, (double)layers->count}, EMPTY_RANGE, 0, 0, 540, 220};
    for (size_t i = 0; i < layers->count; i++) {
        const struct statistics *s = &layers->at[i].outputs[output];
        bool is_known = s->seconds > 0;
        points[i] = (struct point){(double)i + 1, is_known ? s->sum / s->seconds : NAN,
                                   is_known ? s->range.low : NAN, is_known ? s->range.high : NAN};
        if (is_known) {
            range_include(&chart.y, s->range.low);
            range_include(&chart.y, s->range.high);
        }
    }
    size_t stride = sizeof *points / sizeof(double);
    svg_begin(file, chart.width, chart.height);
    chart_begin(&chart, output_quantities[output].name, "layer", "mean and extremes");
    chart_line(&chart, &points->layer, &points->low, layers->count, stride, "#b0bac4");
    chart_line(&chart, &points->layer, &points->high, layers->count, stride, "#b0bac4");
    chart_line(&chart, &points->layer, &points->mean, layers->count, stride, normal_colour);
    for (size_t i = 0; layers->count <= 60 && i < layers->count; i++)
        chart_dot(&chart, points[i].layer, points[i].mean, 2.5, normal_colour);
    svg_end(file);
    free(points);
}

/* Every layer is drawn in the same frame, seen from above, with a dot for each stretch of the path.
 */
static void draw_map(FILE *file, const struct layers *layers, const struct layer *layer)
{
    enum { MARGIN = 6 };
    double scale = MAP_PIXELS / greater(greater(layers->x_mm.high - layers->x_mm.low,
                                                layers->y_mm.high - layers->y_mm.low),
                                        1);
    fprintf(file, "<svg width=%.0f height=%.0f fill=none stroke-linecap=round>",
            (layers->x_mm.high - layers->x_mm.low) * scale + 2 * MARGIN,
            (layers->y_mm.high - layers->y_mm.low) * scale + 2 * MARGIN);
    for (int is_out = 0; is_out < 2; is_out++) {
        fprintf(file, "<path stroke='%s' stroke-width=%d d='",
                is_out ? abnormal_colour : normal_colour, is_out ? 6 : 3);
        for (const struct spot *spot = layer->spots; spot < layer->spots + layer->spot_count;
             spot++)
            if (spot->is_out_of_band == is_out)
                fprintf(file, "M%.1f %.1fh0", MARGIN + (spot->x_mm - layers->x_mm.low) * scale,
                        MARGIN + (layers->y_mm.high - spot->y_mm) * scale);
        fputs("'/>", file);
    }
    fputs("</svg>", file);
}

static void write_layer(FILE *file, const struct layers *layers, const struct layer *layer,
                        unsigned shown)
{
    fprintf(file, "<tr><td class=n>%td<td class=n>%.2f<td class=n>%.1f<td class=n>%.0f",
            layer - layers->at + 1, layer->first_z_mm, layer->lit_s,
            layer->lit_s > 0 ? layer->energy_j / layer->lit_s : 0);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const struct statistics *s = &layer->outputs[i];
        int decimals = traits_of(i)->shown_decimals;
        fputs(shown >> i & 1 ? "<td class=n>" : "", file);
        if (s->seconds > 0)
            fprintf(file, "%.*f<br><small>%.*f to %.*f</small>", decimals, s->sum / s->seconds,
                    decimals, s->range.low, decimals, s->range.high);
    }
    fprintf(file, "<td class='n%s'>%.2f<td class='n%s'>%.2f<td>",
            layer->out_of_band_s > 0 ? " bad" : "", layer->out_of_band_s,
            layer->doubtful_s > 0 ? " bad" : "", layer->doubtful_s);
    draw_map(file, layers, layer);
    fputc('\n', file);
}

static void write_layers(FILE *file, const struct layers *layers)
{
    unsigned shown = 0;
    fputs("<h2>Layers</h2>\n", file);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (has_output(layers, i)) {
            shown |= 1U << i;
            draw_trend(file, layers, i);
        }
    fputs(
        "<p>Figures are the mean and the extremes once the laser has been lit for 0.3 s. Each map "
        "is the layer from above, and red is out of band. Doubtful time is when the quality was "
        "not good.\n"
        "<table><tr><th class=n>Layer<th class=n>z_mm<th class=n>Lit, s<th class=n>power_w",
        file);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (shown >> i & 1)
            fprintf(file, "<th class=n>%s", output_quantities[i].name);
    fputs("<th class=n>Out of band, s<th class=n>Doubtful, s<th>Where\n", file);
    for (size_t i = 0; i < layers->count; i++)
        write_layer(file, layers, &layers->at[i], shown);
    fputs("</table>\n", file);
}

static void write_alerts(FILE *file, const json_t *alerts)
{
    static const char *const columns[] = {"name", "state", "severity", "text"};
    fputs(json_array_size(alerts) ? "<h2>Alerts</h2>\n<table><tr><th "
                                    "class=n>t_s<th>Alert<th>State<th>Severity<th>What and where\n"
                                  : "<h2>Alerts</h2>\n<p>None.\n",
          file);
    for (size_t i = 0; i < json_array_size(alerts) && i < MOST_ALERTS_SHOWN; i++) {
        const json_t *alert = json_array_get(alerts, i);
        bool is_raised = *json_text_at(alert, "state") == 'r';
        fprintf(file, "<tr><td class=n>%.2f", json_number_at(alert, "t_s"));
        for (int c = 0; c < COUNT_OF(columns) - !is_raised; c++) {
            fputs(c == 1 && is_raised ? "<td class=bad>" : "<td>", file);
            put_escaped(file, json_text_at(alert, columns[c]));
        }
        fputc('\n', file);
    }
    fputs(json_array_size(alerts) ? "</table>\n" : "", file);
    if (json_array_size(alerts) > MOST_ALERTS_SHOWN)
        fprintf(file, "<p>%zu more are left out.\n", json_array_size(alerts) - MOST_ALERTS_SHOWN);
}

void page_write(FILE *file, const struct page *page)
{
    fputs("<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
          "content='width=device-width'>\n<title>",
          file);
    put_escaped(file, page->title);
    fprintf(file, "</title>\n<style>%s</style>\n<h1>", style);
    put_escaped(file, page->title);
    fputs("</h1>\n", file);
    write_facts(file, page);
    write_layers(file, page->layers);
    write_alerts(file, page->alerts);
    fputs("<p><small>Made by meltwin " MELTWIN_VERSION
          ". Predictions are checked against simulation, not against a measured pool.</small>\n",
          file);
}
