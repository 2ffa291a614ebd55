#include "twin/alerts/alarm.h"

enum alert_state alarm_judge(struct alarm *alarm, enum verdict verdict, double elapsed_s,
                             struct delays delays)
{
    if (verdict == VERDICT_UNDECIDED)
        return NO_CHANGE;
    bool is_contrary = (verdict == VERDICT_FAULTY) != alarm->stands;
    alarm->contrary_s = is_contrary ? alarm->contrary_s + elapsed_s : 0;
    if (!is_contrary || alarm->contrary_s < (alarm->stands ? delays.off_s : delays.on_s) - 1e-9)
        return NO_CHANGE;
    alarm->stands = !alarm->stands;
    alarm->is_acknowledged = false;
    alarm->contrary_s = 0;
    if (alarm->is_shelved)
        return NO_CHANGE;
    return alarm->stands ? ALERT_RAISED : ALERT_CLEARED;
}

enum alert_state alarm_acknowledge(struct alarm *alarm)
{
    if (!alarm->stands || alarm->is_acknowledged || alarm->is_shelved)
        return NO_CHANGE;
    alarm->is_acknowledged = true;
    return ALERT_ACKNOWLEDGED;
}

enum alert_state alarm_shelve(struct alarm *alarm, double until_host_s)
{
    alarm->is_shelved = true;
    alarm->shelved_until_host_s = until_host_s;
    return ALERT_SHELVED;
}

enum alert_state alarm_check_shelf(struct alarm *alarm, double host_s)
{
    if (!alarm->is_shelved || host_s < alarm->shelved_until_host_s)
        return NO_CHANGE;
    alarm->is_shelved = alarm->is_acknowledged = false;
    return alarm->stands ? ALERT_RAISED : ALERT_CLEARED;
}
