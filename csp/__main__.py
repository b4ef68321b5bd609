import gc
import sys

gc.disable()  # for a faster start. `command_table.module_of` turns it on again

from csp.cli.main import main  # noqa: E402

sys.exit(main())
