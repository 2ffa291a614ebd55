#include "bridge/controller.h"

#include <errno.h>
#include <sys/socket.h>

enum { RESPONSE_TIMEOUT_US = 200000 };

static bool parse_reads(struct controller *controller, const struct bridge_config *config,
                        struct error *err)
{
    enum word_order order = (enum word_order)config->modbus.word_order;
    for (int signal = 0; signal < SIGNAL_COUNT; signal++) {
        const char *name = signal_quantity(signal)->name;
        struct origin origin = mapping_source(&config->mapping, signal);
        if (!point_parse(&origin, order, &controller->read[signal], err))
            return failed_at(err, "%s under [mapping]", name);
        if (!*origin.name && signal > T_S && signal < SPEED_MM_S)
            return refuse(err, "[mapping] does not say where %s is", name);
        controller->binding.place[signal] = *origin.name ? signal : -1;
        controller->binding.unit[signal] = origin.unit;
    }
    struct origin build;
    return (origin_parse(config->modbus.build, "build", &build, err) &&
            point_parse(&build, order, &controller->read[BUILD_POINT], err)) ||
           failed_at(err, "build under [modbus]");
}

static bool parse_writes(struct controller *controller, const struct bridge_config *config,
                         struct error *err)
{
    bool writes_a_setting = false;
    for (int i = 0; i < WRITTEN_COUNT; i++) {
        const char *name = i < SETTING_COUNT    ? input_quantities[FIRST_SETTING + i].name
                           : i == WRITTEN_VALID ? "valid"
                                                : "heartbeat";
        struct point *point = &controller->written[i];
        struct origin origin;
        if (!origin_parse(config->written[i], name, &origin, err) ||
            !point_parse(&origin, (enum word_order)config->modbus.word_order, point, err))
            return failed_at(err, "%s under [write]", name);
        if (point->words && point->area != AREA_HOLDING &&
            (point->area != AREA_COIL || i < SETTING_COUNT))
            return refuse(err, "%s under [write] must be a holding register%s", name,
                          i < SETTING_COUNT ? "" : " or a coil");
        writes_a_setting |= i < SETTING_COUNT && point->words;
    }
    return !writes_a_setting ||
           (controller->written[WRITTEN_VALID].words &&
            controller->written[WRITTEN_HEARTBEAT].words) ||
           refuse(err, "[write] needs valid and heartbeat, or the controller could not tell an old "
                       "setpoint from a new one");
}

bool controller_init(struct controller *controller, const struct bridge_config *config,
                     struct error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%d", (uint16_t)config->modbus.port);
    *controller = (struct controller){modbus_new_tcp_pi(config->modbus.host, port)};
    if (!controller->link || modbus_set_slave(controller->link, (int)config->modbus.unit) != 0)
        return refuse(err, "the host or unit under [modbus] cannot be used: %s",
                      modbus_strerror(errno));
    modbus_set_response_timeout(controller->link, 0, RESPONSE_TIMEOUT_US);
    return parse_reads(controller, config, err) && parse_writes(controller, config, err);
}

void controller_release(struct controller *controller)
{
    modbus_close(controller->link);
    modbus_free(controller->link);
}

static bool check(struct controller *controller, int result, const char *action, int address,
                  struct error *err)
{
    if (result >= 0)
        return true;
    error_set(err, false,
              address < 0 ? "cannot %s the controller: %s"
                          : "cannot %s the controller: %s, at address %d",
              action, modbus_strerror(errno), address);
    /* A write that is still on its way must not arrive after the next connection's. */
    setsockopt(modbus_get_socket(controller->link), SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
               sizeof(struct linger));
    modbus_close(controller->link);
    controller->is_connected = false;
    return false;
}

static bool connect_once(struct controller *controller, struct error *err)
{
    return controller->is_connected ||
           (controller->is_connected =
                check(controller, modbus_connect(controller->link), "reach", -1, err));
}

static int read_span(modbus_t *link, enum area area, int first, int count, uint16_t *words)
{
    if (area < AREA_COIL)
        return (area == AREA_HOLDING ? modbus_read_registers
                                     : modbus_read_input_registers)(link, first, count, words);
    uint8_t bits[MODBUS_MAX_READ_REGISTERS] = {0};
    int result =
        (area == AREA_COIL ? modbus_read_bits : modbus_read_input_bits)(link, first, count, bits);
    for (int i = 0; i < count; i++)
        words[i] = bits[i];
    return result;
}

static bool lies_in(const struct point *point, enum area area, int first, int end)
{
    return point->words && point->area == area && point->address >= first &&
           point->address + point->words <= end;
}

/* Points that touch are read in one request, so that they are of one moment. A gap may be no
 * register at all. */
static void widen(const struct controller *controller, enum area area, int *first, int *end)
{
    for (int i = 0; i < READ_POINTS; i++) {
        const struct point *point = &controller->read[i];
        int low = point->address < *first ? point->address : *first;
        int high = point->address + point->words > *end ? point->address + point->words : *end;
        bool touches = point->address <= *end && point->address + point->words >= *first;
        if (point->words && point->area == area && touches && high - low > *end - *first &&
            high - low <= MODBUS_MAX_READ_REGISTERS) {
            *first = low;
            *end = high;
            i = -1;
        }
    }
}

bool controller_read(struct controller *controller, double values[READ_POINTS], struct error *err)
{
    bool is_read[READ_POINTS] = {false};
    for (int i = 0; i < READ_POINTS; i++) {
        const struct point *point = &controller->read[i];
        values[i] = is_read[i] ? values[i] : NAN;
        if (!point->words || is_read[i])
            continue;
        uint16_t words[MODBUS_MAX_READ_REGISTERS];
        int first = point->address;
        int end = first + point->words;
        widen(controller, point->area, &first, &end);
        if (!connect_once(controller, err) ||
            !check(controller, read_span(controller->link, point->area, first, end - first, words),
                   "read", first, err))
            return false;
        for (int j = i; j < READ_POINTS; j++)
            if (lies_in(&controller->read[j], point->area, first, end)) {
                values[j] =
                    point_decode(&controller->read[j], words + controller->read[j].address - first);
                is_read[j] = true;
            }
    }
    return true;
}

bool controller_write(struct controller *controller, int written, double value, struct error *err)
{
    const struct point *point = &controller->written[written];
    uint16_t words[MOST_VALUE_WORDS];
    if (!point->words)
        return true;
    if (!point_encode(point, value / point->unit.scale, words))
        return refuse(err, "%g does not fit the register at address %d", value / point->unit.scale,
                      point->address);
    return connect_once(controller, err) &&
           check(
               controller,
               point->area == AREA_COIL
                   ? modbus_write_bit(controller->link, point->address, words[0])
                   : modbus_write_registers(controller->link, point->address, point->words, words),
               "write to", point->address, err);
}
