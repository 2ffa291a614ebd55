#include "cli/drawing/chart.h"

#include "base/memory.h"
#include "base/text.h"

enum { LEFT = 58, RIGHT = 14, TOP = 26, BOTTOM = 42 };

void put_escaped(FILE *file, const char *text)
{
    char *printable = allocate_text("%s", text);
    text_make_printable(printable);
    for (const char *c = printable; *c; c++)
        if (*c == '<' || *c == '>' || *c == '&' || *c == '"' || *c == '\'')
            fprintf(file, "&#%d;", *c);
        else
            fputc(*c, file);
    free(printable);
}

void svg_begin(FILE *file, double width, double height)
{
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %.0f "
            "%.0f' "
            "font-family='sans-serif' font-size='12' fill='#333'>\n<rect width='100%%' "
            "height='100%%' fill='white'/>\n",
            width, height, width, height);
}

void svg_end(FILE *file)
{
    fputs("</svg>\n", file);
}

static double chart_x(const struct chart *chart, double x)
{
    return chart->left + LEFT +
           (x - chart->x.low) / (chart->x.high - chart->x.low) * (chart->width - LEFT - RIGHT);
}

static double chart_y(const struct chart *chart, double y)
{
    return chart->top + TOP +
           (chart->y.high - y) / (chart->y.high - chart->y.low) * (chart->height - TOP - BOTTOM);
}

static void put_text(FILE *file, double x, double y, const char *attributes, const char *text)
{
    fprintf(file, "<text transform='translate(%.1f %.1f)%s>", x, y, attributes);
    put_escaped(file, text);
    fputs("</text>\n", file);
}

static struct range spanning(struct range range, double span)
{
    double middle = range.low <= range.high ? (range.low + range.high) / 2 : 0;
    return (struct range){middle - span / 2, middle + span / 2};
}

static double padded_span(struct range range)
{
    return range.high > range.low ? 1.08 * (range.high - range.low) : 1;
}

static void draw_ticks(const struct chart *chart, bool is_x)
{
    struct range range = is_x ? chart->x : chart->y;
    double rough =
        (range.high - range.low) / clamp(is_x ? chart->width / 90 : chart->height / 55, 2, 10);
    double decade = pow(10, floor(log10(rough)));
    double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
    for (int i = 0; i < 20 && (ceil(range.low / step) + i) * step <= range.high; i++) {
        double value = (ceil(range.low / step) + i) * step;
        double x = chart_x(chart, is_x ? value : chart->x.low);
        double y = chart_y(chart, is_x ? chart->y.low : value);
        char number[NUMBER_TEXT_SIZE];
        text_from_number(number, value, 6);
        fprintf(chart->file, "<path d='M%.1f %.1f%c%.1f' stroke='#e4e4e4'/>", x, y,
                is_x ? 'V' : 'H',
                is_x ? chart_y(chart, chart->y.high) : chart_x(chart, chart->x.high));
        put_text(chart->file, is_x ? x : x - 5, y + (is_x ? 15 : 4),
                 is_x ? "' text-anchor='middle'" : "' text-anchor='end'", number);
    }
}

void chart_begin(struct chart *chart, const char *title, const char *x_label, const char *y_label)
{
    double width = chart->width - LEFT - RIGHT;
    double height = chart->height - TOP - BOTTOM;
    double per_pixel = greater(padded_span(chart->x) / width, padded_span(chart->y) / height);
    chart->x = spanning(chart->x, chart->is_to_scale ? per_pixel * width : padded_span(chart->x));
    chart->y = spanning(chart->y, chart->is_to_scale ? per_pixel * height : padded_span(chart->y));
    draw_ticks(chart, true);
    draw_ticks(chart, false);
    fprintf(chart->file,
            "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='none' stroke='#999'/>\n",
            chart->left + LEFT, chart->top + TOP, width, height);
    put_text(chart->file, chart->left + LEFT, chart->top + TOP - 8, "' font-weight='bold'", title);
    put_text(chart->file, chart->left + LEFT + width / 2, chart->top + chart->height - 8,
             "' text-anchor='middle'", x_label);
    put_text(chart->file, chart->left + 13, chart->top + TOP + height / 2,
             " rotate(-90)' text-anchor='middle'", y_label);
}

void chart_dot(const struct chart *chart, double x, double y, double radius, const char *colour)
{
    if (range_holds(chart->x, x) && range_holds(chart->y, y))
        fprintf(chart->file, "<circle cx='%.1f' cy='%.1f' r='%g' fill='%s'/>\n", chart_x(chart, x),
                chart_y(chart, y), radius, colour);
}

void chart_line(const struct chart *chart, const double *x, const double *y, size_t count,
                size_t stride, const char *colour)
{
    bool is_drawing = false;
    fprintf(chart->file,
            "<path fill='none' stroke='%s' stroke-width='1.5' stroke-linejoin='round' d='", colour);
    for (size_t i = 0; i < count * stride; i += stride) {
        if (!isnan(x[i] + y[i]))
            fprintf(chart->file, "%c%.1f %.1f", is_drawing ? 'L' : 'M', chart_x(chart, x[i]),
                    chart_y(chart, y[i]));
        is_drawing = !isnan(x[i] + y[i]);
    }
    fputs("'/>\n", chart->file);
}

void chart_label(const struct chart *chart, double x, double y, const char *colour,
                 const char *text)
{
    char attributes[64];
    snprintf(attributes, sizeof attributes, "' fill='%s'", colour);
    put_text(chart->file, chart_x(chart, x), chart_y(chart, y), attributes, text);
}
