/* fork() with every thread. Godot's worker threads would be missing after a plain one. */
#ifndef TB_WHOLE_FORK_H
#define TB_WHOLE_FORK_H

#include <stdbool.h>

#if defined(__linux__) && !defined(TB_NO_HUB)
#define HAS_WHOLE_FORK

/* Stops every other thread where it is. If one does not stop, it lets all go on and returns false.
 * A stopped thread may hold any lock, so from here on the caller may use neither malloc nor stdio.
 */
bool whole_fork_freeze(void);

/* As fork(), for a frozen process, which stays frozen. In the child every thread goes on. */
int whole_fork(void);
#endif

#endif
