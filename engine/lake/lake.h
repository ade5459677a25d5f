/* engine/lake/lake.h: the tables in a folder or under a URL. Each NAME.parquet, NAME.csv, folder
 * of such files or Iceberg table is the table NAME. Nothing is ever written. Not thread-safe. */
#pragma once
#include "engine/lake/io.h"
#include "model/catalog/catalog.h"

typedef struct tn_lake tn_lake;

/* A lake with an entry of this name is being written, and cannot be opened. */
#define TN_LAKE_UNFINISHED "_unfinished-lake"

/* A zeroed one gives the defaults. */
typedef struct {
    bool csv_backslash_escapes; /* in CSV, a backslash escapes the next character */
    /* Takes a partitioned folder's columns from all its files at once, so that it never needs
     * tn_lake_revise_tables. For callers that will read them all anyway. */
    bool inspects_every_file;
} tn_lake_options;

/* Lists the top folder and no more. `location` is a path, s3://BUCKET/PREFIX or
 * webhdfs://HOST:PORT/PATH. The paths of data files start with it. */
tn_lake *tn_lake_open(const char *location, tn_lake_options options, GError **error);
void tn_lake_free(tn_lake *lake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_lake, tn_lake_free)

/* Each table is opened when the catalog first asks for it, and lives as long as the lake. */
void tn_lake_offer_tables(tn_lake *lake, tn_catalog *catalog);

/* A partitioned folder's columns are at first those of one file. This looks at the files that scans
 * have selected since, or at every file of the open tables, and offers again any table whose
 * columns turn out to differ. If it returns true, plans made so far should be made again:
 *
 *     do plan = make_plan(...); while (tn_lake_revise_tables(lake, catalog, plan == NULL));
 */
bool tn_lake_revise_tables(tn_lake *lake, tn_catalog *catalog, bool every_file);

/* The lake's own access to its files, for scans in this process. It dies with the lake. */
tn_lake_io *tn_lake_own_io(tn_lake *lake);
