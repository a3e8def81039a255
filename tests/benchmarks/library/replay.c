/*
 * replay BUNDLE: times the installed library as an application sees it. stored_times.py builds it.
 *
 * Standard input has bf16 linear layers, one a line: M N K and the seconds of load to settle the
 * clocks. For each it prints the microseconds of a launch on the GPU, and on the host. The last
 * line is the nanoseconds of a lookup.
 */
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiletune.h>
#include <time.h>

enum { MOST_PROBLEMS = 1000, MOST_SETS = 1024, SAMPLES = 21, ALIGNMENT = 1024 };

/* Operands rotate over as much memory as in the tuner. */
static const size_t pool_bytes = (size_t)2 << 30, workspace_bytes = (size_t)1 << 30;

static struct tiletune_bundle *bundle;
static cudaStream_t stream;
static char *inputs, *outputs, *workspace;

static void require(bool done, const char *why)
{
    if (done)
        return;
    fprintf(stderr, "replay: %s\n", why);
    exit(EXIT_FAILURE);
}

static void cuda(cudaError_t result)
{
    require(result == cudaSuccess, cudaGetErrorString(result));
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[SAMPLES])
{
    qsort(samples, SAMPLES, sizeof *samples, compare);
    return samples[SAMPLES / 2];
}

/* Normal numbers, since the power that a product draws depends on them. */
static void fill_inputs(void)
{
    static uint16_t values[1000003];
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const float value = (float)(sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
        memcpy(&values[i], (const char *)&value + 2, 2);
    }
    cuda(cudaMemcpy(inputs, values, sizeof values, cudaMemcpyHostToDevice));
    for (size_t done = sizeof values; done < pool_bytes; done *= 2)
        cuda(cudaMemcpy(inputs + done, inputs, done < pool_bytes - done ? done : pool_bytes - done,
                        cudaMemcpyDeviceToDevice));
}

static size_t room(int64_t rows, int64_t columns)
{
    return (2 * rows * columns + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void launch(const struct tiletune_problem *problem, size_t set)
{
    const size_t a = room(problem->m, problem->k), b = room(problem->n, problem->k);
    const struct tiletune_operands operands = {.a = inputs + set * (a + b),
                                               .b = inputs + set * (a + b) + a,
                                               .c = outputs + set * room(problem->m, problem->n),
                                               .workspace = workspace,
                                               .workspace_bytes = workspace_bytes};
    if (tiletune_launch(bundle, problem, &operands, stream) != TILETUNE_OK)
        require(false, tiletune_reason());
}

static double device_us(const struct tiletune_problem *problem, double settle_s)
{
    const size_t fitting = pool_bytes / (room(problem->m + problem->n, problem->k) + ALIGNMENT +
                                         room(problem->m, problem->n));
    const size_t sets = fitting < MOST_SETS ? fitting : MOST_SETS;
    require(sets > 0, "a problem is too large");
    cudaGraph_t capture = NULL;
    cudaGraphExec_t graph = NULL;
    cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t set = 0; set < sets; set++)
        launch(problem, set);
    cuda(cudaStreamEndCapture(stream, &capture));
    cuda(cudaGraphInstantiate(&graph, capture, 0));
    for (const double end = seconds() + settle_s; seconds() < end;) {
        cuda(cudaGraphLaunch(graph, stream));
        cuda(cudaStreamSynchronize(stream));
    }

    cudaEvent_t marks[SAMPLES + 1];
    for (int i = 0; i <= SAMPLES; i++) {
        cuda(cudaEventCreate(&marks[i]));
        cuda(cudaGraphLaunch(graph, stream));
        cuda(cudaEventRecord(marks[i], stream));
    }
    cuda(cudaStreamSynchronize(stream));
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        float milliseconds = 0;
        cuda(cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]));
        samples[i] = 1e3 * milliseconds / (double)sets;
    }
    return median(samples);
}

/* In bursts that the driver's queue has room for. */
static double host_us(const struct tiletune_problem *problem)
{
    enum { BURST = 10 };
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const double start = seconds();
        for (int j = 0; j < BURST; j++)
            launch(problem, 0);
        samples[i] = 1e6 * (seconds() - start) / (double)BURST;
    }
    cuda(cudaStreamSynchronize(stream));
    return median(samples);
}

/* Of random problems, each with a random M up to its own. */
static double lookup_ns(const struct tiletune_problem *problems, int count)
{
    enum { LOOKUPS = 1 << 15 };
    static struct tiletune_problem asked[LOOKUPS];
    for (int i = 0; i < LOOKUPS; i++) {
        asked[i] = problems[lrand48() % count];
        asked[i].m = 1 + lrand48() % asked[i].m;
    }
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const double start = seconds();
        for (int j = 0; j < LOOKUPS; j++) {
            if (tiletune_find(bundle, &asked[j], &(struct tiletune_kernel){0}) != TILETUNE_OK)
                require(false, tiletune_reason());
        }
        samples[i] = 1e9 * (seconds() - start) / (double)LOOKUPS;
    }
    return median(samples);
}

int main(int argc, char **argv)
{
    cuda(cudaSetDevice(0));
    if (tiletune_open(argv[argc - 1], TILETUNE_EVEN_IF_SLOWER, &bundle) != TILETUNE_OK)
        require(false, tiletune_reason());
    cuda(cudaStreamCreate(&stream));
    cuda(cudaMalloc((void **)&inputs, pool_bytes));
    cuda(cudaMalloc((void **)&outputs, pool_bytes));
    cuda(cudaMalloc((void **)&workspace, workspace_bytes));
    fill_inputs();

    static struct tiletune_problem problems[MOST_PROBLEMS];
    double times[MOST_PROBLEMS];
    int count = 0;
    for (char line[256]; count < MOST_PROBLEMS && fgets(line, sizeof line, stdin); count++) {
        char *rest = line;
        problems[count].m = strtol(rest, &rest, 10);
        problems[count].n = strtol(rest, &rest, 10);
        problems[count].k = strtol(rest, &rest, 10);
        times[count] = device_us(&problems[count], strtod(rest, NULL));
    }
    require(count > 0, "no problems");
    for (int i = 0; i < count; i++)
        printf("%.3f %.3f\n", times[i], host_us(&problems[i]));
    printf("%.1f\n", lookup_ns(problems, count));
    tiletune_close(bundle);
    return EXIT_SUCCESS;
}
