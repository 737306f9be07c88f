/* Restarts a game exactly, in milliseconds: the process stands still, before its first tick or at a
 * snapshot, and copies of it play on. running/launcher/fork_server.py is the other side. */
#ifndef TB_FORK_SERVER_H
#define TB_FORK_SERVER_H

#include "tickbridge.h"

/* Stands still, and returns once in each copy that is asked for through that named pipe. If the
 * game does not allow copies, it says so and returns at once. */
void fork_server_run(tb_bridge *bridge, const char *pipe_path);

/* Call it before each tick. The first call runs a server, if the launcher has asked for one. */
void fork_server_start(tb_bridge *bridge);

/* Ends the process at once if it is such a copy, which has nothing to tidy up. */
void fork_server_end_copy(void);

#endif
