/* rank/rank.mk compiles this again, with a new digest, whenever one of the sources changes. */
#include "base/version.h"
#include "engine/ranks/stream.h"

const char tn_build_name[TN_BUILD_NAME_BYTES] = TN_VERSION "+" TN_SOURCE_DIGEST;
