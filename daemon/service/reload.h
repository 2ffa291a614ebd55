/* A reload that says whether it worked. SIGHUP alone cannot, so one that comes by sigqueue() is
 * answered the same way, with the exit status as its value. */
#pragma once

#include <sys/signalfd.h>

#include "base/error.h"

/* Waits for the daemon with that process id to answer. */
bool reload_request(int daemon, struct error *err);

void reload_answer(const struct signalfd_siginfo *request, bool has_worked);
