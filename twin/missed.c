#include "twin/missed.h"

const char *const missed_cause_texts[] = {
    [MISSED_OUTAGE] = "telemetry was lost while the laser may have been lit",
    [MISSED_BY_SEQ] = "seq shows that the build began before its first sample came",
    [MISSED_BY_PATH] = "the laser was first seen lit part of the way along the loaded toolpath",
    [MISSED_BY_PLATE] = "the laser was first seen lit more than a layer above the job's plate",
    [MISSED_BY_SENSOR] = "a sensor saw a pool before the twin had made one",
    [MISSED_FORMER_BUILD] = "this build began on the part of the one before, not on a cold plate",
    [MISSED_TWO_SENDERS] = "the samples of two senders were mixed",
};

/* In a plate, what is left of the heat put in over a time falls as that time over the time since.
 * After half an hour the surroundings have taken the rest. Shorter times would clear a doubt
 * sooner, and with more error left. */
static const double times_to_decay = 10, longest_decay_s = 1800;

/* In the beam's half-widths. A wall this tall no longer feels what it stands on. */
static const double forgetting_height = 12;

/* A step up by more layers than this has left one out. */
static const double most_layers_in_a_step = 1.75;

/* A beam that is further on than this after its clock was reset has been at work unseen. */
static const double untimed_mm = 5, fastest_mm_s = 50;

double heat_lasts_s(double missed_s)
{
    return lesser(times_to_decay * missed_s, longest_decay_s);
}

void missed_note_heat(struct missed *missed, enum missed_cause cause, double heat_s)
{
    missed->cause = cause;
    missed->heat_s = greater(missed->heat_s, heat_s);
}

void missed_note_metal(struct missed *missed, enum missed_cause cause, const struct job *job)
{
    missed->cause = cause;
    missed->metal_mm = forgetting_height * job->beam.half_width_mm;
}

void missed_forget(struct missed *missed)
{
    missed->cause = MISSED_NOTHING;
    missed->heat_s = missed->metal_mm = 0;
}

double layer_scale_mm(const struct job *job)
{
    return job->deposit.layer_mm > 0 ? job->deposit.layer_mm : job->beam.depth_mm / 4;
}

static void follow_height(struct missed *missed, double z_mm, const struct job *job)
{
    double layer_mm = greater(layer_scale_mm(job), missed->rise_mm);
    double rise_mm = z_mm - (missed->has_been_lit ? missed->top_mm : job->substrate.z_mm.high);
    bool has_left_one_out = rise_mm > most_layers_in_a_step * layer_mm;
    bool knows_layers = missed->rise_mm > 0 || missed->follows_lit_outage;
    if (has_left_one_out && !missed->has_been_lit) {
        missed_note_metal(missed, MISSED_BY_PLATE, job);
    } else if (has_left_one_out && missed->follows_silence && knows_layers) {
        missed_note_metal(missed, MISSED_OUTAGE, job);
    } else if (missed->has_been_lit && rise_mm > 0) {
        missed->metal_mm = greater(missed->metal_mm - rise_mm, 0);
        missed->rise_mm = rise_mm > layer_scale_mm(job) / 2 ? rise_mm : missed->rise_mm;
    }
    missed->top_mm = missed->has_been_lit ? greater(missed->top_mm, z_mm) : z_mm;
    missed->has_been_lit = true;
    missed->follows_silence = missed->follows_lit_outage = false;
}

void missed_follow(struct missed *missed, const struct sample *before, const struct sample *sample,
                   const struct job *job)
{
    double elapsed_s = before ? sample->input[T_S] - before->input[T_S] : 0;
    missed->heat_s = greater(missed->heat_s - elapsed_s, 0);
    missed->follows_silence |= elapsed_s > OUTAGE_S;
    if (before && elapsed_s > OUTAGE_S && before->input[POWER_W] > 0) {
        missed_note_heat(missed, MISSED_OUTAGE, heat_lasts_s(elapsed_s));
        missed->follows_lit_outage = true;
    }
    if (sample->input[POWER_W] > 0)
        follow_height(missed, sample->input[Z_MM], job);
    if (missed->heat_s == 0 && missed->metal_mm == 0)
        missed->cause = MISSED_NOTHING;
}

void missed_note_untimed(struct missed *missed, const struct sample *before,
                         const struct sample *sample, double usual_interval_s)
{
    double moved_mm = vec3_distance(sample_position(before), sample_position(sample));
    missed->follows_silence = true;
    if (before->input[POWER_W] > 0 && moved_mm > untimed_mm + fastest_mm_s * usual_interval_s) {
        missed_note_heat(missed, MISSED_OUTAGE, heat_lasts_s(OUTAGE_S));
        missed->follows_lit_outage = true;
    }
}

void missed_archive(struct missed *missed, struct archive *archive)
{
    int cause = (int)missed->cause;
    archive_int(archive, &cause, 0, MISSED_CAUSES - 1);
    missed->cause = cause;
    archive_double(archive, &missed->heat_s);
    archive_double(archive, &missed->metal_mm);
    archive_bool(archive, &missed->has_been_lit);
    archive_bool(archive, &missed->follows_silence);
    archive_bool(archive, &missed->follows_lit_outage);
    archive_double(archive, &missed->top_mm);
    archive_double(archive, &missed->rise_mm);
}
