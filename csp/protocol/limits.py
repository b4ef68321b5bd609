"""The limits of the gateway. docs/reference/security.md states them, and the size of a message."""

from csp.protocol.text import MAX_MESSAGE_BYTES

MAX_REQUEST_BYTES = 8 * MAX_MESSAGE_BYTES  # JSON can take six bytes for one of a message
MAX_NESTING = 16
MAX_VALUES = 20_000  # in one request
MAX_BATCH = 100
MAX_PAGE = 1000  # messages
MAX_PAGE_CHARS = 2 * MAX_MESSAGE_BYTES  # a page ends with the message that passes this
MAX_CONNECTIONS = 256  # for each token
MAX_PENDING_CONNECTIONS = 128  # connections from other machines that have shown no token
MAX_WAITING = 1000  # for one seat, before it takes no more from agents
MAX_WAITING_FOR_OWNERS = 10_000  # so that no flood can leave the human without room
