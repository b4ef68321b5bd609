import atexit
import gc
import sys

gc.disable()  # for a faster start. `command_table.load` turns it on again
gc.set_threshold(10_000)  # at the default, each later import would cause dozens of collections
atexit.register(gc.freeze)  # else Python collects all objects before it exits

from csp.cli.main import main  # noqa: E402

sys.exit(main())
