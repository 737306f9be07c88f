"""The program of each worker but the first. `Team` starts it."""

import logging
from math import inf

from tickbridge.errors import BridgeError
from tickbridge.testing.explore.team import HelperMailbox
from tickbridge.testing.explore.worker import Worker

if __name__ == "__main__":
    logging.disable(logging.WARNING)  # The first worker says the same.
    mailbox = HelperMailbox()
    try:
        Worker(mailbox.job, mailbox).work()
    except BridgeError as error:
        mailbox.send(inf, error)
