/* Zitzler, Deb and Thiele's first three test problems, with 30 variables. */
#pragma once

/* The median, over five seeds, of the mean distance from the true front to the one that the search
 * finds with 100 members and 200 generations. The true front is sampled as pymoo samples it. */
double zdt_distance(int problem);
