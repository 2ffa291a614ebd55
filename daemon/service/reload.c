#include "daemon/service/reload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* It is ignored by default, so it harms no sender that was not waiting for it. */
enum { ANSWER = SIGURG };

enum { PATIENCE_S = 60 };

bool reload_request(int daemon, struct error *err)
{
    sigset_t answers;
    sigemptyset(&answers);
    sigaddset(&answers, ANSWER);
    sigprocmask(SIG_BLOCK, &answers, NULL);
    if (sigqueue(daemon, SIGHUP, (union sigval){0}) != 0)
        return fail(err, "cannot signal process %d: %s", daemon, strerror(errno));
    siginfo_t answer;
    if (sigtimedwait(&answers, &answer, &(struct timespec){PATIENCE_S}) < 0)
        return fail(err, "process %d did not say within %d s that it had reloaded", daemon,
                    PATIENCE_S);
    return answer.si_value.sival_int == 0 ||
           refuse(err, "the daemon kept the configuration as it was; its log says why");
}

void reload_answer(const struct signalfd_siginfo *request, bool has_worked)
{
    if (request->ssi_code == SI_QUEUE)
        sigqueue((pid_t)request->ssi_pid, ANSWER, (union sigval){.sival_int = !has_worked});
}
