/* The native side of commands. commands.gd keeps the registry and walks the values. */
#ifndef TICKBRIDGE_COMMAND_LINK_H
#define TICKBRIDGE_COMMAND_LINK_H

#include "binding.h"
#include "tickbridge.h"

/* TickCommandLink: registers commands and objects with the core, and makes calls. */
extern gd_class command_link_class;

/* TickValueStream: reads the current call's arguments and packs its result, a value at a time. */
extern gd_class value_stream_class;

/* Call at the start of each TB_TASK_COMMAND. */
void command_link_begin_call(void);

/* As tb_command_fail, and the script can then tell that the call has failed. */
void command_link_fail(uint32_t failure, const char *text);

#endif
