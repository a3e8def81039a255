#include "src/readers/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_size(const struct text_file *file, int64_t bytes, struct tt_error *error)
{
    return bytes <= TEXT_FILE_MAX_BYTES ||
           tt_fail(error, TT_BAD_INPUT, "%s is larger than 1 GiB; split it", file->path);
}

/* Adds to the piece until it has `size` bytes, or the file ends. */
static bool fill(struct text_file *file, size_t size, struct tt_error *error)
{
    g_autoptr(GError) failure = nullptr;
    gsize added = 0;
    if (g_io_channel_read_chars(file->channel, file->piece + file->size, size - file->size, &added,
                                &failure) == G_IO_STATUS_ERROR)
        return tt_fail(error, TT_BAD_INPUT, "cannot read %s: %s", file->path, failure->message);
    file->size += added;
    file->piece[file->size] = '\0';
    file->bytes_read += (int64_t)added;
    return check_size(file, file->bytes_read, error);
}

static bool read_first_piece(struct text_file *file, struct tt_error *error)
{
    static const struct {
        const char *mark, *encoding; /* Null passes the bytes through */
    } marks[] = {{"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}, {"\xef\xbb\xbf", nullptr}};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const size_t length = strlen(marks[i].mark);
        if (!fill(file, length, error))
            return false;
        if (memcmp(file->piece, marks[i].mark, length) == 0) {
            g_io_channel_set_encoding(file->channel, marks[i].encoding, nullptr);
            file->size = 0;
            break;
        }
    }
    return fill(file, TEXT_FILE_PIECE_BYTES, error);
}

struct text_file *text_file_open(const char *path, struct tt_error *error)
{
    const int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                  : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        tt_fail(error, TT_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
        return nullptr;
    }
    struct text_file *file = g_new0(struct text_file, 1);
    file->path = path;
    file->channel = g_io_channel_unix_new(descriptor);
    g_io_channel_set_close_on_unref(file->channel, TRUE);
    g_io_channel_set_encoding(file->channel, nullptr, nullptr);
    g_io_channel_set_buffer_size(file->channel, TEXT_FILE_PIECE_BYTES);

    struct stat status;
    const int64_t known_size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    if (!check_size(file, known_size, error) || !read_first_piece(file, error))
        g_clear_pointer(&file, text_file_close);
    return file;
}

bool text_file_advance(struct text_file *file, struct tt_error *error)
{
    file->size = 0;
    return fill(file, TEXT_FILE_PIECE_BYTES, error);
}

void text_file_close(struct text_file *file)
{
    g_io_channel_unref(file->channel);
    g_free(file);
}
