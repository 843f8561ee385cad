/* The text of a profile. docs/formats.md describes it. */
#ifndef HWPICK_PROFILE_FORMAT_H
#define HWPICK_PROFILE_FORMAT_H

#include "profile/places.h"
#include "profile/record.h"
#include "profile/source.h"

#define HWPICK__PROFILE_MAGIC "hwpick-profile"
enum { HWPICK__PROFILE_VERSION = 2 };

/* A record other than a timing or a fork takes most of a kilobyte once read, however short. */
enum { HWPICK__MAX_PROFILE_BYTES = 64 << 20, HWPICK__MAX_PROFILE_RECORDS = 500000 };

/* Up to this size a profile is read from end to end, so its machines may come in any order, and
 * nothing is left to be fetched later. It is also written whole. */
enum { HWPICK__SMALL_PROFILE_BYTES = 65536 };

#define HWPICK__ADDITION_START "added"
#define HWPICK__ADDITION_END "done"

/* Comments that give lengths. They let a reader pass over text, and a profile means the same
 * without them, so each is believed only if it lands where it should. */
#define HWPICK__SECTION_HINT "# section" /* ID BYTES */
#define HWPICK__SEAL_HINT "# seal"       /* BYTES RECORDS CHECKSUM [old], of the next operation */
#define HWPICK__CALLS_HINT "# calls"     /* BYTES */
#define HWPICK__FORKS_HINT "# forks"     /* BYTES */
#define HWPICK__HINT_END "# end of"      /* BYTES, again */

/* Less text than this is read faster than it could be fetched later. */
enum { HWPICK__BULKY_BYTES = 16384 };

struct hwpick__series_line {
    struct hwpick__series series;
    /* Of one whose points are in `call` lines. The last two serve a reader that passes over them.
     */
    uint64_t column, point_count, digest;
};

struct hwpick__tree_line {
    uint64_t leaf_count, rank_count, expected_calls, updated_us;
};

/* What each kind of line fills. */
extern const struct hwpick__record hwpick__op_record;      /* struct hwpick__entry */
extern const struct hwpick__record hwpick__variant_record; /* struct hwpick_variant */
extern const struct hwpick__record hwpick__switch_record;  /* struct hwpick_switch */
extern const struct hwpick__record hwpick__series_record;  /* struct hwpick__series_line */
extern const struct hwpick__record hwpick__verdict_record; /* struct hwpick__series_line */
extern const struct hwpick__record hwpick__live_record;    /* struct hwpick__series_line */
extern const struct hwpick__record hwpick__fact_record;    /* struct hwpick__condition */
extern const struct hwpick__record hwpick__tree_record;    /* struct hwpick__tree_line */
extern const struct hwpick__record hwpick__root_record;    /* struct hwpick__root */

/* The name of the mark with this bit number, or NULL past the last. */
const char *hwpick__mark_name(unsigned bit);
/* By kind. Their first four letters differ. */
enum { HWPICK__FORK_KINDS = HWPICK__FORK_RATIO + 1 };
extern const char hwpick__fork_keywords[HWPICK__FORK_KINDS][8];
/* The place, for unknown fields, of a line of timings. */
uint64_t hwpick__place_of_call(const uint64_t *call, size_t rank);

/* Of an operation's text. Never 0. */
uint64_t hwpick__seal_checksum(struct hwpick__span text, const char *machine, uint64_t records);

/* Reading */

/* One machine's sealed operations, noted while the whole of a profile is read. */
struct hwpick__op_listing {
    const char *machine;
    uint64_t offset; /* Of the text in its file. */
    struct hwpick__places places;
    uint64_t current_bytes; /* Of those that are neither old nor in an addition. */
    size_t records;         /* Of all machines. */
    bool lacks_some;        /* There are others with no seal, or the version has none. */
};

/* Which of a profile to read. Zeroed: all of it. */
struct hwpick__request {
    const char *machine; /* Only this one's section. */
    const char *op;      /* Only the operations of this name. */
    /* Pass over bulky points, and the forks of bulky trees other than the one with the key. */
    bool skips_calls, skips_forks;
    uint64_t tree_key;
    uint64_t fork_allowance; /* Bytes of bulky trees that are read all the same. */
    bool carries;  /* Leave sealed operations as text. The source is in memory, and stays there. */
    bool thorough; /* Heed no hint, so that a message has the right line. */
    struct hwpick__op_listing *listing; /* With `carries`. The entries are then of no use. */
    struct hwpick__places *older; /* Takes the operations sealed as old, which are not read. */
};

struct hwpick__profile {
    struct hwpick__entry *entries;
    char skipped_machine[HWPICK_MAX_NAME_BYTES + 1]; /* One that was passed over, or "". */
    bool may_have_policies;                          /* In a part that was not read. */
};

/* The parts of a large profile that one machine needs. */
struct hwpick__excerpt {
    uint64_t header_end, from, to;
    bool ends;  /* The profile has its last line. */
    bool found; /* If not, the part is the first line of another section, or empty. */
    /* A miss is to be believed. If not, the file may have been put together by hand, out of order.
     */
    bool certain;
    bool is_only_additions; /* What comes before them has been read already. */
};

/* `excerpt` may be NULL. On failure `out` is empty. */
hwpick_status hwpick__profile_parse(struct hwpick__profile *out,
                                    const struct hwpick__profile_source *source,
                                    const struct hwpick__request *request,
                                    const struct hwpick__excerpt *excerpt);
/* Reads what hwpick__entry_write() wrote. */
hwpick_status hwpick__entry_parse(struct hwpick__entry **out, struct hwpick__span text,
                                  const char *machine, const char *origin);
/* The same for part of a source, and adds it to the front of `list`. */
hwpick_status hwpick__entry_read(struct hwpick__entry **list,
                                 const struct hwpick__profile_source *source, uint64_t from,
                                 uint64_t to, struct hwpick__request request);
/* Parses, where they stand, the carried entries whose `seal` has been cleared. */
hwpick_status hwpick__entries_read_carried(struct hwpick__entry **list, const char *origin);

/* Writing. Nothing in the entries may have been passed over. */

/* Notes each operation's seal, and returns the number of records. */
size_t hwpick__profile_write(struct hwpick__entry *entries, struct hwpick__buffer *text);
/* The same for an addition to a profile. */
size_t hwpick__addition_write(struct hwpick__entry *entries, struct hwpick__buffer *text);
void hwpick__entry_write(const struct hwpick__entry *entry, struct hwpick__output *out);

#endif
