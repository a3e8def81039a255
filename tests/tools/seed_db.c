/*
 * seed_db FOLDER JSON: commits made-up results, so that commands can be tested without a GPU.
 *
 * The object has "shape", and may have: any field of a problem as text, "timing"; the GPU's "name",
 * "target", "multiprocessors" and "simulated"; the "run" as a number, which is also its date, with
 * "driver" and "generator"; "trials", a list of [config, time, time of its heat] or [config,
 * outcome, reason]; and "winner", [config, time, vendor's time], with its "binary" as text and its
 * "verified_m".
 */
#include "db/db.h"
#include "kernels/problem_fields.h"
#include "kernels/spec/target.h"
#include "kernels/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct tt_error error = {.message = "usage: seed_db FOLDER JSON"};

static void require(bool done)
{
    if (done)
        return;
    fprintf(stderr, "seed_db: %s\n", error.message);
    exit(EXIT_FAILURE);
}

static const char *text_or(const json_t *spec, const char *key, const char *otherwise)
{
    const json_t *value = json_object_get(spec, key);
    return value ? json_string_value(value) : otherwise;
}

static int number_or(const json_t *spec, const char *key, int otherwise)
{
    const json_t *value = json_object_get(spec, key);
    return value ? (int)json_integer_value(value) : otherwise;
}

static struct db_key read_key(const json_t *spec)
{
    struct db_key key = {.gpu = target_find(text_or(spec, "target", "sm_90"), nullptr)->typical};
    key.gpu.simulated = json_is_true(json_object_get(spec, "simulated"));
    key.gpu.multiprocessors = number_or(spec, "multiprocessors", 132);
    key.gpu.memory_bytes = INT64_C(79) << 30;
    struct problem_draft draft = {};
    require(problem_draft_set_shape(&draft, text_or(spec, "shape", ""), &error));
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const char *text = text_or(spec, field_name(field), nullptr);
        require(!text || problem_draft_set(&draft, field, text, &error));
    }
    require(problem_draft_finish(&draft, &key.problem, &error));
    require(timing_parse(text_or(spec, "timing", "chained"), &key.timing, &error));
    return key;
}

static struct run read_run(const json_t *spec)
{
    struct run run = {.id = number_or(spec, "run", 1), .date = number_or(spec, "run", 1)};
    g_strlcpy(run.gpu_name, text_or(spec, "name", "NVIDIA H100 80GB HBM3"), sizeof run.gpu_name);
    g_strlcpy(run.driver, text_or(spec, "driver", "580.1"), sizeof run.driver);
    g_strlcpy(run.generator, text_or(spec, "generator", version_generator()), sizeof run.generator);
    g_strlcpy(run.llvm, version_llvm(), sizeof run.llvm);
    return run;
}

static struct trial read_trial(const json_t *list, uint64_t run)
{
    struct pins pins = {};
    require(pins_parse(&pins, json_string_value(json_array_get(list, 0)), &error));
    struct trial trial = {.config = pins.values, .run = run};
    const json_t *result = json_array_get(list, 1);
    if (json_is_number(result)) {
        trial.time = (struct duration){json_number_value(result), 0.01};
        trial.heat_us = json_number_value(json_array_get(list, 2));
        return trial;
    }
    while (strcmp(outcome_name(trial.outcome), json_string_value(result)) != 0)
        require(++trial.outcome < OUTCOME_COUNT);
    g_strlcpy(trial.reason, json_string_value(json_array_get(list, 2)), sizeof trial.reason);
    return trial;
}

static struct winner read_winner(const json_t *list, uint64_t run)
{
    const struct trial trial = read_trial(list, run);
    struct winner winner = {
        .config = trial.config,
        .run = run,
        .finished = EFFORT_DEFAULT,
        .time = trial.time,
        .vendor = {json_number_value(json_array_get(list, 2)), 0.02},
    };
    if (winner.vendor.us > 0)
        g_strlcpy(winner.vendor_library, "cuBLASLt 13.0.2", sizeof winner.vendor_library);
    return winner;
}

int main(int argc, char **argv)
{
    require(argc == 3);
    json_auto_t *spec = json_loads(argv[2], 0, nullptr);
    const struct db_key key = read_key(spec);
    const struct run run = read_run(spec);

    const json_t *list = json_object_get(spec, "trials");
    g_autofree struct trial *trials = g_new(struct trial, json_array_size(list));
    struct db_update update = {.run = &run, .trials = trials, .trial_count = json_array_size(list)};
    for (size_t i = 0; i < update.trial_count; i++) {
        trials[i] = read_trial(json_array_get(list, i), run.id);
        trials[i].place = (int)i + 1;
    }
    struct winner winner;
    if (json_object_get(spec, "winner")) {
        winner = read_winner(json_object_get(spec, "winner"), run.id);
        winner.verified_m = number_or(spec, "verified_m", 0);
        update.winner = &winner;
    }
    const char *code = text_or(spec, "binary", nullptr);
    g_autoptr(GBytes) binary = update.binary = code ? g_bytes_new(code, strlen(code)) : nullptr;

    struct db *db = db_open(argv[1], DB_WRITE, &error);
    require(db && db_commit(db, &key, &update, &error));
    db_close(db);
    return EXIT_SUCCESS;
}
