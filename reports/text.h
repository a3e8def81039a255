/* Text that came from the user, on its way to a terminal. */
#pragma once

/*
 * A copy that is valid UTF-8 and has spaces for control characters, so that it stays on its line
 * and cannot command the terminal. The caller frees it.
 */
char *text_printable(const char *text);
