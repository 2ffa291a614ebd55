/* History that a twin has missed, and for how long that makes its predictions doubtful. */
#pragma once

#include "proto/files/job.h"
#include "proto/sample.h"

enum missed_cause {
    MISSED_NOTHING,
    MISSED_OUTAGE,
    MISSED_BY_SEQ,
    MISSED_BY_PATH,
    MISSED_BY_PLATE,
    MISSED_BY_SENSOR,
    MISSED_FORMER_BUILD,
    MISSED_TWO_SENDERS,
    MISSED_CAUSES
};

/* Each ends a sentence that starts with "because". */
extern const char *const missed_cause_texts[MISSED_CAUSES];

/* A lit stretch with no sample for longer than this is an outage, and not a gap. */
#define OUTAGE_S 2.5

/* All zero has missed nothing, and has not been lit. */
struct missed {
    enum missed_cause cause;
    double heat_s;   /* until the missed heat has decayed */
    double metal_mm; /* that the part must grow by, for the missed metal not to matter */

    bool has_been_lit, follows_silence, follows_lit_outage;
    double top_mm, rise_mm; /* the highest lit place, and the latest step up */
};

static inline bool missed_matters(const struct missed *missed)
{
    return missed->cause != MISSED_NOTHING;
}

/* How long the heat of so many lit seconds matters. They may be infinite, if they are not known. */
double heat_lasts_s(double missed_s);

void missed_note_heat(struct missed *missed, enum missed_cause cause, double heat_s);
void missed_note_metal(struct missed *missed, enum missed_cause cause, const struct job *job);
void missed_forget(struct missed *missed);

/* Call it with each sample that the twin takes. The one before is NULL for the first. */
void missed_follow(struct missed *missed, const struct sample *before, const struct sample *sample,
                   const struct job *job);

/* Before a sample whose clock has been set anew, and so cannot show how long the sender was away.
 */
void missed_note_untimed(struct missed *missed, const struct sample *before,
                         const struct sample *sample, double usual_interval_s);

/* The height of a layer, or of what a beam that lays none reaches into. */
double layer_scale_mm(const struct job *job);

void missed_archive(struct missed *missed, struct archive *archive);
