import sys

from gota.cli import main

sys.exit(main())
