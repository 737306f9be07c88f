/* Restarts a game exactly, in milliseconds: the process stands still before its first tick, and a
 * copy of it plays each attempt. running/launcher/relauncher.py is the other side. */
#ifndef TB_FORK_SERVER_H
#define TB_FORK_SERVER_H

#include "tickbridge.h"

/* Call it before each tick. The first call returns once in each copy if the launcher has asked for
 * copies and the game allows them. Otherwise it does nothing. */
void fork_server_run(tb_bridge *bridge);

/* Ends the process at once if it is such a copy, which has nothing to tidy up. */
void fork_server_end_copy(void);

#endif
