#include "sim/campaign/cluster.h"

#include <mpi.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { FIRST_RANK = 0, TAG_TASK = 1, TAG_RESULT = 2 };

/* Waiting inside MPI spins, and would take a core from the first rank's own simulation. */
static const double poll_s = 0.002;

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

bool cluster_join(bool *is_first, struct error *err)
{
    *is_first = true;
    /* MPI_Init with no launcher would start a daemon of its own. Under a plain srun it would make
     * each task a cluster of one, and all would write the same runs. */
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK"))
        return (number_in("SLURM_STEP_NUM_TASKS") <= 1 && number_in("SLURM_PROCID") == 0 &&
                number_in("PMI_SIZE") <= 1) ||
               refuse(err, "this is one of several tasks that cannot reach each other; start them "
                           "with mpirun, or with srun --mpi=pmix");
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    *is_first = rank == FIRST_RANK;
    return true;
}

static bool has_joined(void)
{
    int initialised = 0;
    MPI_Initialized(&initialised);
    return initialised;
}

void cluster_leave(void)
{
    if (has_joined())
        MPI_Finalize();
}

int cluster_size(void)
{
    int size = 1;
    if (has_joined())
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

void cluster_share(void *bytes, size_t size)
{
    if (has_joined())
        MPI_Bcast(bytes, (int)size, MPI_BYTE, FIRST_RANK, MPI_COMM_WORLD);
}

static int wait_for_a_rank(void)
{
    for (;; host_sleep_s(poll_s)) {
        int has_arrived = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_TASK, MPI_COMM_WORLD, &has_arrived, &status);
        if (has_arrived)
            return status.MPI_SOURCE;
    }
}

void cluster_serve(cluster_exchange *exchange, void *context)
{
    for (int working = cluster_size() - 1; working > 0;) {
        int rank = wait_for_a_rank();
        int task_and_size[2] = {0};
        MPI_Recv(task_and_size, 2, MPI_INT, rank, TAG_TASK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        char *result = allocate((size_t)task_and_size[1] + 1, 1);
        MPI_Recv(result, task_and_size[1], MPI_CHAR, rank, TAG_RESULT, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        int next = exchange(context, task_and_size[0], result);
        free(result);
        MPI_Send(&next, 1, MPI_INT, rank, TAG_TASK, MPI_COMM_WORLD);
        working -= next < 0;
    }
}

int cluster_ask(void *context, int finished, const char *result)
{
    int task_and_size[2] = {finished, (int)strlen(result)};
    int next = 0;
    MPI_Send(task_and_size, 2, MPI_INT, FIRST_RANK, TAG_TASK, MPI_COMM_WORLD);
    MPI_Send(result, task_and_size[1], MPI_CHAR, FIRST_RANK, TAG_RESULT, MPI_COMM_WORLD);
    MPI_Recv(&next, 1, MPI_INT, FIRST_RANK, TAG_TASK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return next;
}
