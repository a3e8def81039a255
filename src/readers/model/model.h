/* A Hugging Face config.json: the products of one step of the language model, on one GPU. */
#pragma once

#include "src/readers/intake.h"
#include "src/readers/text_file.h"

/* Whether the first piece begins a JSON object with a model's keys. */
bool model_recognises(const struct text_file *file);

/* Reads to the end. Fails with TT_BAD_INPUT, naming the file. */
bool model_read(struct intake *intake, struct text_file *file, struct tt_error *error);
